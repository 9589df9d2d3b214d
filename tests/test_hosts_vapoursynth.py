import pytest
from hosts.drivers import assert_same, clip, library, vapoursynth_clip, vapoursynth_planes
from hypothesis import example, given, settings
from hypothesis import strategies as st

from streamface import StreamfaceError

pytestmark = pytest.mark.host("vapoursynth")
COUNT, BLOCK, WARM_UP = 10, 4, 2


@pytest.fixture(scope="module")
def vs():
    import vapoursynth

    return vapoursynth


@pytest.fixture(scope="module")
def enhance():
    from streamface_plugins.vapoursynth import enhance

    return enhance


@pytest.fixture(scope="module")
def expected():
    """Each block from a fresh pipeline, warmed on the frames before it."""
    frames, made = clip(COUNT), []
    for start in range(0, COUNT, BLOCK):
        first = max(start - WARM_UP, 0)
        made += library(frames[first : start + BLOCK], scale=1)[start - first :]
    return made


@settings(max_examples=4)
@given(order=st.permutations(range(COUNT)), threads=st.sampled_from([1, 4]))
@example(order=list(range(COUNT))[::-1], threads=1)
def test_a_frame_is_the_same_in_any_order_of_requests(vs, enhance, expected, order, threads):
    vs.core.num_threads = threads
    restored = enhance(vapoursynth_clip(clip(COUNT)), scale=1, block=BLOCK, warm_up=WARM_UP)
    requests = {number: restored.get_frame_async(number) for number in order}
    assert_same([vapoursynth_planes(requests[n].result(300)) for n in range(COUNT)], expected)


def test_a_frame_that_was_forgotten_is_made_again(vs, enhance):
    vs.core.num_threads = 1
    restored = enhance(vapoursynth_clip(clip(14)), scale=1)
    restored.get_frame(13)
    assert_same([vapoursynth_planes(restored.get_frame(2))], library(clip(3), scale=1)[2:])


def test_frames_asked_in_order_are_made_once(enhance):
    times = []

    class Counter:
        def apply(self, face, previous):
            times.append(face.time)
            return face, None

    list(enhance(vapoursynth_clip(clip(COUNT)), scale=1, stages=[Counter()]).frames(prefetch=4))
    assert times
    assert times == sorted(set(times))


def test_properties_are_obeyed_and_kept_and_faces_are_added(vs, enhance):
    frames = clip()
    source = vapoursynth_clip(frames).std.SetFrameProps(_Matrix=1, _Range=vs.RANGE_FULL, Mine=7)
    restored = enhance(source, scale=2)
    assert (restored.fps, restored.num_frames, restored.width) == (source.fps, 5, 496)
    for frame in frames:
        frame.colorspace, frame.color_range = 1, 2
    assert_same(list(map(vapoursynth_planes, restored.frames())), library(frames, scale=2))
    props = restored.get_frame(4).props
    assert (props["Mine"], props["StreamfaceFaces"], len(props["StreamfacePoints"])) == (7, 1, 8)


def test_the_size_suits_the_subsampling(vs, enhance):
    restored = enhance(vs.core.std.BlankClip(width=34, height=34, format=vs.YUV420P8), scale=1.5)
    assert (restored.width, restored.get_frame(0).height) == (50, 50)


def test_what_cannot_work_is_refused(vs, enhance):
    blank = vs.core.std.BlankClip(width=32, height=32)
    with pytest.raises(StreamfaceError, match="cannot work in RGBS"):
        enhance(blank.std.BlankClip(format=vs.RGBS))
    with pytest.raises(StreamfaceError, match="one format and size"):
        enhance(blank.std.BlankClip(varsize=True))
    with pytest.raises(StreamfaceError, match="block must be at least 1"):
        enhance(blank, block=0)
    with pytest.raises(StreamfaceError, match="track numbers begin again"):
        enhance(blank, track=1)
    with pytest.raises(vs.Error, match="deinterlace it first"):
        enhance(blank.std.SetFieldBased(2)).get_frame(0)
