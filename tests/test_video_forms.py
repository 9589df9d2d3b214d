"""Whatever its form, the same video comes back, and its face is found and restored."""

import struct
from dataclasses import replace
from fractions import Fraction

import av
import cv2
import footage
import numpy as np
import pytest
from footage import EYE, SIZE, faces, frames, psnr, rgb, write

import streamface

HLG = {"colorspace": 9, "color_primaries": 9, "color_trc": 18}


class Brighten:
    """A stage whose work is plain to see, whatever the models do."""

    def apply(self, face, previous):
        return replace(face, pixels=face.pixels + np.float32([0.1, 0, 0])[:, None, None]), None


def restored(source, suffix=".mp4", *, eye=EYE, scale=1, **options):
    """Convert, check that the face was found at `eye` and that only it was painted, and return the frames."""
    output, report = source.with_name(f"out{suffix}"), source.with_name("out.jsonl")
    summary = streamface.enhance(source, output, report=report, scale=scale, stages=[Brighten()], **options)
    assert summary.warnings == []
    _, lines = footage.report(report)
    made = frames(output)
    assert len(made) == len(lines) == summary.outcomes[0].frames_with_faces
    assert np.allclose(lines[0]["faces"][0]["points"][0], eye, atol=0.02 * made[0].width / scale)
    change = rgb(made[0], SIZE).astype(float) - faces(1)[0]
    assert 15 < change[80:100, 100:120].mean() < 35
    assert abs(change[:, 190:].mean(axis=(0, 1))).max() < 2.5
    return made


def turned(matrix):
    def add(container):
        a, b, c, d = (value << 16 for value in matrix)
        container.streams.video[0].set_display_matrix([a, b, 0, c, d, 0, 0, 0, 1 << 30])
        return []

    return add


def woven(pictures, first_line):
    """Each pair of pictures as the two fields of one."""
    fields = []
    for early, late in zip(pictures[::2], pictures[1::2], strict=True):
        fields.append(late.copy())
        fields[-1][first_line::2] = early[first_line::2]
    return fields


def panning(size, count=6):
    return [cv2.resize(np.roll(faces(1)[0], 3 * step, axis=1), size) for step in range(count)]


def eye_path(report):
    return [line["faces"][0]["points"][0][0] for line in footage.report(report)[1]]


@pytest.mark.parametrize(
    ("matrix", "stored"),
    [
        ((0, 1, -1, 0), np.rot90),
        ((0, -1, 1, 0), lambda picture: np.rot90(picture, -1)),
        ((-1, 0, 0, -1), lambda picture: np.rot90(picture, 2)),
        ((-1, 0, 0, 1), np.fliplr),
        ((1, 0, 0, -1), np.flipud),
        ((0, 1, 1, 0), lambda picture: picture.swapaxes(0, 1)),
        ((0, -1, -1, 0), lambda picture: np.rot90(picture, 2).swapaxes(0, 1)),
    ],
)
def test_turned_or_mirrored_video_comes_out_upright(tmp_path, matrix, stored):
    source = write(tmp_path / "in.mp4", [stored(picture) for picture in faces(2)], more=turned(matrix))
    first = restored(source)[0]
    assert (first.width, first.height, first.rotation) == (*SIZE, 0)


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt", "video", "suffix", "expected"),
    [
        ("in.mov", "libx264", "yuv420p10le", HLG, ".mp4", "yuv420p10le"),
        ("in.mp4", "libx264", "yuv420p10le", {}, ".webm", "yuv420p10le"),
        ("in.mov", "prores_ks", "yuv422p10le", {}, ".mov", "yuv420p10le"),
        ("in.mkv", "ffv1", "yuv444p12le", {}, ".mkv", "yuv420p12le"),
        ("in.mp4", "libx264", "yuv444p", {}, ".mp4", "yuv420p"),
        ("in.mp4", "libx264", "yuv420p", {"color_range": 2}, ".mp4", "yuvj420p"),
        ("in.avi", "mjpeg", "yuvj422p", {}, ".mp4", "yuvj420p"),
        ("in.avi", "rawvideo", "yuyv422", {}, ".webm", "yuv420p"),
        ("in.mov", "png", "rgb24", {}, ".mp4", "yuv420p"),
        ("in.h264", "libx264", "yuv420p", {}, ".ts", "yuv420p"),
    ],
)
def test_depth_range_and_colours_are_kept(tmp_path, name, codec, pix_fmt, video, suffix, expected):
    made = restored(write(tmp_path / name, faces(2), codec, pix_fmt, video=video), suffix)
    assert made[0].format.name == expected
    assert {name: getattr(made[0], name) for name in video} == video


