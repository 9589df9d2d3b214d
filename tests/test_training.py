import shutil

import cv2
import numpy as np
import pytest
from conftest import ROOT

import streamface
from streamface import weights
from streamface.network.graph import Graph
from streamface.network.patch_map import PatchMap
from streamface.training.lessons import Shot, lesson
from streamface.training.portraits import load_portraits

torch = pytest.importorskip("torch")
torch.set_num_threads(1)  # as the command line does; on a busy machine its pool only spins
SMALL = "hallucinator-small"


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faces")
    for photo in ROOT.glob("tests/data/*.jpg"):
        shutil.copy(photo, folder)
    cv2.imwrite(folder / "wall.png", np.full((200, 200), 128, np.uint8))
    (folder / "cut.jpg").write_bytes(b"\xff\xd8")
    (folder / "notes.txt").write_text("not a picture")
    return folder


def test_the_command_makes_every_model_and_says_what_it_skipped(cli, faces, tmp_path, astronaut):
    done = cli("train", faces, "-o", tmp_path, "--steps", 3)
    assert done.returncode == 0, done.stderr
    for line in (
        "wall.png: no face found",
        "cut.jpg: cannot be read",
        "notes.txt: not a photograph",
        "on 2 faces",
    ):
        assert line in done.stderr
    shipped = {path.name for path in ROOT.glob("models/streamface_models/*.npz")}
    assert {path.name for path in tmp_path.iterdir()} == shipped
    for method in "stream", "paper":
        pipeline = streamface.Pipeline(models=tmp_path, method=method, deocclude="eyes", scale=1)
        assert len(pipeline.process(astronaut, 0).faces) == 1
    assert "--overwrite" in cli("train", faces, "-o", tmp_path).stderr


def test_a_seed_repeats_a_run_that_starts_from_the_shipped_models(faces, tmp_path):
    kernels = []
    for run, seed in enumerate((1, 1, 2)):
        streamface.train(faces, tmp_path / str(run), start="shipped", steps=2, seed=seed)
        kernels.append(weights.load(tmp_path / str(run), SMALL)["add.weight"])
    assert np.array_equal(kernels[0], kernels[1])
    assert not np.array_equal(kernels[0], kernels[2])
    assert np.allclose(kernels[0], weights.load(None, SMALL)["add.weight"], atol=0.01)


def test_an_interrupted_run_goes_on_from_its_checkpoint(faces, tmp_path):
    seen = []

    def watch(event):
        seen.append(getattr(event, "task", None))
        if seen.count("hallucinator-large") == 1 and seen[-1] == "hallucinator-large":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        streamface.train(faces, tmp_path, start="shipped", steps=2, watch=watch)
    assert not any(tmp_path.glob("*.npz"))
    streamface.train(faces, tmp_path, start="shipped", steps=2, watch=watch)
    assert seen.count(SMALL) == 2
    assert all(path.suffix == ".npz" for path in tmp_path.iterdir())


def test_a_folder_without_faces_is_refused(tmp_path):
    with pytest.raises(streamface.StreamfaceError, match="at least 2 faces"):
        streamface.train(tmp_path, tmp_path / "models")


def test_litert_and_pytorch_run_the_same_network():
    from streamface.training.torch_ops import TorchOps

    arrays, random = weights.load(None, SMALL), np.random.default_rng(0)
    shapes = [(1, 104, 88, 1)] * 3 + [(1, 52, 44, 2)] * 2 + [(1, 26, 22, 10)]
    inputs = [random.normal(0, 0.03, shape).astype(np.float32) for shape in shapes]
    network = PatchMap.read(arrays)
    learned = network(TorchOps(0, arrays), *map(torch.from_numpy, inputs))
    for ours, theirs in zip(Graph(network, arrays, shapes)(*inputs), learned, strict=True):
        assert np.allclose(ours, theirs.detach(), atol=1e-4)


def test_a_lessons_truth_lies_exactly_over_its_face(faces):
    [portrait] = load_portraits([faces / "astronaut.jpg"])
    for example in lesson(portrait, Shot(16, 2), 3, np.random.default_rng(0), is_clean=True):
        shift, _ = cv2.phaseCorrelate(example.face.pixels[0].copy(), example.truth[0].copy(), example.weight)
        assert np.hypot(*shift) < 0.25
