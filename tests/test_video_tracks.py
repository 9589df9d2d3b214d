"""Sound, subtitles, chapters and tags."""

from fractions import Fraction
from itertools import chain

import av
import footage
import numpy as np
import pytest
from footage import BEEP, beep_time, faces, payloads, sound, write
from hypothesis import given
from hypothesis import strategies as st

import streamface
from streamface.video.timeline import Timeline

MS = Fraction(1, 1000)
DATE = "2020-05-17T10:00:00.000000Z"


@pytest.fixture(scope="module")
def rich(tmp_path_factory):
    """Two sound tracks, subtitles, chapters and tags."""

    def more(container):
        container.metadata.update(title="Fête", comment="mine", creation_time=DATE)
        container.set_chapters(
            [
                {
                    "id": n,
                    "start": 200 * n,
                    "end": 200 * n + 200,
                    "time_base": MS,
                    "metadata": {"title": title},
                }
                for n, title in enumerate(["Arrival", "Départ"])
            ]
        )
        english = sound(container, language="eng", seconds=0.4)
        french = sound(container, "ac3", layout="5.1", language="fra", seconds=0.4)
        text = container.add_mux_stream("subrip", time_base=MS)
        text.metadata["language"] = "fra"
        cue = av.Packet("Ça va ?".encode())
        cue.stream, cue.time_base, cue.pts, cue.dts, cue.duration = text, MS, 100, 100, 200
        return chain(english, french, [cue])

    return write(tmp_path_factory.mktemp("rich") / "in.mkv", faces(10), more=more)


def cues(path):
    start = footage.frames(path)[0].time
    with av.open(path) as container:
        return [
            (
                subtitle.dialogue.decode(),
                round(float(p.pts * p.time_base) - start, 2),
                float(p.duration * p.time_base),
            )
            for p in container.demux(subtitles=0)
            for subtitle in (p.decode() if p.size else ())
        ]


def chapters(path):
    with av.open(path) as container:
        return [
            (c["metadata"]["title"], round(c["end"] * float(c["time_base"]), 1)) for c in container.chapters()
        ]


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".mov", ".webm"])
def test_every_track_and_tag_is_carried(rich, tmp_path, suffix):
    output = tmp_path / f"out{suffix}"
    summary = streamface.enhance(rich, output, scale=1)
    assert (summary.warnings, summary.outcomes[0].frames_with_faces) == ([], 10)
    with av.open(output) as container:
        assert [(s.language, s.cctx.channels) for s in container.streams.audio] == [("eng", 2), ("fra", 6)]
        tags = {key.lower(): value for key, value in container.metadata.items()}
    assert (tags["title"], tags["comment"], tags["creation_time"]) == ("Fête", "mine", DATE)
    assert "enhanced" in tags["streamface"]
    assert cues(output) == [("Ça va ?", 0.1, 0.2)]
    assert chapters(output) == [("Arrival", 0.2), ("Départ", 0.4)]
    for track in 0, 1:
        assert beep_time(output, track) == pytest.approx(beep_time(rich, track), abs=0.003)
        assert suffix == ".webm" or payloads(output, audio=track) == payloads(rich, audio=track)


@pytest.mark.parametrize(
    ("name", "codec", "rate", "sound_start", "picture_start"),
    [
        ("in.mp4", "aac", 48000, 0.2, 0),
        ("in.mp4", "aac", 44100, 0, 0.2),
        ("in.ts", "mp2", 48000, 900.1, 900),
        ("in.mov", "pcm_mulaw", 8000, 0, 0),
        ("in.mov", "pcm_s16le", 16000, 0, 0),
        ("in.mkv", "pcm_s24le", 96000, 10, 10.04),
        ("in.mkv", "libopus", 48000, 0, 0),
    ],
)
def test_sound_stays_in_sync(tmp_path, name, codec, rate, sound_start, picture_start):
    source = write(
        tmp_path / name,
        faces(3),
        times=picture_start + np.arange(3) / 25,
        more=lambda container: sound(container, codec, start=sound_start, rate=rate),
    )
    assert beep_time(source) == pytest.approx(sound_start - picture_start + BEEP, abs=0.025)
    streamface.enhance(source, tmp_path / "out.mp4", scale=1)
    assert beep_time(tmp_path / "out.mp4") == pytest.approx(beep_time(source), abs=0.003)


def test_a_range_cuts_every_track_alike(rich, tmp_path):
    output = tmp_path / "out.mp4"
    streamface.enhance(rich, output, scale=1, start=0.08, end="0:00.32", report=tmp_path / "out.jsonl")
    made, whole = footage.frames(output), footage.frames(rich)
    first = next(frame for frame in whole if frame.time >= 0.08)
    assert (len(made), made[0].time) == (6, 0)
    assert footage.report(tmp_path / "out.jsonl")[1][0]["time"] == pytest.approx(first.time)
    skipped = first.time - whole[0].time
    assert beep_time(output) == pytest.approx(beep_time(rich) - skipped, abs=0.003)
    assert cues(output)[0][1] == pytest.approx(0.1 - skipped, abs=0.01)
    assert len(payloads(output, audio=0)) < len(payloads(rich, audio=0)) - 4


@pytest.mark.parametrize("name", ["in.mp4", "in.ts", "in.avi", "in.h264"])
def test_a_late_range_holds_exactly_its_frames(tmp_path, name):
    pictures = [np.full((32, 32, 3), 4 * number, np.uint8) for number in range(60)]
    source = write(tmp_path / name, pictures, options={"g": "12"})
    streamface.enhance(source, tmp_path / "all.mkv", scale=1, codec="ffv1", report=tmp_path / "all.jsonl")
    start = footage.report(tmp_path / "all.jsonl")[1][40]["time"]
    streamface.enhance(source, tmp_path / "out.mkv", scale=1, codec="ffv1", start=start, end=start + 0.2)
    shades = [footage.rgb(frame).mean() for frame in footage.frames(tmp_path / "out.mkv")]
    assert np.allclose(shades, 4 * np.arange(40, 45), atol=1.5)


@given(
    st.lists(st.integers(0, 10**5).map(lambda seconds: 1000 * seconds), min_size=2, max_size=4),
    st.integers(0, 200),
)
def test_joined_recordings_run_on_in_sync(starts, lead):
    """Each recording has its own clock. Its sound leads its picture by `lead` ms."""
    with av.open(footage.HELLO) as container:
        timeline, moved = Timeline(starts[0] * MS, may_jump=True), {0: [], 1: []}
        for start in starts:
            for time in range(start, start + 1000, 100):
                for stream in container.streams:
                    packet = av.Packet(b"x")
                    packet.stream, packet.time_base, packet.duration = stream, MS, 100
                    packet.pts = packet.dts = time - lead * stream.index
                    timeline.move(packet)
                    moved[stream.index].append(packet.pts)
    assert moved[0][0] == 0
    assert np.diff(moved[0]).min() > 0
    assert set(np.subtract(moved[0], moved[1])) == {lead}
