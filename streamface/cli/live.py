"""`streamface live`."""

import html
import os
import re
import signal
import sys
from contextlib import ExitStack
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING, Annotated, Any

import typer

from streamface.cli import say
from streamface.cli.options import ENCODING, option, with_options
from streamface.cli.telling import never_seen
from streamface.errors import StreamfaceError

if TYPE_CHECKING:
    from streamface.jobs.live.events import Notice, PreviewReady, Status

_LIVE = "Sources and outputs"
_OWN = {
    "preview": option(bool, "--preview", " ", "Show a page in the browser. The default, with no output."),
    "virtual_camera": option(bool, "--virtual-camera", " ", "Appear as a camera to Zoom, Meet and OBS."),
    "list_cameras": option(bool, "--list-cameras", " ", "Print each camera's number and name."),
    "crf": option(float, "--crf", "N", "As in ffmpeg: lower is better. Default: 23.", ENCODING),
    "size": option(str, "--size", "WxH", "The camera mode to come nearest to. Default: 1280x720.", _LIVE),
    "fps": option(float, "--fps", "N", "The camera's frame rate. Default: 30.", _LIVE),
    "wait": option(bool, "--wait", " ", "Wait for a source that is not there at the start.", _LIVE),
    "segment": option(str, "--segment", "TIME", "Cut recordings by the clock, as in 600 or 10:00.", _LIVE),
    "port": option(int, "--port", "N", "The preview's port on 127.0.0.1. Default: any free one.", _LIVE),
    "virtual_device": option(str, "--virtual-device", "NAME", "Which virtual camera to use.", _LIVE),
    "no_shed": option(bool, "--no-shed", " ", "Under overload, drop frames and keep all face work.", _LIVE),
}
_CLEAR_LINE = "\r" + " " * 70 + "\r"


@with_options(_OWN)
def live(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SOURCE", help="A camera's number or name, a URL, env:NAME, a file, or - for Y4M."
        ),
    ] = None,
    outputs: Annotated[
        list[str] | None,
        typer.Option(
            "-o", "--output", metavar="OUT", help="A file, a URL, env:NAME, or - for Y4M. May repeat."
        ),
    ] = None,
    **options: Any,
) -> None:
    """Restore the faces in a webcam, a network camera or a pipe, as it runs."""
    if options.pop("list_cameras", False):
        _list_cameras()
        return
    if not sources or len(sources) > 1:  # Typer would print the extra word, which may hold a key
        raise StreamfaceError("name one source, as in `streamface live 0`, and put -o before each output")
    if "size" in options:
        options["size"] = _size(options["size"])
    if "virtual_device" in options:
        options["virtual_camera"] = options.pop("virtual_device")
    options["shed"] = not options.pop("no_shed", False)
    options["token"] = os.environ.get("STREAMFACE_PREVIEW_TOKEN") or None
    stop = Event()
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: stop.set())
    from streamface.jobs.live import live as run

    with ExitStack() as stack:
        screen = _Screen(stack, may_browse="-" not in (outputs or ()))
        stack.callback(screen.clear)
        status = run(sources[0], outputs or (), listener=screen.show, stop=stop, **options)
    totals = f"Frames: {status.frames}, dropped: {status.dropped}, reconnects: {status.reconnects}"
    say(f"Ended. {totals}.{never_seen(status.missing_tracks)}")
    if status.failures:
        raise typer.Exit(1)


class _Screen:
    """Lines on standard error and, for someone who is watching, the figures and a browser."""

    def __init__(self, stack: ExitStack, *, may_browse: bool) -> None:
        self._stack, self._is_watched = stack, sys.stderr.isatty()
        has_desktop = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
        self._may_browse = may_browse and self._is_watched and has_desktop

    def show(self, event: "Notice | PreviewReady | Status") -> None:
        from streamface.jobs.live.events import Notice, PreviewReady

        self.clear()
        if isinstance(event, Notice):
            say(event.text)
        elif isinstance(event, PreviewReady):
            say(f"Preview: {event.url}")
            if self._may_browse:
                self._browse(event.url)
        elif self._is_watched:
            figures = (
                f"{event.fps:.0f} fps, {event.delay_ms:.0f} ms, {event.dropped} dropped, faces: {event.faces}"
            )
            print(f"{figures}. Ctrl-C ends it.", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._is_watched:
            print(_CLEAR_LINE, end="", file=sys.stderr)

    def _browse(self, url: str) -> None:
        """Go by way of a private file, since any user can read a browser's command line."""
        import tempfile
        import webbrowser

        page = Path(self._stack.enter_context(tempfile.TemporaryDirectory()), "preview.html")
        page.write_text(f'<meta http-equiv="refresh" content="0; url={html.escape(url)}">')
        Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()


def _list_cameras() -> None:
    from streamface.video.live.cameras import check_allowed, list_cameras

    if not (cameras := list_cameras()):
        check_allowed()
        say("No camera was found.")
    for number, camera in enumerate(cameras):
        print(f"-  {camera.name} (virtual)" if camera.is_virtual else f"{number}  {camera.name}")


def _size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\s*(\d+)\s*[xX×]\s*(\d+)\s*", text)):
        raise StreamfaceError(f"size must be a width and a height, as in 1280x720, not {text!r}")
    return int(match[1]), int(match[2])
