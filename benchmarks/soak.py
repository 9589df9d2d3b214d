"""Run `streamface.live` for 100,000 frames and 20 reconnects, and show that nothing builds up.

A camera on loopback sends tiny frames with sound, each as soon as the last has come out. A face comes
and goes, and every other connection has another size. The outputs are segments, a report and the
preview's server. It exits 1 if memory, threads or open files grow. It needs psutil.
"""

import argparse
import os
import socket
import sys
import tempfile
from fractions import Fraction
from pathlib import Path
from threading import Event, Semaphore, Thread

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OPENCV_FOR_THREADS_NUM"] = "1"

import av
import cv2
import numpy as np
import psutil

import streamface

RATE, SAMPLE_RATE = 50, 8000
SIZES = (64, 64), (64, 48)
VISIT, CYCLE = 20, 200  # frames with a face, of so many
AHEAD = 2 * RATE  # frames that go unanswered while FFmpeg probes a new connection
MOST_GROWTH = 4  # MB, over the second half
PORTRAIT = Path(__file__).parent.parent / "tests/data/astronaut.jpg"


class Camera:
    def __init__(self, frames: int, connections: int) -> None:
        self.server = socket.create_server(("127.0.0.1", 0))
        self.came_out, self.is_done = Semaphore(0), Event()
        self.samples: list[tuple[float, int, int]] = []
        self._frames, self._connections = frames // connections + 1, connections
        self._face = cv2.imread(PORTRAIT, cv2.IMREAD_COLOR_RGB)[20:240, 115:335]

    def run(self) -> None:
        try:
            for number in range(self._connections):
                with self.server.accept()[0] as peer, peer.makefile("wb", buffering=0) as file:
                    peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self._send(file, SIZES[number % 2])
        finally:
            self.is_done.set()

    def _send(self, file, size: tuple[int, int]) -> None:
        face = cv2.resize(self._face, (size[0], size[0]), interpolation=cv2.INTER_AREA)[: size[1]]
        pictures = [
            av.VideoFrame.from_ndarray(image).reformat(format="yuv420p") for image in (face // 99, face)
        ]
        sound = av.AudioFrame.from_ndarray(np.zeros((1, SAMPLE_RATE // RATE), np.int16), "s16", "mono")
        sound.sample_rate, sound.time_base = SAMPLE_RATE, Fraction(1, SAMPLE_RATE)
        with av.open(file, "w", "nut", container_options={"flush_packets": "1"}) as container:
            video = container.add_stream("rawvideo", RATE)
            video.cctx.width, video.cctx.height = size
            audio = container.add_stream("pcm_s16le", SAMPLE_RATE, layout="mono")
            for number in range(AHEAD + self._frames):
                picture = pictures[number % CYCLE < VISIT]
                picture.pts, picture.time_base, sound.pts = number, Fraction(1, RATE), number * sound.samples
                container.mux([*video.encode(picture), *audio.encode(sound)])
                if number == AHEAD:
                    self.came_out = Semaphore(0)
                if number >= AHEAD:
                    self.came_out.acquire(timeout=5)
            self._measure()

    def _measure(self) -> None:
        process = psutil.Process()
        files = process.num_handles() if sys.platform == "win32" else process.num_fds()
        self.samples.append((process.memory_info().rss / 1e6, process.num_threads(), files))
        print("{:10} {:9.1f} {:7} {:5}".format(len(self.samples), *self.samples[-1]), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=100_000)
    parser.add_argument("--reconnects", type=int, default=20)
    arguments = parser.parse_args()
    camera = Camera(arguments.frames, arguments.reconnects + 1)
    print("connection memory MB threads files")
    Thread(target=camera.run, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.jsonl")
        status = streamface.live(
            f"tcp://127.0.0.1:{camera.server.getsockname()[1]}",
            [Path(folder, "soak.mp4"), lambda _: camera.came_out.release()],
            segment=20,
            report=report,
            preview=True,
            shed=False,
            listener=lambda _: None,
            stop=camera.is_done,
        )
        with report.open() as lines:
            with_faces = sum('"restored": true' in line for line in lines)
        cuts = len(list(Path(folder).glob("*.mp4")))
    print(f"{status.frames} frames ({with_faces} with a face), {status.reconnects} reconnects, {cuts} files")
    # The least of each quarter, since a sample may fall where two segments are open.
    quarters = np.array_split(camera.samples, 4)
    memory, threads, files = quarters[3].min(0) - quarters[1].min(0)
    print(f"growth over half the run: {memory:+.1f} MB, {threads:+.0f} threads, {files:+.0f} files")
    is_whole = status.frames >= arguments.frames and status.reconnects >= arguments.reconnects and with_faces
    sys.exit(not is_whole or bool(status.failures) or bool(memory > MOST_GROWTH or threads > 0 or files > 0))


if __name__ == "__main__":
    main()