def test_ten_bits_hold_more_than_eight(tmp_path):
    ramp = np.tile(np.arange(400, 464, dtype=np.uint16), (3, 64, 1))
    with av.open(tmp_path / "in.mkv", "w") as container:
        stream = container.add_stream("ffv1", 25, width=64, height=64, pix_fmt="yuv444p10le")
        frame = av.VideoFrame(64, 64, "yuv444p10le")
        for plane, values in zip(frame.planes, ramp, strict=True):
            plane.update(values.tobytes())
        container.mux([*stream.encode(frame), *stream.encode(None)])
    streamface.enhance(tmp_path / "in.mkv", tmp_path / "out.mkv", scale=1, codec="ffv1")
    assert bytes(frames(tmp_path / "out.mkv")[0].planes[0]) == ramp[0].tobytes()


def test_hdr10_keeps_its_light_levels(tmp_path):
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
    options = {"x264-params": f"mastering-display={display}:cll=1000,400"}
    source = write(
        tmp_path / "in.mp4", faces(1), pix_fmt="yuv420p10le", options=options, video=HLG | {"color_trc": 16}
    )
    streamface.enhance(source, tmp_path / "out.mp4", scale=1)
    before, after = (frames(path)[0].side_data for path in (source, tmp_path / "out.mp4"))
    for name in "MASTERING_DISPLAY_METADATA", "CONTENT_LIGHT_LEVEL":
        assert bytes(after[name]) == bytes(before[name])
    assert struct.unpack("2I", bytes(after["CONTENT_LIGHT_LEVEL"])) == (1000, 400)


def test_enlarged_untagged_video_keeps_the_matrix_that_players_assumed(tmp_path):
    assert restored(write(tmp_path / "in.mp4", faces(1)), scale=4)[0].colorspace == 6


def test_grey_video_stays_grey(tmp_path):
    source = write(tmp_path / "in.mkv", faces(2), "ffv1", "gray")
    assert streamface.enhance(source, tmp_path / "out.mp4", scale=1, strength=0).faces == 1
    assert psnr(rgb(frames(tmp_path / "out.mp4")[0]), rgb(frames(source)[0])) > 36


@pytest.mark.parametrize("name", ["in.mp4", "in.mkv", "in.ts"])
def test_uneven_times_and_a_late_start_are_kept(tmp_path, name):
    shown = [0, 0.04, 0.13, 0.15, 0.9, 0.94]
    source = write(tmp_path / name, faces(6), times=[3600 * (name != "in.mp4") + time for time in shown])
    made = restored(source)
    assert np.allclose([frame.time for frame in made], shown, atol=1e-3)


@pytest.mark.parametrize(("codec", "size"), [(None, (246, 182)), ("ffv1", (247, 183))])
def test_an_odd_side_loses_a_pixel_only_where_the_codec_needs_that(tmp_path, codec, size):
    source = write(tmp_path / "in.mkv", [picture[:-1, :-1] for picture in faces(2)], "ffv1")
    first = restored(source, ".mkv", codec=codec)[0]
    assert (first.width, first.height) == size


