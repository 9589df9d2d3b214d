"""Real parts for the live tests: clips, an RTSP server, a camera for it, and a run in the background."""

import shutil
import socket
import subprocess
import time
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from threading import Event, Thread

import av
import numpy as np
import pytest

import streamface
from streamface.jobs.live.events import Notice, PreviewReady

RATE, SAMPLE_RATE = 20, 16000
PASSWORD, KEY = "hunter2-secret", "streamkey-secret"
PATIENCE = 60


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def clapper(path, seconds=2, size=(96, 64), sound="aac"):
    """Write a dim clip whose every second is bright, with a tone, for its second half."""
    with av.open(path, "w") as container:
        video = container.add_stream("libx264", RATE, {"preset": "ultrafast", "g": "5"})
        video.cctx.width, video.cctx.height = size
        audio = sound and container.add_stream(sound, SAMPLE_RATE, layout="mono")
        for number in range(seconds * RATE):
            is_on = number % RATE >= RATE // 2
            pixels = np.full((size[1] * 3 // 2, size[0]), 128, np.uint8)
            pixels[: size[1]] = 200 if is_on else 80
            frame = av.VideoFrame.from_ndarray(pixels, "yuv420p")
            frame.pts = number
            container.mux(video.encode(frame))
            if audio:
                tone = is_on * 12000 * np.sin(np.arange(SAMPLE_RATE // RATE) * np.pi / 8)
                samples = av.AudioFrame.from_ndarray(tone.astype(np.int16)[None], "s16", "mono")
                samples.sample_rate, samples.time_base = SAMPLE_RATE, Fraction(1, SAMPLE_RATE)
                samples.pts = number * len(tone)
                container.mux(audio.encode(samples))
        for stream in container.streams:
            container.mux(stream.encode(None))
    return path


def sitting(path, portrait, rate):
    """Write 1,500 frames of one small face."""
    frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(portrait[:256:2, ::2])).reformat(format="yuv420p")
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate, {"preset": "ultrafast"})
        stream.cctx.width, stream.cctx.height = frame.width, frame.height
        for frame.pts in range(1500):
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def brightness(frame):
    """Of the middle's neighbourhood, clear of borders and of the slate's words."""
    return int(frame.to_ndarray(format="yuv420p")[frame.height // 4, frame.width // 2])


def pictures(path):
    """Return the time and brightness of each frame that plays."""
    shown = []
    with av.open(path) as container, suppress(av.FFmpegError):
        shown.extend((frame.time, brightness(frame)) for frame in container.decode(video=0))
    return shown


def sounds(path):
    with av.open(path) as container:
        return list(container.decode(audio=0))


def loudness(frames):
    """Return the times of the sound's samples, and whether the tone is on at each."""
    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
    parts = [part for frame in frames for part in resampler.resample(frame)]
    times = np.concatenate([part.time + np.arange(part.samples) / SAMPLE_RATE for part in parts])
    samples = np.concatenate([part.to_ndarray()[0] for part in parts])
    return times, np.convolve(abs(samples), np.ones(32) / 32, "same") > 0.1


def sound_delays(shown, heard):
    """Return the seconds from each flash to the nearest tone's start.

    A flash is left out if a frame is missing before it, or if the signal ends too near it to have its tone.
    """
    times, is_on = loudness(heard)
    tones = times[1:][is_on[1:] & ~is_on[:-1]]
    flashes = [
        now for (then, old), (now, new) in pairwise(shown) if 60 < old < 150 < new and now - then < 1.5 / RATE
    ]
    signal = np.array([time for time, level in shown if level > 60])
    whole = [
        flash for flash in flashes if abs(signal - [[flash - 0.4], [flash + 0.4]]).min(axis=1).max() < 0.1
    ]
    return [float(min(tones - flash, key=abs)) for flash in whole]


class Server:
    """mediamtx on loopback. `url` needs the password and a key, to publish or to read."""

    def __init__(self, folder):
        if not shutil.which("mediamtx"):
            pytest.skip("mediamtx is not on PATH")
        self.port, self.rtmp_port, self._folder = free_port(), free_port(), folder
        off = "api metrics pprof playback hls webrtc srt"
        (folder / "mediamtx.yml").write_text(
            "".join(f"{name}: false\n" for name in off.split())
            + f"logLevel: error\nrtspTransports: [tcp]\nrtspAddress: 127.0.0.1:{self.port}\n"
            + f"rtmpAddress: 127.0.0.1:{self.rtmp_port}\npaths: {{all_others: }}\n"
            + f"authInternalUsers: [{{user: admin, pass: {PASSWORD},"
            + " permissions: [{action: publish}, {action: read}]}]\n"
        )

    def url(self, path="in", password=PASSWORD):
        return f"rtsp://admin:{password}@127.0.0.1:{self.port}/{path}-{KEY}?key={KEY}"

    def start(self):
        self.process = subprocess.Popen(["mediamtx"], cwd=self._folder, stdout=subprocess.DEVNULL)
        until(lambda: self._listens(self.port) and self._listens(self.rtmp_port))
        return self

    def close(self):
        self.process.kill()
        self.process.wait()

    def _listens(self, port):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0


def film(clip, url):
    """Be a network camera: publish a clip at its own pace, until the server goes. Return once it is on."""

    def publish():
        with (
            suppress(av.FFmpegError),
            av.open(clip) as source,
            av.open(url, "w", "rtsp", container_options={"rtsp_transport": "tcp"}) as server,
        ):
            streams = [server.add_stream_from_template(stream) for stream in source.streams]
            server.start_encoding()
            is_on.set()
            began = time.monotonic()
            for packet in source.demux():
                if packet.size and packet.pts >= 0:
                    time.sleep(max(began + float(packet.pts * packet.time_base) - time.monotonic(), 0))
                    packet.stream = streams[packet.stream_index]
                    server.mux(packet)

    is_on = Event()
    Thread(target=publish, daemon=True).start()
    assert is_on.wait(PATIENCE)


class Running:
    """`streamface.live` in a thread, with its frames and events kept. Leaving the block stops it."""

    def __init__(self, source, *outputs, **options):
        self.frames, self.events, self._stop = [], [], Event()
        self.status = self._error = None
        options = {"listener": self.events.append, "stop": self._stop, "shed": False, **options}
        self._thread = Thread(target=self._run, args=(source, [*outputs, self.frames.append], options))

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()
        if self._error:
            raise self._error

    def until(self, condition):
        return until(lambda: condition() or self._error)

    def wait_for(self, count, condition=lambda frame: True):
        """Wait for so many more frames of a kind."""
        first = len(self.frames)
        self.until(lambda: sum(map(condition, self.frames[first:])) >= count)

    @property
    def notices(self):
        return "\n".join(event.text for event in self.events if isinstance(event, Notice))

    @property
    def url(self):
        return self.until(lambda: next((e.url for e in self.events if isinstance(e, PreviewReady)), None))

    def _run(self, source, outputs, options):
        try:
            self.status = streamface.live(source, outputs, **options)
        except BaseException as error:
            self._error = error
