"""The preview's web server. It shows someone's camera, so only the holder of its URL gets in."""

import asyncio
import os
import re
import secrets
import socket
from contextlib import suppress
from dataclasses import asdict
from importlib.resources import files
from threading import Thread

import av
import cv2
from aiohttp import WSMsgType, web
from aiohttp.typedefs import Handler
from av.video.reformatter import VideoReformatter

from streamface.errors import StreamfaceError
from streamface.jobs.live.controls import Controls
from streamface.jobs.live.events import Listener, PreviewReady, Status
from streamface.picture import Picture
from streamface.pipeline import Pipeline, Result

_HOST = "127.0.0.1"
_TOKEN = re.compile(r"[\w-]{20,}", re.ASCII)
_PAGES = {
    "": ("index.html", "text/html"),
    "view": ("view.html", "text/html"),
    "page.css": ("page.css", "text/css"),
    "page.js": ("page.js", "text/javascript"),
    "stream.js": ("stream.js", "text/javascript"),
    "view.js": ("view.js", "text/javascript"),
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_QUALITY = [cv2.IMWRITE_JPEG_QUALITY, 90]
_LONGEST_MESSAGE = 1024
_CLOSING_SECONDS = 0.2


class Preview:
    """A page asks for each picture when it has drawn the last, so a slow one builds up no delay."""

    def __init__(
        self, pipeline: Pipeline, name: str, port: int, token: str | None, listener: Listener
    ) -> None:
        if token is not None and not _TOKEN.fullmatch(token):
            raise StreamfaceError("the preview's token must be at least 20 random letters, digits, - or _")
        try:
            self._socket = socket.create_server((_HOST, port))
        except (OSError, OverflowError, TypeError) as error:
            cause = os.strerror(error.errno or 0) if isinstance(error, OSError) else "no such port"
            raise StreamfaceError(
                f"cannot serve the preview on port {port} ({cause}): choose another"
            ) from None
        self._port, self._token = self._socket.getsockname()[1], token or secrets.token_urlsafe(24)
        self._controls, self._name, self._listener = Controls(pipeline), name, listener
        self._loop = asyncio.new_event_loop()
        self._thread = Thread(target=self._run, name="streamface preview", daemon=True)
        self._changed, self._closed = asyncio.Event(), asyncio.Event()
        self._result: Result | None = None
        self.status = Status()

    def serve(self) -> None:
        self._thread.start()
        self._listener(PreviewReady(f"http://{_HOST}:{self._port}/{self._token}/"))

    def show(self, result: Result) -> None:
        self._result = result
        self._loop.call_soon_threadsafe(self._changed.set)

    def close(self) -> None:
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._closed.set)
            self._thread.join(3 * _CLOSING_SECONDS)
        else:
            self._loop.close()
        self._socket.close()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        app = web.Application(middlewares=[self._guard])
        app.router.add_get("/{token}/stream", self._stream)
        app.router.add_get("/{token}/{page:.*}", self._page)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=_CLOSING_SECONDS / 2)
        await runner.setup()
        await web.SockSite(runner, self._socket).start()
        await self._closed.wait()
        await runner.cleanup()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Host stops a site that points its own name at us, and Origin one that has learned the URL."""
        host, token = request.headers.get("Host"), request.match_info.get("token", "")
        if not (
            host in (f"{_HOST}:{self._port}", f"localhost:{self._port}")
            and request.headers.get("Origin") in (None, f"http://{host}")
            and secrets.compare_digest(ascii(token), ascii(self._token))
        ):
            raise web.HTTPForbidden(text="Open the whole address that streamface printed.")
        return await handler(request)

    async def _page(self, request: web.Request) -> web.Response:
        if request.match_info["page"] not in _PAGES:
            raise web.HTTPNotFound
        name, kind = _PAGES[request.match_info["page"]]
        body = (files(__package__) / "page" / name).read_bytes()
        return web.Response(body=body, content_type=kind, charset="utf-8", headers=_HEADERS)

    async def _stream(self, request: web.Request) -> web.WebSocketResponse:
        page = web.WebSocketResponse(max_msg_size=_LONGEST_MESSAGE, compress=False)
        await page.prepare(request)
        reformatter, shown = VideoReformatter(), None
        with suppress(ConnectionError):
            async for message in page:
                if message.type != WSMsgType.TEXT:
                    break
                try:
                    wish = dict(message.json())
                    if wish.keys() - {"before"}:
                        await asyncio.to_thread(self._controls.apply, wish)
                except (StreamfaceError, TypeError, ValueError) as error:
                    await page.send_json({"error": str(error)})
                    continue
                while (result := self._result) is None or result is shown:
                    self._changed.clear()
                    await self._changed.wait()
                shown = result
                jpegs = await asyncio.to_thread(_jpegs, reformatter, result, bool(wish.get("before")))
                state = {"source": self._name, "sizes": [len(jpeg) for jpeg in jpegs]}
                await page.send_json(state | asdict(self.status) | self._controls.state)
                await page.send_bytes(b"".join(jpegs))
        return page


def _jpegs(reformatter: VideoReformatter, result: Result, with_before: bool) -> list[bytes]:
    jpegs = []
    for image in (result.image, result.untouched().image) if with_before else (result.image,):
        assert isinstance(image, av.VideoFrame)
        pixels = Picture.of(reformatter.reformat(image, format="bgr24", threads=1)).planes[0]
        jpegs.append(cv2.imencode(".jpg", pixels, _QUALITY)[1].tobytes())
    return jpegs
