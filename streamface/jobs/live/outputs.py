"""The outputs that a run names: checked before it connects, and opened at its first frame."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import av

from streamface.errors import StreamfaceError
from streamface.jobs.names import real, text_of
from streamface.jobs.targets import check_file
from streamface.video.encoder import Encoding
from streamface.video.form import Form
from streamface.video.live.address import Address, address_in
from streamface.video.live.broadcast import FORMATS, Broadcast
from streamface.video.live.outlet import Outlet, Writer
from streamface.video.live.pipes import PipeWriter
from streamface.video.live.recording import Recording, Segments
from streamface.video.live.soundtrack import Soundtrack
from streamface.video.live.virtual_camera import VirtualCamera, check_installed
from streamface.video.reading import PIPE
from streamface.video.sink import CONTAINERS

Callback = Callable[[av.VideoFrame], object]
Output = str | PathLike[str] | Callback

_LIVE_CRF = 23  # at a file's 18, a noisy camera and the quickest preset fill a disk or an uplink
_QUEUED_PIXELS, _QUEUED_FRAMES = 60_000_000, 60  # that a recording may fall behind while its disk is busy


@dataclass(frozen=True)
class _Call:
    write: Callback

    def close(self) -> None:
        pass


class Outputs:
    def __init__(
        self,
        named: Sequence[Output],
        source: Path,
        encoding: Encoding,
        *,
        virtual_camera: bool | str,
        segment: float | None,
        overwrite: bool,
    ) -> None:
        self._virtual_camera, self._segment, self._overwrite = virtual_camera, segment, overwrite
        self._targets = [_target(output) for output in named]
        self.files = [each for each in self._targets if isinstance(each, Path) and each != PIPE]
        if len({real(path) for path in self.files}) < len(self.files) or self._targets.count(PIPE) > 1:
            raise StreamfaceError("an output is named twice")
        for path in self.files:
            if path.suffix.lower() not in CONTAINERS:
                raise StreamfaceError(f"cannot record to {path}: end its name with {', '.join(CONTAINERS)}")
            if segment is None:
                check_file(path, source, overwrite=overwrite)
        if segment is not None and not (self.files and segment >= 1):
            raise StreamfaceError("segment needs a recording, as in -o cam.mp4, and at least a second")
        if encoding != Encoding() and not (self.files or any(isinstance(t, Address) for t in self._targets)):
            raise StreamfaceError("codec, preset and crf are for recordings and URLs, and none is named")
        crf = _LIVE_CRF if encoding.codec is None and encoding.crf is None else encoding.crf
        self._encoding = replace(encoding, crf=crf, is_realtime=True)
        for path in self.files:  # now, or one would be begun before the next is refused
            self._encoding.check(CONTAINERS[path.suffix.lower()], bits=8)
        if virtual_camera:
            check_installed()

    def open(
        self, form: Form, sound: Soundtrack | None, tell: Callable[[str], None]
    ) -> Iterator[Outlet[av.VideoFrame]]:
        if self._virtual_camera:  # first, since without its driver no empty recording should be left
            camera = VirtualCamera(form, None if self._virtual_camera is True else self._virtual_camera)
            tell(f"Choose the camera {camera.name} in your call.")
            yield Outlet("the virtual camera", camera, tell)
        how = form, self._encoding, sound
        for target in self._targets:
            if isinstance(target, Address):
                yield Outlet(str(target), Broadcast(target, *how, tell), tell)
            elif not isinstance(target, Path):
                yield Outlet("a callback", _Call(target), tell)
            elif target == PIPE:
                yield Outlet("standard output", PipeWriter(form), tell)
            else:
                writer: Writer[av.VideoFrame]
                with explained(target):
                    if self._segment:
                        writer = Segments(target, self._segment, *how, tell)
                    else:
                        writer = Recording(target, *how, overwrite=self._overwrite)
                depth = min(_QUEUED_PIXELS // (form.size[0] * form.size[1]) + 1, _QUEUED_FRAMES)
                yield Outlet(str(target), writer, tell, depth)


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, av.FFmpegError) as error:
        raise StreamfaceError(f"cannot write {path}: {error.strerror}") from None


def _target(output: Output) -> Address | Path | Callback:
    if callable(output):
        return output
    word = text_of(output)
    if address := address_in(word):
        if address.scheme not in FORMATS:
            raise StreamfaceError(f"cannot publish to {address}: a URL must be {', '.join(FORMATS)}")
        return address
    if word == "-" and os.isatty(1):
        raise StreamfaceError("- writes raw video: pipe it into a program, as in `| ffplay -`")
    return Path(word)
