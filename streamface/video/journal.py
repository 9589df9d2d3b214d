"""A second copy of the encoded video, in a form that stays readable however its writer dies."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import av
from av.video.stream import VideoStream

_HEAD = struct.Struct("<qqq?II")  # pts, dts, duration, is a key frame, size, CRC-32


class Journal:
    """One encoder's packets, appended as they come. A later encoder can go on from any key frame."""

    def __init__(self, path: Path, stream: VideoStream) -> None:
        self._stream = stream
        # Packets mean nothing under other codec headers, as another machine's encoder might write.
        self._header = b"streamface journal 1\n" + zlib.crc32(stream.cctx.extradata or b"").to_bytes(4)
        self._file = path.open("a+b")

    def joins(self) -> list[int]:
        """Return the numbers of the whole packets that are key frames."""
        return [number for number, packet in enumerate(self._read()) if packet.is_keyframe]

    def replay(self, count: int) -> Iterator[av.Packet[Any]]:
        """Yield the first packets, and then forget the rest."""
        yield from islice(self._read(), count)
        self._file.truncate(self._file.tell() if count else 0)
        self._file.seek(0, 2)
        if not count:
            self._file.write(self._header)

    def append(self, packets: Iterable[av.Packet[Any]]) -> None:
        for packet in packets:
            times = packet.pts, packet.pts if packet.dts is None else packet.dts, packet.duration or 0
            self._file.write(_HEAD.pack(*times, packet.is_keyframe, packet.size, zlib.crc32(packet)))
            self._file.write(packet)
            if packet.is_keyframe:
                self._file.flush()

    def close(self) -> None:
        self._file.close()

    def _read(self) -> Iterator[av.Packet[Any]]:
        self._file.seek(0)
        if self._file.read(len(self._header)) != self._header:
            return
        while len(head := self._file.read(_HEAD.size)) == _HEAD.size:
            pts, dts, duration, is_key, size, checksum = _HEAD.unpack(head)
            data = self._file.read(size)
            if not data or zlib.crc32(data) != checksum:
                return
            packet = av.Packet(len(data))
            packet.update(data)
            packet.stream, packet.time_base = self._stream, self._stream.cctx.time_base
            packet.pts, packet.dts, packet.duration, packet.is_keyframe = pts, dts, duration, is_key
            yield packet
