import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamface.errors import StreamfaceError
from streamface.geometry import Affine
from streamface.picture import Picture

KEPT = "yuv420p yuvj420p yuv422p yuv444p yuv411p yuva420p yuv420p10le nv12 nv21"
KEPT += " rgb24 bgr24 bgra 0rgb gbrp rgb48le"
CONVERTED = "yuyv422 rgb48be p010le gbrpf32le"
SAME = Affine.shift(0, 0)
colours = st.tuples(*[st.integers(30, 220)] * 3)


def flat(colour, name, size=(46, 34)):
    return av.VideoFrame.from_ndarray(np.full((size[1], size[0], 3), colour, np.uint8), "rgb24").reformat(
        format=name
    )


@given(st.sampled_from(f"{KEPT} {CONVERTED}".split()), colours)
def test_every_format_reads_as_its_colour(name, colour):
    assert np.allclose(255 * Picture.of(flat(colour, name)).rgb(SAME, (8, 8)), colour, atol=3)


@given(st.sampled_from(KEPT.split()), colours, colours, st.integers(24, 61), st.integers(24, 61))
def test_every_format_is_resized_and_painted_in_its_own_form(name, old, new, width, height):
    frame = flat(old, name)
    copy = Picture.of(frame).resized((width, height))
    before, after = (Picture.of(flat(colour, "rgb24")).yuv(SAME, (16, 16)) for colour in (old, new))
    copy.paint(Affine.shift(4, 4), after - before, 0, np.ones_like(after[0]))
    assert (copy.image.format.name, copy.size) == (name, (width, height))
    assert np.allclose(255 * copy.rgb(Affine.shift(11, 11), (2, 2)), new, atol=4)
    assert np.allclose(255 * Picture.of(frame).rgb(SAME, (46, 34)), old, atol=3)


def test_the_frames_own_matrix_is_used():
    frame = flat((200, 60, 40), "rgb24").reformat(format="yuv420p", dst_colorspace="ITU709")
    assert np.allclose(255 * Picture.of(frame).rgb(SAME, (4, 4)), (200, 60, 40), atol=3)


def test_a_frame_stored_bottom_up_is_read_upright(hello_frames):
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_buffer(hello_frames[0]), graph.add("vflip"), graph.add("buffersink")
    ).configure()
    graph.push(hello_frames[0])
    flipped, upright = Picture.of(graph.pull()), Picture.of(hello_frames[0])
    assert np.abs(flipped.channels[0][::-1].astype(int) - upright.channels[0]).max() <= 1


@pytest.mark.parametrize(
    "bad", [np.zeros((8, 8, 3), np.float32), np.zeros((8, 8, 2), np.uint8), np.zeros((0, 8), np.uint8), None]
)
def test_what_is_no_picture_is_refused(bad):
    with pytest.raises(StreamfaceError, match="a frame must be"):
        Picture.of(bad)
