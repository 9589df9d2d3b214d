"""streamface as a VapourSynth filter."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange

from streamface.errors import StreamfaceError
from streamface.face import Scene
from streamface.picture import Picture
from streamface.pipeline import Pipeline
from streamface_plugins.hosts import INSTALL_VAPOURSYNTH

try:
    import vapoursynth as vs
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"VapourSynth is missing: {INSTALL_VAPOURSYNTH}", name=error.name) from error

_OPEN_BLOCKS = 3
_KEPT_FRAMES = 8  # in each, beyond one for every thread that may ask out of turn
_USUAL_RATE = 25  # for a clip that tells none


def enhance(clip: vs.VideoNode, *, block: int = 300, warm_up: int = 8, **options: Any) -> vs.VideoNode:
    """Return the clip with its faces restored. It takes `Pipeline`'s options.

    A pipeline remembers earlier frames, and VapourSynth asks in any order. So the clip is cut into
    blocks of `block` frames, each made in order by a fresh pipeline that first sees the `warm_up`
    frames before it. A frame then depends on the clip and its own number alone.
    """
    if block < 1 or warm_up < 0:
        raise StreamfaceError(f"block must be at least 1 and warm_up at least 0, not {block} and {warm_up}")
    blocks = _Blocks(clip, block, warm_up, options)
    template = clip.std.BlankClip(width=blocks.size[0], height=blocks.size[1], keep=True)
    following = clip.std.DuplicateFrames(len(clip) - 1)[1:]
    return template.std.ModifyFrame([clip, following], blocks.frame)


@dataclass
class _Run:
    """One pass through a block."""

    pipeline: Pipeline
    next: int  # the frame that the pipeline must see now
    time: float  # of the first frame that is not yet given to the finder
    made: dict[int, vs.VideoFrame] = field(default_factory=dict)  # the last few
    found: tuple[vs.VideoFrame, Future[Scene]] | None = None  # the next frame, whose memory the scene views


class _Blocks:
    """Keeps the latest passes open, so that asking nearly in order makes each frame once."""

    def __init__(self, clip: vs.VideoNode, length: int, warm_up: int, options: dict[str, Any]) -> None:
        self._clip, self._length, self._warm_up, self._options = clip, length, warm_up, options
        self._pixel_format = _pixel_format(clip)
        pipeline = Pipeline(**options)  # made now, so that a bad option stops the script at its own line
        if pipeline.settings.track:
            raise StreamfaceError("track numbers begin again in each block: choose faces with region")
        width, height = pipeline.output_size(clip.width, clip.height)
        across, down = 2**clip.format.subsampling_w, 2**clip.format.subsampling_h
        self.size = width - width % across, height - height % down
        self._runs = {0: _Run(pipeline, 0, 0.0)}
        self._lock, self._finder = threading.Lock(), ThreadPoolExecutor(1)

    def frame(self, n: int, f: list[vs.VideoFrame]) -> vs.VideoFrame:
        """Make frame `n`. `f` is its source and the next. VapourSynth passes both by these names."""
        with self._lock:
            index = n // self._length
            run = self._runs.pop(index, None)  # and so a run that fails midway is never used again
            if run is None or (n < run.next and n not in run.made):
                first = max(index * self._length - self._warm_up, 0)
                run = _Run(Pipeline(**self._options), first, first / (self._clip.fps or _USUAL_RATE))
            while run.next <= n:
                self._advance(run, {n: f[0], n + 1: f[1]})
            self._runs = dict([*self._runs.items(), (index, run)][-_OPEN_BLOCKS:])
            return run.made[n]

    def _advance(self, run: _Run, at_hand: dict[int, vs.VideoFrame]) -> None:
        """Restore one frame, while the faces of the next are found."""

        def found(number: int) -> tuple[vs.VideoFrame, Future[Scene]]:
            source = at_hand[number] if number in at_hand else self._clip.get_frame(number)
            scene = self._finder.submit(self._find, run.pipeline, source, float(run.time))
            props: Any = source.props
            step = props.get("_DurationNum", 1) / props.get("_DurationDen", _USUAL_RATE)
            run.time = float((number + 1) / self._clip.fps) if self._clip.fps else run.time + step
            return source, scene

        source, scene = run.found or found(run.next)
        run.found = found(run.next + 1) if run.next + 1 < len(self._clip) else None
        run.made[run.next] = self._restored(run.pipeline, scene.result(), source)
        if len(run.made) > _KEPT_FRAMES + vs.core.num_threads:
            del run.made[min(run.made)]
        run.next += 1

    def _find(self, pipeline: Pipeline, source: vs.VideoFrame, time: float) -> Scene:
        props: Any = source.props
        if props.get("_FieldBased"):
            raise StreamfaceError(
                "the clip is interlaced: deinterlace it first or, if it is not, use std.SetFieldBased(0)"
            )
        blank = av.VideoFrame(2, 2, self._pixel_format)  # tells a picture its format
        blank.colorspace = int(props.get("_Matrix", vs.MATRIX_UNSPECIFIED))
        blank.color_range = ColorRange.JPEG if props.get("_Range") == vs.RANGE_FULL else ColorRange.MPEG
        return pipeline.find(_viewed(source, Picture.of(blank)), time)

    def _restored(self, pipeline: Pipeline, scene: Scene, source: vs.VideoFrame) -> vs.VideoFrame:
        frame = vs.core.create_video_frame(self._clip.format, *self.size)
        faces = pipeline.restore(scene, self.size, into=_viewed(frame, scene.picture)).faces
        frame.props.update(source.props)
        frame.props["StreamfaceFaces"] = len(faces)
        if faces:
            frame.props["StreamfacePoints"] = np.ravel([face.landmarks.points for face in faces]).tolist()
        return frame


def _viewed(frame: vs.VideoFrame, like: Picture) -> Picture:
    order = (1, 2, 0) if like.colours.is_rgb else range(len(like.planes))  # FFmpeg stores green first
    return like.over([np.asarray(frame[index]) for index in order])


def _pixel_format(clip: vs.VideoNode) -> str:
    """Return FFmpeg's name for the clip's format."""
    form = clip.format
    if not (form and clip.width):
        raise StreamfaceError("the clip must have one format and size: resize it first")
    family = {vs.GRAY: "gray", vs.RGB: "gbrp"}.get(form.color_family) or f"yuv{form.name[3:6]}p"
    name = family + (f"{form.bits_per_sample}le" if form.bits_per_sample > 8 else "")
    if form.sample_type != vs.INTEGER or form.bits_per_sample > 16 or name not in av.video.format.names:
        raise StreamfaceError(f"cannot work in {form.name}: resize the clip to 8, 10, 12 or 16-bit integers")
    return name
