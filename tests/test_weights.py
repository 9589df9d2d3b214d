import numpy as np
import pytest

from streamface import weights
from streamface.errors import StreamfaceError


def test_a_model_comes_back_as_it_was_saved(tmp_path):
    weights.save(tmp_path, "model", {"half": np.float16([0.5, 2]), "count": np.array([3])})
    model = weights.load(tmp_path, "model")
    assert (model["half"].dtype, model["half"].tolist(), model["count"].tolist()) == (
        np.float32,
        [0.5, 2],
        [3],
    )
    with pytest.raises(StreamfaceError, match="lacks 'other'"):
        model["other"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.unlink(), "cannot read"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:300]), "damaged"),
        (
            lambda path: path.write_bytes(path.read_bytes()[:300] + bytes(40) + path.read_bytes()[340:]),
            "damaged",
        ),
        (lambda path: np.savez(path, format=1, x=np.array([print], object)), "damaged"),
        (lambda path: np.savez(path, format=1, x=np.array([np.nan])), "not finite"),
        (lambda path: np.savez(path, format=1, x=np.array(["text"])), "damaged"),
        (lambda path: np.savez(path, format=weights.FORMAT + 1), "upgrade streamface"),
    ],
)
def test_a_bad_model_is_refused_by_name(tmp_path, spoil, cause):
    weights.save(tmp_path, "model", {"x": np.random.default_rng(0).random(200)})
    spoil(tmp_path / "model.npz")
    with pytest.raises(StreamfaceError, match=cause) as refusal:
        weights.load(tmp_path, "model")
    assert "model.npz" in str(refusal.value)
