"""Before and after, side by side."""

import av

from streamface.picture import Picture
from streamface.pipeline import Result


def side_by_side(result: Result) -> av.VideoFrame:
    """Put the plainly enlarged frame to the left of the restored one."""
    after = Picture.of(result.image)
    width, height = after.size
    before, both = result.untouched(), after.resized((2 * width, height))
    for plane, left, right in zip(both.planes, before.planes, after.planes, strict=True):
        plane[:, : left.shape[1]] = left
        plane[:, -right.shape[1] :] = right
    assert isinstance(both.image, av.VideoFrame)
    return both.image
