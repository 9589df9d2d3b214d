"""Stills, and video as numbered frames."""

import struct

import cv2
import footage
import numpy as np
import pytest
from footage import EYE, faces, psnr, write

import streamface
from streamface import StreamfaceError
from streamface.video.mark import job_of

DATE = b"2020:05:17 10:00:00\0"


@pytest.fixture
def bgr():
    return faces(1)[0][..., ::-1].copy()


def exif(orientation):
    entries = struct.pack(">HHIHH", 0x112, 3, 1, orientation, 0) + struct.pack(
        ">HHII", 0x132, 2, len(DATE), 38
    )
    return np.frombuffer(b"MM" + struct.pack(">HIH", 42, 8, 2) + entries + bytes(4) + DATE, np.uint8)


def enhanced(source, name, **options):
    output, report = source.with_name(name), source.with_name("out.jsonl")
    assert streamface.enhance(source, output, report=report, **{"scale": 1} | options).faces == 1
    [line] = footage.report(report)[1]
    assert np.allclose(line["faces"][0]["points"][0], EYE, atol=4)
    assert job_of(output)
    return cv2.imread(output, cv2.IMREAD_UNCHANGED)


@pytest.mark.parametrize("name", ["out.jpg", "out.png"])
def test_a_turned_photograph_comes_out_upright_with_its_date(tmp_path, bgr, name):
    cv2.imwriteWithMetadata(tmp_path / "in.jpg", np.rot90(bgr).copy(), [cv2.IMAGE_METADATA_EXIF], [exif(6)])
    assert psnr(enhanced(tmp_path / "in.jpg", name), bgr) > 30
    assert cv2.imread(tmp_path / name).shape == bgr.shape  # a viewer does not turn it again
    assert DATE in (tmp_path / name).read_bytes()


@pytest.mark.parametrize("name", ["out.jpg", "out.png"])
def test_a_colour_profile_is_kept(tmp_path, bgr, name):
    profile = bytearray(np.random.default_rng(0).bytes(400))
    profile[:40] = struct.pack(">I8x4s4s4s12x4s", 400, b"mntr", b"RGB ", b"XYZ ", b"acsp")
    profile[64:80], profile[128:132] = struct.pack(">4I", 0, 0xF6D6, 0x10000, 0xD32D), bytes(4)
    cv2.imwriteWithMetadata(
        tmp_path / "in.png", bgr, [cv2.IMAGE_METADATA_ICCP], [np.frombuffer(profile, np.uint8)]
    )
    enhanced(tmp_path / "in.png", name)
    assert bytes(footage.frames(tmp_path / name)[0].side_data["ICC_PROFILE"]) == profile


def test_alpha_and_sixteen_bits_are_kept(tmp_path, bgr):
    alpha = np.broadcast_to(np.linspace(0, 65535, 248).astype(np.uint16), bgr.shape[:2])
    deep = np.dstack([bgr.astype(np.uint16) * 256 + 77, alpha])
    cv2.imwrite(tmp_path / "in.png", deep)
    made = enhanced(tmp_path / "in.png", "out.png")
    assert np.array_equal(made[:, 200:], deep[:, 200:])
    assert np.array_equal(made[..., 3], alpha)


def test_a_grey_still_named_like_a_pattern_is_one_grey_still(tmp_path, bgr):
    cv2.imwrite(tmp_path / "in%03d.jpg", bgr[..., 1])
    assert enhanced(tmp_path / "in%03d.jpg", "out%03d.png", scale=2).shape == (368, 496)


def test_points_stand_in_for_finding(tmp_path, bgr):
    cv2.imwrite(tmp_path / "in.png", bgr)
    points = [[94, 74], [124, 73], [96, 104], [119, 104]]
    enhanced(tmp_path / "in.png", "out.png", points=points)
    assert footage.report(tmp_path / "out.jsonl")[1][0]["faces"][0]["points"] == points
    with pytest.raises(StreamfaceError, match="points are for a still"):
        streamface.enhance(footage.HELLO, tmp_path / "out.mp4", points=points)


def test_video_becomes_numbered_frames(tmp_path):
    source, pattern = write(tmp_path / "in.mp4", faces(3)), tmp_path / "frames/%03d.png"
    streamface.enhance(source, pattern, scale=1)
    assert footage.names(pattern.parent) == ["001.png", "002.png", "003.png"]
    assert psnr(cv2.imread(tmp_path / "frames/003.png", cv2.IMREAD_COLOR_RGB), faces(3)[2]) > 30
    (tmp_path / "frames/001.png").unlink()
    with pytest.raises(StreamfaceError, match="exists"):
        streamface.enhance(source, pattern)
