"""One function a host. Each takes frames and `Pipeline`'s options, and returns each new frame's planes."""

import asyncio
import os
import pickle
import shlex
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import av
import footage
import numpy as np

from streamface import Pipeline, StreamfaceError
from streamface.picture import Picture
from streamface_plugins.gstreamer import environment

RATE = footage.RATE
_GSTREAMER_FORMATS = {"yuv420p": "i420", "rgb24": "rgb", "bgr0": "bgrx", "yuv420p10le": "i420-10le"}


def clip(count=5, pix_fmt="yuv420p", size=footage.SIZE):
    """Frames of a talking face."""
    frames = [
        av.VideoFrame.from_ndarray(picture).reformat(*size, pix_fmt) for picture in footage.faces(count)
    ]
    for number, frame in enumerate(frames):
        frame.pts, frame.time_base, frame.colorspace, frame.color_range = number, Fraction(1, RATE), 2, 0
    return frames


def planes(frame):
    return [plane.copy() for plane in Picture.of(frame).planes]


def assert_same(frames, expected):
    assert len(frames) == len(expected)
    for number, pair in enumerate(zip(frames, expected, strict=True)):
        for plane, wanted in zip(*pair, strict=True):
            np.testing.assert_array_equal(plane, wanted, f"frame {number}", strict=True)


def library(frames, **options):
    pipeline = Pipeline(**options)
    return [planes(pipeline.process(frame, frame.time).image) for frame in frames]


def library_looking_ahead(frames, **options):
    pipeline = Pipeline(**options)
    scenes = pipeline.find_ahead((frame, frame.time) for frame in frames)
    return [planes(pipeline.restore(scene).image) for scene in scenes]


def ffmpeg(frames, folder, **options):
    (folder / "in.yuv").write_bytes(b"".join(plane.tobytes() for frame in frames for plane in planes(frame)))
    first = frames[0]
    flags = [f"--{name.replace('stages', 'stage')}={value}" for name, value in options.items()]
    pipe = (
        f"ffmpeg -v fatal -f rawvideo -pix_fmt {first.format.name} -s {first.width}x{first.height} -r {RATE}"
        " -i in.yuv -strict -1 -f yuv4mpegpipe -"
        f" | {shlex.join([sys.executable, '-m', 'streamface', 'enhance', '-', '-o', '-', *flags])}"
        " | ffmpeg -v quiet -i - -c:v ffv1 -y out.mkv"
    )
    done = subprocess.run(["bash", "-o", "pipefail", "-c", pipe], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise StreamfaceError(done.stderr)
    return [planes(frame) for frame in footage.frames(folder / "out.mkv")]


def aiortc(frames, folder, **options):
    from streamface_plugins.aiortc import EnhancedTrack

    async def run():
        source = fed_track()
        track, restored = EnhancedTrack(source, **options), []
        for frame in frames:
            source.queue.put_nowait(frame)
            restored.append(planes(await track.recv()))
        track.stop()
        return restored

    return asyncio.run(run())


def fed_track():
    """A video track that gives what is put in its `queue`, and raises what is an exception."""
    from aiortc import MediaStreamTrack

    class Fed(MediaStreamTrack):
        kind, queue = "video", asyncio.Queue()

        async def recv(self):
            if isinstance(item := await self.queue.get(), Exception):
                raise item
            return item

    return Fed()


def vapoursynth(frames, folder, **options):
    from streamface_plugins.vapoursynth import enhance

    restored = [vapoursynth_planes(frame) for frame in enhance(vapoursynth_clip(frames), **options).frames()]
    return [[g, b, r] for r, g, b in restored] if frames[0].format.is_rgb else restored


def vapoursynth_planes(frame):
    return [np.array(plane) for plane in frame]


def vapoursynth_clip(frames):
    import vapoursynth as vs

    def fill(n, f):
        frame = f.copy()
        for index, channel in enumerate(Picture.of(frames[n]).channels):
            np.asarray(frame[index])[...] = channel
        return frame

    forms = {"yuv420p": vs.YUV420P8, "yuv420p10le": vs.YUV420P10, "gbrp": vs.RGB24, "gray": vs.GRAY8}
    first = frames[0]
    blank = vs.core.std.BlankClip(
        None, first.width, first.height, forms[first.format.name], len(frames), RATE, 1
    )
    return blank.std.ModifyFrame(blank, fill)


def gstreamer(frames, folder, **options):
    return gstreamer_play(frames, folder, options)["planes"]


def gstreamer_play(frames, folder, properties, *, caps="", **actions):
    """Play frames whose rows are padded more than their caps imply, as a hardware decoder's are."""
    rows = [[plane.reshape(len(plane), -1).view(np.uint8) for plane in planes(frame)] for frame in frames]
    padded = [[np.pad(plane, ((0, 2), (0, 36)), constant_values=99) for plane in frame] for frame in rows]
    (folder / "in.raw").write_bytes(b"".join(plane.tobytes() for frame in padded for plane in frame))
    *offsets, size = np.cumsum([0] + [plane.size for plane in padded[0]])
    first, name = frames[0], frames[0].format.name
    known_as = _GSTREAMER_FORMATS.get(name, name)
    description = (
        f"filesrc location=in.raw ! rawvideoparse width={first.width} height={first.height} frame-size={size}"
        f" format={known_as} framerate={RATE}/1"
        f" plane-strides=<{','.join(str(plane.shape[1]) for plane in padded[0])}>"
        f" plane-offsets=<{','.join(map(str, offsets))}> {caps}"
    )
    done = subprocess.run(
        [environment.system_python()[0], Path(__file__).with_name("gstreamer_player.py")],
        input=pickle.dumps({"description": description, "properties": properties, **actions}),
        env=os.environ | environment.variables(),
        cwd=folder,
        capture_output=True,
        timeout=300,
    )
    assert (done.returncode, done.stderr.decode()) == (0, "")
    played = pickle.loads(done.stdout)
    if played["error"]:
        raise StreamfaceError(played["error"])
    return played | {"planes": [_unpacked(frame, name) for frame in played["frames"]]}


def _unpacked(frame, pix_fmt):
    blanks = Picture.of(av.VideoFrame(*frame["size"], pix_fmt)).planes
    return [
        np.ndarray(blank.shape, blank.dtype, frame["data"], offset, (stride, *blank.strides[1:]))
        for blank, (offset, stride) in zip(blanks, frame["layout"], strict=False)
    ]
