"""streamface as a WebRTC track."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import av

from streamface.errors import StreamfaceError
from streamface.face import Face
from streamface.pipeline import Pipeline, Result
from streamface.settings import Settings
from streamface_plugins.hosts import INSTALL_AIORTC

try:
    from aiortc.mediastreams import MediaStreamError, MediaStreamTrack
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"aiortc is missing: {INSTALL_AIORTC}", name=error.name) from error


class EnhancedTrack(MediaStreamTrack):
    """A video track with its faces restored. It takes `Pipeline`'s options, and `scale` defaults to 1.

    The work runs in a thread of its own. aiortc queues frames without bound, so the source is read
    all the time and only its newest frame is kept: a slow machine loses frames, and gains no delay.
    """

    kind = "video"

    def __init__(self, source: MediaStreamTrack, /, *, scale: float | str = 1, **options: Any) -> None:
        if source.kind != "video":
            raise StreamfaceError(f"EnhancedTrack needs a video track, and this one is {source.kind}")
        Settings(scale=scale, **options)  # a bad option is refused here, not in the sender's task
        super().__init__()
        self.faces: tuple[Face, ...] = ()  # of the frame that was last returned
        self.dropped = 0
        self._source = source
        self._worker = ThreadPoolExecutor(1, "streamface")
        self._pipeline = self._worker.submit(Pipeline, scale=scale, **options)
        self._reader: asyncio.Task[None] | None = None
        self._newest: av.VideoFrame | None = None
        self._news = asyncio.Event()

    async def recv(self) -> av.VideoFrame:
        """Return the newest frame, restored, with the timestamp that it came with."""
        try:
            frame = await self._take_newest()
            result = await asyncio.get_running_loop().run_in_executor(self._worker, self._restore, frame)
        except Exception:
            self.stop()
            raise
        self.faces = result.faces
        assert isinstance(result.image, av.VideoFrame)
        return result.image

    def stop(self) -> None:
        """End this track and its source."""
        super().stop()
        if self._reader:
            self._reader.cancel()
        self._news.set()
        self._worker.shutdown(wait=False)
        self._source.stop()

    async def _take_newest(self) -> av.VideoFrame:
        while self.readyState == "live":
            self._reader = self._reader or asyncio.create_task(self._read())
            if not self._pipeline.done():  # whatever arrives while the models load grows stale
                await asyncio.shield(asyncio.wrap_future(self._pipeline))
            elif self._newest is not None:
                frame, self._newest = self._newest, None
                return frame
            elif self._reader.done():
                self._reader.result()  # raises what broke the source, if anything did
                break
            else:
                self._news.clear()
                await self._news.wait()
        raise MediaStreamError

    async def _read(self) -> None:
        try:
            while True:
                frame = await self._source.recv()
                if not isinstance(frame, av.VideoFrame):
                    raise StreamfaceError("EnhancedTrack needs decoded frames, and this track gives packets")
                self.dropped += self._newest is not None
                self._newest = frame
                self._news.set()
                await asyncio.sleep(0)  # a source that never waits must not hold the loop
        except MediaStreamError:
            pass
        finally:
            self._news.set()

    def _restore(self, frame: av.VideoFrame) -> Result:
        return self._pipeline.result().process(frame, time.monotonic() if frame.time is None else frame.time)
