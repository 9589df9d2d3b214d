"""The papers' models and the de-occluder's can be trained on a few photographs, and then run."""

import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from streamface.alignment import normalize
from streamface.face import Layout, Sighting
from streamface.stages.deocclusion.segmenter import INPUT, Segmenter
from streamface.stages.deocclusion.stage import Deoccluder
from streamface.stages.paper_deoccluder import PaperDeoccluder
from streamface.stages.paper_hallucinator import PaperHallucinator
from streamface.training.bare import label
from streamface.training.covered import Examples
from streamface.training.deoccluder import train_deoccluders
from streamface.training.paper import train_paper_hallucinator
from streamface.training.portraits import load_portraits, photographs

DATA = Path(__file__).parent / "data"


@pytest.fixture(scope="module")
def portraits():
    return load_portraits([DATA / "astronaut.jpg", DATA / "hopper.jpg"])


def test_the_shipped_segmenter_labels_glasses(portraits):
    bare, bespectacled = (label(portrait, Segmenter.load(None)) for portrait in portraits)
    assert bare.is_bare
    assert bespectacled.glasses and not bespectacled.covered


def test_examples_are_seeded_and_hold_both_classes(portraits):
    supplies = [Examples([(portraits[0], None)], seed=3) for _ in range(2)]
    first, second = ([supply.draw() for _ in range(40)] for supply in supplies)
    inputs, labels, _ = map(np.stack, zip(*first, strict=True))
    assert np.array_equal(inputs, [example[0] for example in second])
    assert inputs.shape[1:] == INPUT and np.isfinite(inputs).all()
    assert 0.3 < labels[..., 0].any(axis=(1, 2)).mean() < 0.9
    assert labels[..., 1].any()


def test_a_mask_beside_a_photograph_marks_its_occluder(tmp_path, portraits):
    shutil.copy(DATA / "astronaut.jpg", tmp_path)
    mask = np.zeros((512, 512), np.uint8)
    mask[130:170, 200:250] = 255
    cv2.imwrite(tmp_path / "astronaut.jpg.mask.png", mask)
    [marked] = load_portraits(photographs([tmp_path]), pytest.fail)
    found = label(marked, Segmenter.load(None))
    assert found.covered
    supply = Examples([(marked, found)], seed=0)
    mouths, brows = (np.mean([supply.draw()[1][row, 44, 0] for _ in range(30)]) for row in (68, 20))
    assert mouths > 0.95 > 0.3 > brows

    cv2.imwrite(tmp_path / "astronaut.jpg.mask.png", mask[1:])
    reasons = []
    assert not load_portraits(photographs([tmp_path]), lambda path, reason: reasons.append(reason))
    assert reasons == ["its mask astronaut.jpg.mask.png is of another size"]


def test_marking_finds_an_occluder_and_keeps_the_masks_that_are_there(tmp_path, astronaut):
    pytest.importorskip("transformers")
    head = astronaut[:256, 100:356, ::-1].copy()
    for number in range(40):
        cv2.imwrite(tmp_path / f"{number}.png", head)
    for centre in (103, 101), (148, 104):
        cv2.ellipse(head, (centre, (40, 32), 0), (30, 25, 25), -1)
    cv2.imwrite(tmp_path / "covered.png", head)
    cv2.imwrite(tmp_path / "0.png.mask.png", np.full((256, 256), 7, np.uint8))
    marking = [sys.executable, "-m", "streamface.training.marking", tmp_path, "--model=facebook/dinov2-small"]
    subprocess.run(marking, check=True)
    own, bare, covered = (cv2.imread(tmp_path / f"{name}.png.mask.png", 0) for name in (0, 1, "covered"))
    assert (own == 7).all()
    assert not (bare[80:175, 85:165] == 255).any()
    assert covered[101, 103] == covered[104, 148] == 255 and not covered[140:160, 105:145].any()


@pytest.mark.parametrize("count", [1, 2])
def test_models_from_a_few_photographs_run(portraits, tmp_path, count):
    pytest.importorskip("torch").set_num_threads(1)
    from streamface.training.segmenter import train_segmenter

    steps = []
    train_segmenter(portraits[:count], tmp_path, steps=3, progress=lambda step, loss: steps.append(step))
    train_deoccluders(portraits[:count], tmp_path)
    train_paper_hallucinator(portraits[:count], tmp_path)
    assert steps == [1, 2, 3]
    assert {path.suffix for path in tmp_path.iterdir()} == {".npz"}
    face = normalize(portraits[0].picture, Sighting(1, portraits[0].landmarks), Layout.paper(), scale=2)
    for stage in Deoccluder(tmp_path, "eyes"), PaperDeoccluder.load(tmp_path, "eyes"):
        assert np.abs(stage.apply(face, None)[0].pixels - face.pixels).mean() < 0.01
    assert all(np.isfinite(model.basis_high).all() for model in PaperHallucinator.load(tmp_path).models)
