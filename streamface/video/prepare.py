"""Make decoded frames what a viewer sees: timed, progressive, upright and tagged."""

import struct
from collections.abc import Iterator
from fractions import Fraction

import av
from av.filter import Graph
from av.video.stream import VideoStream

from streamface.video.form import RGB, UNTAGGED, Form, assumed_matrix, fraction, is_yuv

DEINTERLACE = ("auto", "off", "tff", "bff")
_USUAL_RATE, _HIGHEST_RATE = Fraction(25), 1000
_SAME_SHAPE = 0.03
# By the signs of a display matrix's first two rows.
_TURNS = {
    (-1, 0, 0, 1): ["hflip"],
    (1, 0, 0, -1): ["vflip"],
    (-1, 0, 0, -1): ["hflip", "vflip"],
    (0, 1, -1, 0): ["transpose=clock"],
    (0, -1, 1, 0): ["transpose=cclock"],
    (0, 1, 1, 0): ["transpose=cclock_flip"],
    (0, -1, -1, 0): ["transpose=clock_flip"],
}


class Preparer:
    """Takes one stream's frames in order. Those that it gives have a rising pts in `time_base`.

    Interlaced video gives a frame for each field, one frame late. `form` is set by the first frame given.
    """

    form: Form

    def __init__(self, stream: VideoStream, deinterlace: str = "auto", shape: Fraction | None = None) -> None:
        self._stream, self._deinterlace = stream, deinterlace
        self._tick = fraction(stream.time_base)
        self.time_base = self._tick / 2  # a second field falls between two frames
        rates = map(fraction, (stream.guessed_rate, stream.average_rate))
        self._rate = next((rate for rate in rates if 0 < rate < _HIGHEST_RATE), _USUAL_RATE)
        self._last: int | None = None
        self._next = 0
        self._kind: tuple[int, int, str, bool] | None = None
        self._graph: Graph | None = None
        self._has_fields = deinterlace in ("tff", "bff")
        self.shape = shape  # as displayed, width over height: the first frame's unless given
        self._aspect, self._coded_aspect = Fraction(1), Fraction(0)

    def prepare(self, frame: av.VideoFrame) -> Iterator[av.VideoFrame]:
        self._time(frame)
        if frame.colorspace in (UNTAGGED, RGB) and is_yuv(frame.format.name):
            frame.colorspace = assumed_matrix(frame.width, frame.height)
        self._has_fields |= self._deinterlace == "auto" and frame.interlaced_frame
        kind = frame.width, frame.height, frame.format.name, self._has_fields
        if kind != self._kind:
            yield from self.flush()
            self._kind, self._graph = kind, self._graph_for(frame)
        if self._graph:
            self._graph.vpush(frame)
            yield from self._filtered(self._graph)
        else:
            yield self._finished(frame)

    def flush(self) -> Iterator[av.VideoFrame]:
        """Give the frames that are still held."""
        graph, self._graph, self._kind = self._graph, None, None
        if graph:
            graph.vpush(None)
            yield from self._filtered(graph)

    def _time(self, frame: av.VideoFrame) -> None:
        stamp = frame.best_effort_timestamp
        pts = self._next if stamp is None else stamp
        if self._last is not None and pts <= self._last:
            pts = self._last + 1
        frame.duration = max(frame.duration, 0) or max(round(1 / (self._rate * self._tick)), 1)
        frame.pts, frame.time_base = pts, self._tick
        self._last, self._next = pts, pts + frame.duration

    def _graph_for(self, frame: av.VideoFrame) -> Graph | None:
        steps = []
        if self._has_fields:
            is_forced = self._deinterlace != "auto"
            choice = f"parity={self._deinterlace}:deint=all" if is_forced else "deint=interlaced"
            steps.append(f"bwdif=mode=send_field:{choice}")
        turns = _turns(frame)
        steps += turns + self._borders(frame, is_sideways=any("transpose" in turn for turn in turns))
        if "vflip" in turns or frame.planes[0].line_size < 0:
            steps.append("copy")  # NumPy cannot view rows that are stored bottom up
        if not steps:
            return None
        graph = Graph()
        graph.threads = 1
        description = (
            f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base={self._tick}"
            f":colorspace={frame.colorspace}:range={frame.color_range}"
        )
        filters = [graph.add(*step.split("=", 1)) for step in steps]
        graph.link_nodes(graph.add("buffer", description), *filters, graph.add("buffersink")).configure()
        return graph

    def _borders(self, frame: av.VideoFrame, *, is_sideways: bool) -> list[str]:
        """Pad a picture whose shape changes midway to the first one's, so that it is not stretched."""
        coded = fraction(self._stream.cctx.sample_aspect_ratio)
        self._coded_aspect = self._coded_aspect or coded
        # The container's word wins, until the bitstream's own changes.
        declared = fraction(self._stream.sample_aspect_ratio) if coded == self._coded_aspect else None
        aspect = declared or coded or Fraction(1)
        width, height = frame.width, frame.height
        if is_sideways:
            width, height, aspect = height, width, Fraction(1) / aspect
        shape = aspect * width / height
        self.shape, self._aspect = self.shape or shape, aspect
        wider = float(self.shape / shape)
        if abs(wider - 1) < _SAME_SHAPE:
            return []
        return [f"pad={round(width * max(wider, 1)) + 1}:{round(height / min(wider, 1)) + 1}:-1:-1"]

    def _filtered(self, graph: Graph) -> Iterator[av.VideoFrame]:
        while True:
            try:
                frame = graph.vpull()
            except (av.error.BlockingIOError, av.error.EOFError):
                return
            yield self._finished(frame)

    def _finished(self, frame: av.VideoFrame) -> av.VideoFrame:
        if fraction(frame.time_base) != self.time_base:  # bwdif halves it itself
            frame.pts, frame.duration = 2 * (frame.pts or 0), 2 * frame.duration
        frame.time_base = self.time_base
        if not hasattr(self, "form"):
            self.form = Form.of(frame, self._rate * (2 if self._has_fields else 1), self._aspect)
        return frame


def _turns(frame: av.VideoFrame) -> list[str]:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return []
    a, b, _, c, d, *_ = struct.unpack("9i", bytes(matrix))
    nearest = (a, 0, 0, d) if abs(a) >= abs(b) else (0, b, c, 0)
    a, b, c, d = ((value > 0) - (value < 0) for value in nearest)
    return _TURNS.get((a, b, c, d), [])
