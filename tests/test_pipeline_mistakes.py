"""What a caller of `Pipeline` may get wrong."""

import numpy as np
import pytest

from streamface import Pipeline, StreamfaceError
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


def test_none_stands_for_an_empty_list():
    assert Settings(track=None, stages=None, reference=None) == Settings()
