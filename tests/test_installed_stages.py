import os
import subprocess
import sys

import footage
import numpy as np
import pytest
from hosts.packages import install_stage

from streamface import Pipeline, Stage, StreamfaceError
from streamface.settings import Settings
from streamface.stages.catalogue import stages_for

STAGE = '''
from dataclasses import replace
class Stage:
    """Paints faces.

    At length."""
    def apply(self, face, previous):
        {}
'''
PACKAGES = {
    "whiten": "return replace(face, pixels=face.pixels * 0 + [[[1]], [[0.5]], [[0.5]]]), None",
    "crash": "raise KeyError('lost')",
    "shrink": "return replace(face, pixels=face.pixels[:, 1:]), None",
    "poison": "return replace(face, pixels=face.pixels * float('nan')), None",
}
UNLOADABLE = {
    "needy": ("import not_installed", "No module named 'not_installed'"),
    "quitter": ("raise SystemExit('no\\nlicence')", "SystemExit: no licence"),
    "idle": ("class Stage: pass", "no apply method"),
}
POINTS = [(94, 73), (123, 73), (96, 104), (119, 104)]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    for name, line in PACKAGES.items():
        install_stage(folder, f"{name}_package", name, STAGE.format(line))
    for name, (code, _) in UNLOADABLE.items():
        install_stage(folder, f"{name}_package", name, code)
    for package in "one", "other":
        install_stage(folder, f"{package}_package", "twin", STAGE.format("return face, None"))
    return folder


@pytest.fixture(autouse=True)
def installed(site, monkeypatch):
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)


def test_stages_and_hosts_are_listed_and_a_broken_stage_is_named(cli):
    done = cli("plugins")
    assert (done.returncode, done.stderr) == (0, "")
    lines = dict(line.split(maxsplit=1) for line in done.stdout.splitlines() if line.startswith(" "))
    assert lines["whiten"] == "Paints faces. (whiten_package 1.0)"
    for name, (_, reason) in UNLOADABLE.items():
        assert f"{name}_package 1.0 failed to load" in lines[name]
        assert reason in lines[name]
    assert {"gstreamer", "aiortc", "vapoursynth", "ffmpeg"} < lines.keys()


def test_the_command_line_runs_a_stage_among_broken_ones(cli, tmp_path):
    source = footage.write(tmp_path / "in.mp4", footage.faces(8))
    assert cli("enhance", source, "-o", tmp_path / "out.mp4", "--scale=1", "--stage=whiten").returncode == 0
    picture = footage.rgb(footage.frames(tmp_path / "out.mp4")[-1])
    assert picture[75:100, 100:120].min() > 240
    assert footage.psnr(picture[:, :50], footage.faces(8)[-1][:, :50]) > 30


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        ("crash", "the stage crash failed: KeyError: 'lost'"),
        ("shrink", "the stage shrink failed: .* shape"),
        ("poison", "the stage poison failed: .* finite"),
        ("needy", "the stage needy of needy_package 1.0 failed to load"),
        ("twin", "one_package 1.0 and other_package 1.0"),
        ("whitten", "no stage is called 'whitten'. Installed: .*whiten"),
        (len, "a name or an object with an apply method"),
    ],
)
def test_a_stage_that_cannot_work_is_named(stage, message):
    with pytest.raises(StreamfaceError, match=message):
        Pipeline(stages=[stage], points=POINTS).process(footage.faces(1)[0], 0)


def test_stages_run_after_ours_in_order_and_get_their_own_state():
    seen = []

    class Watch:
        def apply(self, face, previous):
            seen.append((previous, "changed" in face.done, float(np.min(face.pixels[0]))))
            return face, (previous or 0) + 1

    pipeline = Pipeline(stages=["whiten", Watch()], points=POINTS)
    for number, picture in enumerate(footage.faces(3)):
        pipeline.process(picture, number / 25)
    assert seen == [(None, True, 1), (1, True, 1), (2, True, 1)]


@pytest.mark.parametrize("method", ["stream", "paper"])
def test_our_own_stages_use_the_same_protocol(method):
    stages = stages_for(Settings(method=method, deocclude="eyes"))
    assert stages
    assert all(isinstance(stage, Stage) for stage in stages)


def test_a_run_that_names_no_stage_reads_no_package_metadata():
    code = "import sys, streamface; streamface.Pipeline(); sys.exit('importlib.metadata' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
