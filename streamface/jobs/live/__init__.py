"""`streamface live`, as one call."""

import logging
from collections.abc import Iterable
from contextlib import ExitStack, closing
from os import PathLike
from pathlib import Path
from threading import Event
from typing import Any

from streamface.errors import StreamfaceError
from streamface.geometry import Size
from streamface.jobs.live.events import Listener, Notice, PreviewReady, Status
from streamface.jobs.live.outputs import Output, Outputs
from streamface.jobs.live.run import Report, Run
from streamface.jobs.names import names_explained, path_of, real, text_of
from streamface.jobs.report import header
from streamface.jobs.targets import check_file
from streamface.jobs.task import seconds
from streamface.pipeline import Pipeline
from streamface.settings import are_numbers, listed
from streamface.video.encoder import Encoding
from streamface.video.live.feed import Feed
from streamface.video.live.modes import Mode
from streamface.video.live.origin import origin_of
from streamface.video.reading import PIPE


@names_explained()
def live(
    source: str | int | PathLike[str],
    outputs: Output | Iterable[Output] = (),
    *,
    preview: bool | None = None,
    port: int = 0,
    token: str | None = None,
    virtual_camera: bool | str = False,
    segment: float | str | None = None,
    report: str | PathLike[str] | None = None,
    overwrite: bool = False,
    codec: str | None = None,
    preset: str | None = None,
    crf: float | None = None,
    size: Size | None = None,
    fps: float | None = None,
    wait: bool = False,
    shed: bool = True,
    listener: Listener | None = None,
    stop: Event | None = None,
    **settings: Any,
) -> Status:
    """Restore the faces in a camera, a URL, a file at its own pace, or `-`, until it ends or `stop` is set.

    An output is a file, a URL, `-`, or a function that takes each `av.VideoFrame` and leaves it as it is.
    With none, and no report, there is a preview. `listener` is called from several threads; without one,
    notices are logged. docs/live.md has the other options, and the rest are those of `Settings`.
    """
    word = str(source) if isinstance(source, int) else text_of(source)
    if not word:
        raise StreamfaceError("the source's name is empty")
    named = listed(outputs)
    if not (named or virtual_camera or report or preview):
        if preview is False:
            raise StreamfaceError("name an output")
        preview = True
    if port and not preview:
        raise StreamfaceError("port is the preview's: add --preview")
    if settings.get("points") is not None:
        raise StreamfaceError("points are for a still: use `streamface enhance`")
    origin = origin_of(word, _mode(size, fps))
    if origin.is_virtual and virtual_camera:
        raise StreamfaceError(f"{origin.name} is the virtual camera: choose a real one from --list-cameras")
    path = Path(word) if origin.kind == "file" else PIPE
    length = None if segment is None else seconds("segment", segment)
    encoding = Encoding(codec, preset, crf)
    targets = Outputs(
        named, path, encoding, virtual_camera=virtual_camera, segment=length, overwrite=overwrite
    )
    pipeline, logged = Pipeline(**{"scale": 1, **settings}), None
    if report is not None:
        report = path_of(report, "a report needs one")
        if report == PIPE or real(report) in map(real, targets.files):
            raise StreamfaceError("the report needs a file of its own")
        check_file(report, path, overwrite=overwrite)
        options = {"codec": codec, "preset": preset, "crf": crf, "segment": length, "shed": shed}
        name = path.name if origin.kind == "file" else origin.name
        logged = Report(report, header(name, None, pipeline.settings, options), overwrite)
    with ExitStack() as stack:
        page, listener = None, listener or _log
        if preview:
            from streamface.jobs.live.preview import Preview  # the web server is slow to import

            page = stack.enter_context(closing(Preview(pipeline, origin.name, port, token, listener)))
        run = Run(pipeline, targets, page, logged, listener, stop or Event(), shed)
        return run.play(Feed(origin, run.tell, wait=wait))


def _mode(size: Size | None, fps: float | None) -> Mode | None:
    mode = Mode(Mode.size if size is None else size, Mode.rate if fps is None else fps)
    if not (are_numbers(mode.size, 2) and are_numbers([mode.rate], 1) and min(*mode.size, mode.rate) > 0):
        raise StreamfaceError("size and fps must be above 0: a width and a height, and a number")
    return None if size is None and fps is None else mode


def _log(event: Notice | PreviewReady | Status) -> None:
    if not isinstance(event, Status):
        logging.getLogger("streamface").warning(event.text if isinstance(event, Notice) else event.url)
