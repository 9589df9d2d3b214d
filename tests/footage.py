"""Small videos in many forms, made from the sample clip, and ways to read them back."""

import json
from fractions import Fraction
from functools import cache
from itertools import islice
from pathlib import Path

import av
import numpy as np

HELLO = Path(__file__).parent.parent / "examples/hello.mp4"
RATE = 25
EYE = (94.5, 73.5)  # the one on the picture's left, in the first frames
SIZE = (248, 184)
BEEP = 0.1  # seconds after the sound starts


@cache
def _hello():
    with av.open(HELLO) as container:
        return [frame.to_ndarray(format="rgb24") for frame in islice(container.decode(video=0), 40)]


def faces(count=4):
    """RGB pictures of a talking face, which play forwards and then backwards."""
    there_and_back = _hello() + _hello()[::-1]
    return [there_and_back[number % len(there_and_back)] for number in range(count)]


def write(
    path,
    pictures=None,
    codec="libx264",
    pix_fmt="yuv420p",
    *,
    times=None,
    rate=RATE,
    options=None,
    video=None,
    fields=None,
    more=None,
    container_options=None,
    kind=None,
):
    """Encode RGB pictures. `video` are attributes of the codec, and `more(container)` adds other packets."""
    pictures = faces() if pictures is None else pictures
    usual = {"preset": "superfast", "crf": "14"} if codec == "libx264" else {}
    usual |= {"flags": "+ildct+ilme"} if fields else {}
    tick = Fraction(1, rate if times is None else 1000)
    with av.open(f"file:{path}", "w", kind, container_options=container_options) as container:
        stream = container.add_stream(codec, rate, usual | (options or {}))
        context = stream.cctx
        context.height, context.width = pictures[0].shape[:2]
        context.pix_fmt, context.time_base, context.thread_count = pix_fmt, tick, 1
        for name, value in (video or {}).items():
            setattr(context, name, value)
        packets = list(more(container)) if more else []
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            matrix = "BT2020" if context.colorspace == 9 else None
            frame = frame.reformat(
                format=pix_fmt, dst_colorspace=matrix, dst_color_range=context.color_range or None
            )
            frame.pts, frame.time_base = number if times is None else round(times[number] * 1000), tick
            packets += stream.encode(_flagged(frame, fields) if fields else frame)
        packets += stream.encode(None)
        container.mux(sorted(packets, key=lambda packet: packet.dts * float(packet.time_base)))
    return path


def _flagged(frame, fields):
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_buffer(frame), graph.add("setfield", fields), graph.add("buffersink")
    ).configure()
    graph.push(frame)
    return graph.pull()


def sound(container, codec="aac", *, start=0.0, seconds=0.3, rate=48000, layout="stereo", language=None):
    """Add a track, and return a generator of its packets: silence, then a tone from BEEP on."""
    stream = container.add_stream(codec, rate, layout=layout)
    if language:
        stream.metadata["language"] = language
    clock = np.arange(round(seconds * rate)) / rate
    samples = (np.sin(2 * np.pi * 440 * clock) * 0.5 * (clock >= BEEP)).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(np.tile(samples, (stream.cctx.channels, 1)), "fltp", layout)
    frame.sample_rate, frame.pts, frame.time_base = rate, round(start * rate), Fraction(1, rate)
    return (packet for piece in (frame, None) for packet in stream.encode(piece))


def frames(path):
    with av.open(f"file:{path}") as container:
        return list(container.decode(video=0))


def times(path):
    """Each frame's time, from the first."""
    shown = [frame.time for frame in frames(path)]
    return np.subtract(shown, shown[0])


def rgb(frame, size=(None, None)):
    exact = av.video.reformatter.Interpolation
    flags = exact.AREA | exact.ACCURATE_RND | exact.FULL_CHR_H_INT
    return frame.reformat(*size, "rgb24", interpolation=flags).to_ndarray()


def psnr(one, other):
    return 10 * np.log10(255**2 / max(np.mean((one.astype(float) - other) ** 2), 1e-9))


def beep_time(path, track=0):
    """When the tone begins, from the first picture."""
    with av.open(path) as container:
        for frame in container.decode(audio=track):
            [mono] = av.AudioResampler("flt", "mono").resample(frame) or [None]
            loud = np.flatnonzero(abs(mono.to_ndarray()[0]) > 0.15)
            if len(loud):
                return frame.time + loud[0] / frame.sample_rate - frames(path)[0].time
    raise AssertionError(f"{path} has no tone")


def payloads(path, **which):
    with av.open(path) as container:
        return [bytes(packet) for packet in container.demux(**which) if packet.size]


def report(path):
    """The header, and the frames' lines."""
    header, *lines = map(json.loads, Path(path).read_text().splitlines())
    return header, lines


def names(folder):
    """Everything under a folder that is a file, or hidden."""
    paths = [path for path in folder.rglob("*") if path.is_file() or path.name.startswith(".")]
    return sorted(path.relative_to(folder).as_posix() for path in paths)
