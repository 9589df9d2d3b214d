"""The papers' models and the de-occluder's can be trained on a few photographs, and then run."""

from pathlib import Path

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
from streamface.training.portraits import load_portraits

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
