"""Damaged, oversized and misleading inputs."""

import socket
import struct
import zlib

import footage
import numpy as np
import pytest
from footage import faces, frames, sound, write

import streamface
from streamface import StreamfaceError


def small(path, count=40, **options):
    pictures = [picture[::4, ::4] for picture in faces(count)]
    return write(path, pictures, options={"g": "10", "crf": "5"}, **options)


def empty_png(width, height):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    rows = zlib.compress(bytes((1 + (width + 7) // 8) * height), 1)
    bodies = b"IHDR" + struct.pack(">2I5B", width, height, 1, 0, 0, 0, 0), b"IDAT" + rows, b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, bodies))


@pytest.mark.parametrize("name", ["in.mp4", "in.mkv", "in.ts", "in.avi"])
def test_a_file_cut_short_gives_its_frames_and_says_where_it_ends(tmp_path, name):
    flags = {"movflags": "+faststart"} if name == "in.mp4" else None
    source = small(tmp_path / name, container_options=flags, more=lambda c: sound(c, "ac3", seconds=1.6))
    assert streamface.enhance(source, tmp_path / "whole.mp4", scale=1).warnings == []
    source.write_bytes(source.read_bytes()[: source.stat().st_size * 6 // 10 | 1])
    summary = streamface.enhance(source, tmp_path / "out.mp4", scale=1)
    assert 15 < len(frames(tmp_path / "out.mp4")) == summary.frames < 30
    assert "breaks off at" in summary.warnings[0]


def test_noise_midway_loses_only_the_frames_near_it(tmp_path):
    source = small(tmp_path / "in.mp4")
    data = bytearray(source.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 1500] = np.random.default_rng(0).bytes(1500)
    source.write_bytes(data)
    summary = streamface.enhance(source, tmp_path / "out.mp4", scale=1)
    assert footage.times(tmp_path / "out.mp4")[-1] == pytest.approx(39 / 25)
    assert 30 <= summary.frames < 40
    assert "is damaged" in summary.warnings[0] and "lost" in summary.warnings[0]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("in.mp4", b"", "empty"),
        ("in.mp4", b"<html>404</html>", "not a video"),
        ("in.txt", b"Some notes.\n" * 500, "not a video"),
        ("in.mp4", footage.HELLO.read_bytes()[:40], "cut short"),
        ("in.png", empty_png(16000, 16000), "limit of 210 megapixels"),
        ("in.y4m", b"YUV4MPEG2 W10000 H8000 F25:1 C420\nFRAME\n", "limit of 70 megapixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(StreamfaceError, match=cause):
        streamface.enhance(tmp_path / name, tmp_path / "out.mp4")
    assert footage.names(tmp_path) == [name]


def test_an_output_past_the_limit_is_refused(tmp_path):
    (tmp_path / "in.png").write_bytes(empty_png(1000, 1000))
    with pytest.raises(StreamfaceError, match="16000×16000, over the limit"):
        streamface.enhance(tmp_path / "in.png", tmp_path / "out.png", scale=16)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "in.m3u8",
            "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://127.0.0.1:{}/a.ts\n#EXT-X-ENDLIST\n",
        ),
        ("in.mp4", "ffconcat version 1.0\nfile http://127.0.0.1:{}/a.ts\n"),
    ],
)
def test_a_playlist_opens_no_connection(tmp_path, name, text):
    with socket.create_server(("127.0.0.1", 0)) as server:
        (tmp_path / name).write_text(text.format(server.getsockname()[1]))
        with pytest.raises(StreamfaceError, match="playlist"):
            streamface.enhance(tmp_path / name, tmp_path / "out.mp4")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
