import asyncio
import itertools
import threading

import footage
import pytest
from hosts.drivers import clip, fed_track

from streamface import StreamfaceError

pytestmark = pytest.mark.host("aiortc")


@pytest.fixture
def enhanced():
    from streamface_plugins.aiortc import EnhancedTrack

    return EnhancedTrack


@pytest.fixture
def ended():
    from aiortc.mediastreams import MediaStreamError

    return MediaStreamError


def run(coroutine):
    asyncio.run(asyncio.wait_for(coroutine, 300))


def test_the_loop_goes_on_during_the_work_and_only_the_newest_frame_is_kept(enhanced):
    busy, release = threading.Event(), threading.Event()

    class Slow:
        def apply(self, face, previous):
            busy.set()
            assert release.wait(60)  # which only the event loop can set
            return face, None

    async def scenario():
        source, frames = fed_track(), clip(6)
        track = enhanced(source, stages=[Slow()], points=[(94, 73), (123, 73), (96, 104), (119, 104)])
        source.queue.put_nowait(frames[0])
        first = asyncio.create_task(track.recv())
        assert await asyncio.to_thread(busy.wait, 60)
        for frame in frames[1:]:
            source.queue.put_nowait(frame)
        while not source.queue.empty():
            await asyncio.sleep(0)
        release.set()
        assert [(await first).time, (await track.recv()).time] == [frames[0].time, frames[5].time]
        assert (track.dropped, len(track.faces)) == (4, 1)
        track.stop()

    run(scenario())


@pytest.mark.parametrize("is_fault", [False, True])
def test_the_last_frame_comes_out_before_the_sources_end(enhanced, ended, is_fault):
    async def scenario():
        source, end = fed_track(), OSError("unplugged") if is_fault else ended()
        track = enhanced(source)
        source.queue.put_nowait(clip(1)[0])
        source.queue.put_nowait(end)
        assert (await track.recv()).width == 248
        with pytest.raises(type(end)):
            await track.recv()
        assert track.readyState == "ended"

    run(scenario())


def test_stopping_wakes_the_receiver_and_ends_the_source(enhanced, ended):
    async def scenario():
        source = fed_track()
        track = enhanced(source)
        source.queue.put_nowait(clip(1)[0])
        await track.recv()
        waiting = asyncio.create_task(track.recv())
        await asyncio.sleep(0)
        track.stop()
        with pytest.raises(ended):
            await waiting
        assert source.readyState == "ended"

    run(scenario())


def test_the_size_may_change_midway(enhanced):
    async def scenario():
        source = fed_track()
        track = enhanced(source)
        for frame in clip(3) + clip(12, size=(186, 138))[3:]:
            source.queue.put_nowait(frame)
            assert (await track.recv()).width == frame.width
        [face] = track.faces
        assert face.landmarks.points[0] == pytest.approx([0.75 * at for at in footage.EYE], abs=3)
        track.stop()

    run(scenario())


def test_sound_is_refused(enhanced):
    from aiortc import AudioStreamTrack

    with pytest.raises(StreamfaceError, match="needs a video track"):
        enhanced(AudioStreamTrack())


def test_two_real_peers_on_loopback(enhanced, monkeypatch):
    from aiortc import RTCConfiguration, RTCPeerConnection, VideoStreamTrack

    monkeypatch.setattr("aioice.ice.get_host_addresses", lambda **_: ["127.0.0.1"])

    class Camera(VideoStreamTrack):
        frames = itertools.cycle(clip(8))

        async def recv(self):
            frame = next(self.frames)
            frame.pts, frame.time_base = await self.next_timestamp()
            return frame

    async def scenario():
        caller, server = (RTCPeerConnection(RTCConfiguration(iceServers=[])) for _ in range(2))
        returned, restoring = [], []
        caller.on("track", returned.append)
        caller.addTrack(Camera())

        @server.on("track")
        def restore(track):
            restoring.append(enhanced(track, scale=2))
            server.addTrack(restoring[0])

        try:
            await caller.setLocalDescription(await caller.createOffer())
            await server.setRemoteDescription(caller.localDescription)
            await server.setLocalDescription(await server.createAnswer())
            await caller.setRemoteDescription(server.localDescription)
            frames = [await returned[0].recv() for _ in range(8)]
            assert len(restoring[0].faces) == 1
        finally:
            await asyncio.gather(caller.close(), server.close())
        assert {(frame.width, frame.height) for frame in frames} == {(496, 368)}
        assert all(one.pts < other.pts for one, other in itertools.pairwise(frames))
        assert footage.psnr(footage.rgb(frames[-1], footage.SIZE), footage.faces()[0]) > 25

    run(scenario())