def test_a_change_of_size_or_shape_midway_gives_one_size_and_no_stretching(tmp_path):
    pictures = faces(3), [cv2.resize(p, (372, 276)) for p in faces(3)], [p[:, 62:186] for p in faces(3)]
    flags = {"mpegts_flags": "initial_discontinuity"}
    parts = [write(tmp_path / "part.ts", part, container_options=flags).read_bytes() for part in pictures]
    (tmp_path / "in.ts").write_bytes(b"".join(parts))
    summary = streamface.enhance(tmp_path / "in.ts", tmp_path / "out.mp4", scale=1)
    made = frames(tmp_path / "out.mp4")
    assert [(frame.width, frame.height) for frame in made] == [SIZE] * 9
    assert summary.outcomes[0].frames_with_faces == 9
    assert np.allclose(np.diff(footage.times(tmp_path / "out.mp4")), 1 / 25, atol=1e-3)
    assert psnr(rgb(made[3]), faces(1)[0]) > 28
    assert psnr(rgb(made[6])[:, 66:182], faces(1)[0][:, 66:182]) > 24
    assert rgb(made[6])[:, :56].max() < 20


def test_anamorphic_mpeg2_keeps_its_shape(tmp_path):
    pictures = [cv2.resize(picture, (352, 288)) for picture in faces(2)]
    video = {"sample_aspect_ratio": Fraction(12, 11), "bit_rate": 5_000_000}
    restored(write(tmp_path / "in.mpg", pictures, "mpeg2video", video=video), eye=(134, 115), scale=2)
    with av.open(tmp_path / "out.mp4") as container:
        assert container.streams.video[0].display_aspect_ratio == Fraction(4, 3)


def test_bottom_field_first_dv_gives_a_frame_for_each_field_in_order(tmp_path):
    source = write(tmp_path / "in.dv", woven(panning((720, 576)), 1), "dvvideo", fields="bff")
    assert frames(source)[0].interlaced_frame
    made = restored(source, eye=(274, 230))
    assert not made[0].interlaced_frame
    assert np.allclose([frame.time for frame in made], np.arange(6) / 50)
    assert np.diff(eye_path(tmp_path / "out.jsonl")).min() > 3


@pytest.mark.parametrize(("flag", "deinterlace"), [("tff", "auto"), ("bff", "tff"), (None, "tff")])
def test_fields_come_in_the_flags_order_or_the_users(tmp_path, flag, deinterlace):
    source = write(tmp_path / "in.mkv", woven(panning(SIZE), 0), fields=flag)
    assert len(restored(source, deinterlace=deinterlace)) == 6
    assert np.diff(eye_path(tmp_path / "out.jsonl")).min() > 1


def test_a_wrong_interlace_flag_can_be_switched_off(tmp_path):
    source = write(tmp_path / "in.mkv", faces(3), fields="bff")
    assert frames(source)[0].interlaced_frame
    assert len(restored(source, deinterlace="off")) == 3


@pytest.mark.parametrize(
    "name", ["cam1 12.30.mp4", "100%d 50%.mp4", "-dash.mp4", "été 日本語.MP4", "x" * 240 + ".mp4"]
)
def test_a_name_is_only_a_name(tmp_path, monkeypatch, name):
    write(tmp_path / name, faces(1), kind="mp4")
    monkeypatch.chdir(tmp_path)
    assert streamface.enhance(name, f"http_{name}", scale=1).faces == 1
    assert len(frames(tmp_path / f"http_{name}")) == 1


def test_a_tiny_frame_without_a_face_passes_through_exactly(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (3, 24, 24, 3), np.uint8)
    source = write(tmp_path / "in.mp4", list(noise))
    assert streamface.enhance(source, tmp_path / "out.mkv", scale=1, codec="ffv1").faces == 0
    for before, after in zip(frames(source), frames(tmp_path / "out.mkv"), strict=True):
        assert np.array_equal(before.to_ndarray(), after.to_ndarray())
