"""What a caller of the library may get wrong."""

import numpy as np
import pytest

from streamface import Pipeline, StreamfaceError, enhance, live
from streamface.settings import Settings

WALL = np.zeros((32, 32, 3), np.uint8)


@pytest.mark.parametrize("time", [None, float("nan")])
def test_a_frame_without_a_time_is_refused(time):
    pipeline = Pipeline(scale=1)
    with pytest.raises(StreamfaceError, match="time in seconds"):
        pipeline.process(WALL, time)
    with pytest.raises(StreamfaceError, match="time in seconds"):
        list(pipeline.find_ahead([(WALL, time)]))


@pytest.mark.parametrize(
    "options", [{"max_faces": 1.5}, {"max_faces": "2"}, {"track": "1"}, {"track": [1, 0]}]
)
def test_counts_and_ids_are_whole_numbers(options):
    with pytest.raises(StreamfaceError, match="whole number"):
        Settings(**options)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("min_face", "x"),
        ("min_face", None),
        ("region", 5),
        ("region", "0,0,9,9"),
        ("region", ("0", "0", "9", "9")),
        ("points", 3),
        ("points", [1, 2, 3, 4]),
        ("deocclude", True),
        ("deocclude", WALL),
        ("reference", WALL),
        ("reference", [None]),
        ("models", 5),
    ],
)
def test_a_value_of_the_wrong_type_gets_one_line_that_names_it(name, value):
    with pytest.raises(StreamfaceError, match=rf"^{name.replace('_', '-')} must be .*$"):
        Pipeline(**{"deocclude": "auto", name: value})


@pytest.mark.parametrize(
    ("call", "options", "message"),
    [
        (enhance, {"source": WALL}, "a string or a path, not ndarray"),
        (enhance, {"output": 5}, "a string or a path, not int"),
        (enhance, {"report": True}, "a string or a path, not bool"),
        (enhance, {"jobs": "2"}, "jobs must be a whole number"),
        (enhance, {"crf": "20"}, "crf must be a number"),
        (enhance, {"codec": 264}, "no video encoder 264"),
        (enhance, {"output": "out/", "format": 4}, "format must be"),
        (live, {"source": None}, "a string or a path, not NoneType"),
        (live, {"outputs": 5}, "a string or a path, not int"),
        (live, {"size": "1280x720"}, "size and fps must be"),
        (live, {"fps": "30"}, "size and fps must be"),
        (live, {"port": "http"}, "no such port"),
    ],
)
def test_a_job_refuses_a_value_of_the_wrong_type(hello, tmp_path, monkeypatch, call, options, message):
    monkeypatch.chdir(tmp_path)
    usual = {"source": hello, "output": "out.mp4"} if call is enhance else {"source": hello}
    with pytest.raises(StreamfaceError, match=message):
        call(**usual | options)
    assert list(tmp_path.iterdir()) == []


def test_none_stands_for_an_empty_list():
    assert Settings(track=None, stages=None, reference=None) == Settings()


def test_false_turns_deocclusion_off():
    assert Settings(deocclude=False) == Settings()
