"""`--faces` and `--face-clips`: pictures, clips, and running again."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import footage
import numpy as np
import pytest
from footage import frames, names, psnr, rgb, write
from staging import place, staged, still, wall

import streamface
from streamface import StreamfaceError
from streamface.jobs.gallery.merit import merit
from streamface.picture import Picture
from streamface.video.mark import job_of

COUNT, RATE = 20, 5


@cache
def walkers():
    """One head grows as it nears, and stays. The other leaves after a second."""
    return [
        staged(
            ("astronaut", 50 + n, 50, min(9 + n / 2, 14)),
            *[("hopper", 150, 50, 11)] * (n < 5),
            on=wall(192, 108),
        )
        for n in range(COUNT)
    ]


def short(path):
    return write(path, walkers()[:3], rate=RATE)


def listed(gallery):
    """By the input's name: its folder, and its tracks' lines from left to right."""
    found = {}
    for path in gallery.glob("*/tracks.jsonl"):
        header, *lines = map(json.loads, path.read_text().splitlines())
        tracks = sorted((line for line in lines if "track" in line), key=lambda line: line["box"])
        found[Path(header["input"]).name] = path.parent, tracks
    return found


def halves(folder, line):
    sheet = cv2.imread(folder / f"track-{line['track']}.png", cv2.IMREAD_COLOR_RGB)
    band = round(sheet.shape[1] / 20)
    return np.hsplit(sheet[band:-band], 2)


class Counter:
    def __init__(self):
        self.times = []

    def apply(self, face, previous):
        self.times.append(face.time)
        return face, None


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("gallery") / "-it's a $HOME <b>.mkv"
    return write(path, walkers(), "ffv1", "bgr0", rate=RATE)


@pytest.fixture(scope="module")
def reviewed(clip):
    gallery, first_picture = clip.with_name("found"), []

    def listen(progress):
        if not first_picture and any(gallery.glob("*/*.png")):
            first_picture.append(progress.frames)

    summary = streamface.enhance(clip, faces=gallery, face_clips=True, progress=listen)
    assert (summary.shelved, summary.index) == (2, gallery / "index.html")
    return *listed(gallery)[clip.name], first_picture


def test_each_track_is_written_as_it_ends(reviewed):
    folder, (near, gone), first_picture = reviewed
    assert (near["first"], near["last"], gone["first"]) == (0, (COUNT - 1) / RATE, 0)
    assert gone["last"] == pytest.approx(0.8, abs=0.25)
    assert first_picture[0] < COUNT
    made = [f"track-{line['track']}.{kind}" for line in (near, gone) for kind in ("mp4", "png")]
    assert names(folder) == sorted([*made, "tracks.jsonl"])
    assert all(job_of(folder / name) for name in made)


def test_the_best_view_lies_beside_that_frames_very_pixels(reviewed):
    folder, (near, _), _ = reviewed
    assert near["frame"] >= 8
    assert near["size"] == pytest.approx(14, abs=1.5)
    x, y, width, height = near["box"]
    original, enhanced = halves(folder, near)
    zoom = original.shape[1] // width
    cut = walkers()[near["frame"]][y : y + height, x : x + width]
    assert (original == cut.repeat(zoom, 0).repeat(zoom, 1)).all()
    plain = cv2.resize(cut, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    assert 22 < psnr(enhanced, plain) < 60
    assert (enhanced[:10] == plain[:10]).all()


def test_a_clip_holds_the_head_steady(reviewed):
    folder, (near, _), _ = reviewed
    shown = frames(folder / f"track-{near['track']}.mp4")
    assert [frame.time for frame in shown] == pytest.approx(np.arange(COUNT) / RATE)
    first, last = (still(rgb(frame))[0].landmarks for frame in (shown[0], shown[-1]))
    assert first.eye_distance > 60
    assert abs(first.points - last.points).max() < 0.15 * first.eye_distance


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
def test_a_tracks_command_restores_that_track_alone(clip, tmp_path):
    streamface.enhance(clip, faces=tmp_path / "found", start=0.2, end=0.6, scale=1, region=(96, 0, 96, 108))
    _, [line] = listed(tmp_path / "found")[clip.name]
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    subprocess.run(
        f"{line['command']} --report r.jsonl",
        shell=True,
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        check=True,
    )
    assert len(frames(tmp_path / f"it_s_a_HOME_b-track-{line['track']}.mp4")) == 2
    for entry in footage.report(tmp_path / "r.jsonl")[1]:
        assert {face["points"][0][0] > 96: face["restored"] for face in entry["faces"]} == {
            True: True,
            False: False,
        }


def test_without_an_output_no_frame_is_made_and_few_faces_are_restored(tmp_path, monkeypatch):
    clip, counter, sizes = write(tmp_path / "in.mp4", walkers()[-1:] * 40), Counter(), set()
    resized = Picture.resized
    monkeypatch.setattr(
        Picture, "resized", lambda self, size, *more: sizes.add(size) or resized(self, size, *more)
    )
    streamface.enhance(clip, faces=tmp_path / "found", stages=counter)
    assert 8 <= len(counter.times) < 25
    assert sizes and all(width < height for width, height in sizes)


def test_only_the_references_own_track_gets_it_in_its_command(tmp_path):
    alone, both = walkers()[5], walkers()[4]
    cv2.imwrite(photo := tmp_path / "photo.png", alone[..., ::-1])
    clip = write(tmp_path / "in.mp4", [alone] * 2 + [both] * 8, rate=RATE)
    streamface.enhance(clip, faces=tmp_path / "found", deocclude="auto", reference=photo)
    _, (first, second) = listed(tmp_path / "found")["in.mp4"]
    assert str(photo) in first["command"]
    assert "--deocclude auto" in second["command"] and "--reference" not in second["command"]


def test_merit_prefers_a_large_sharp_uncovered_face():
    clear = staged(("astronaut", 160, 80, 20))
    [sighting] = still(clear)
    covered, small = clear.copy(), wall()
    covered[70:110, 140:160] = np.random.default_rng(0).integers(0, 255, (8, 4, 1)).repeat(5, 0).repeat(5, 1)
    place(small, "astronaut", 160, 80, 12)
    best = merit(Picture.of(clear), sighting)
    assert merit(Picture.of(clear // 3), sighting) == pytest.approx(best, rel=0.05)
    assert merit(Picture.of(cv2.blur(clear, (5, 3))), sighting) < 0.9 * best
    assert merit(Picture.of(covered), sighting) < 0.9 * best
    assert merit(Picture.of(small), still(small)[0]) < 0.9 * best
    turned = sighting.landmarks.mesh.copy()
    turned[1, 0] += 12
    assert (
        merit(Picture.of(clear), replace(sighting, landmarks=replace(sighting.landmarks, mesh=turned)))
        < 0.8 * best
    )


def test_a_batch_shares_one_index_and_does_nothing_twice(tmp_path):
    (source := tmp_path / "in").mkdir()
    short(source / "a.mp4")
    write(source / "empty.mp4", [wall(192, 108)] * 2)
    cv2.imwrite(source / "a.png", walkers()[0][..., 1])
    gallery, out = source / "found", f"{tmp_path}/out/"

    def run(**options):
        return [
            each.status
            for each in streamface.enhance(source, out, **{"jobs": 1, "scale": 1} | options).outcomes
        ]

    run()
    written = [(path, path.stat().st_ino) for path in Path(out).iterdir()]
    assert run(faces=gallery, jobs=2) == ["done"] * 3
    page = (gallery / "index.html").read_text()
    assert "4 tracks in 3 inputs" in page
    assert run(faces=gallery) == ["skipped"] * 3
    assert (gallery / "index.html").read_text() == page
    assert run(faces=gallery, face_clips=True) == ["done", "skipped", "skipped"]
    assert (gallery / "index.html").read_text().count("Play clip") == 2
    assert [(path, path.stat().st_ino) for path in Path(out).iterdir()] == written


def test_other_settings_replace_tracks_only_when_asked(tmp_path):
    clip, gallery = short(tmp_path / "in.mp4"), tmp_path / "found"
    streamface.enhance(clip, faces=gallery)
    with pytest.raises(StreamfaceError, match="other settings: add --overwrite"):
        streamface.enhance(clip, faces=gallery, max_faces=1)
    assert len(list(gallery.glob("*/*.png"))) == 2
    streamface.enhance(clip, faces=gallery, max_faces=1, overwrite=True)
    assert "Only faces chosen by --max-faces 1" in (gallery / "index.html").read_text()
    assert len(list(gallery.glob("*/*.png"))) == len(listed(gallery)["in.mp4"][1]) == 1


def test_a_resumed_job_lists_the_tracks_of_a_whole_run(clip, reviewed, tmp_path):
    def stop(progress):
        if progress.frames == 18:
            raise KeyboardInterrupt

    gallery, output = tmp_path / "found", tmp_path / "frames/%d.png"
    options = {"faces": gallery, "face_clips": True, "report": tmp_path / "r.jsonl"}
    with pytest.raises(KeyboardInterrupt):
        streamface.enhance(clip, output, scale=1, progress=stop, **options)
    assert "Not read to its end" in (gallery / "index.html").read_text()
    assert streamface.enhance(clip, output, scale=1, **options).outcomes[0].resumed_frames == 18
    assert "Not read to its end" not in (gallery / "index.html").read_text()
    folder, tracks = listed(gallery)[clip.name]
    assert [line | {"command": ""} for line in tracks] == [line | {"command": ""} for line in reviewed[1]]
    assert names(folder) == names(reviewed[0])
    assert [line["time"] for line in footage.report(tmp_path / "r.jsonl")[1]] == [
        n / RATE for n in range(COUNT)
    ]
    assert len(names(output.parent)) == COUNT


def test_what_is_refused(clip, tmp_path):
    (page := tmp_path / "index.html").write_text("mine")
    for options, message in [
        ({"faces": tmp_path}, r"index\.html exists"),
        ({"faces": page}, "is a file"),
        ({"faces": page / "under"}, "cannot write"),
        ({"face_clips": True}, "add --faces"),
    ]:
        with pytest.raises(StreamfaceError, match=message):
            streamface.enhance(clip, **options)
    assert (names(tmp_path), page.read_text()) == (["index.html"], "mine")


def test_the_closing_line_names_the_index_and_a_track_that_never_appeared(cli, tmp_path):
    run = cli(
        "enhance", short(tmp_path / "in.mp4"), "--faces", "found", "--track", 1, "--track", 7, cwd=tmp_path
    )
    assert run.returncode == 0
    assert run.stderr.startswith("Saved 1 track from 3 frames")
    assert run.stderr.endswith(f"Track 7 never appeared. See {Path('found/index.html')}\n")


@pytest.mark.parametrize("pix_fmt", ["gray16le", "yuv422p10le"])
def test_deep_footage_gives_a_clip_that_browsers_play(pix_fmt, tmp_path):
    clip = write(tmp_path / "in.mkv", footage.faces(2), "ffv1", pix_fmt)
    streamface.enhance(clip, faces=tmp_path / "found", face_clips=True)
    folder, [line] = listed(tmp_path / "found")["in.mkv"]
    shown = frames(folder / "track-1.mp4")[line["frame"]]
    assert shown.format.name == "yuv420p"
    assert rgb(shown)[40:].mean((0, 1)) == pytest.approx(halves(folder, line)[1][50:].mean((0, 1)), abs=6)
