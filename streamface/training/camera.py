"""What cameras, encoders and editors do to footage: blur, resampling, noise and coding."""

from collections.abc import Sequence
from fractions import Fraction

import av
import cv2
import numpy as np

from streamface.arrays import F32
from streamface.geometry import Size, resize

_FEWEST_PIXELS = 3.5  # between the eyes, after all blur: below this nothing is left to restore
_ENLARGERS = (cv2.INTER_CUBIC, cv2.INTER_CUBIC, cv2.INTER_LINEAR, cv2.INTER_LANCZOS4)


def record(
    frames: Sequence[F32], size: Size, eyes: float, random: np.random.Generator
) -> list[av.VideoFrame]:
    """Return true (height, width, 3) YUV frames as a random camera gives them at `size`.

    `eyes` is the distance between the eyes at that size.
    """
    scale = frames[0].shape[1] / size[0]
    room = eyes / _FEWEST_PIXELS
    odds = (0.6, 0.12, 0.28) if scale == 1 else (0.76, 0.16, 0.08) if eyes < 16 else (0.9, 0.04, 0.06)
    lens = random.choice(["sharp", "soft", "blown up"], p=odds)
    blow_up = random.uniform(1.6, min(room, 4.5)) if lens == "blown up" and room > 2 else 1
    sensor = _even(size[0] / blow_up), _even(size[1] / blow_up)
    if lens == "soft":
        # At scale 1 a slight blur cannot be told from a soft face that should be left alone.
        sigma = random.uniform(0.15, min(0.35 * room, 1.2)) * scale if scale > 1 else random.uniform(0.8, 2)
        kernel = _blur_kernel(sigma, random)
        frames = [np.asarray(cv2.filter2D(frame, -1, kernel), np.float32) for frame in frames]
    frames = [resize(frame, sensor, cv2.INTER_AREA) for frame in frames]
    if lens == "sharp" and scale > 1 and random.random() < 0.12:
        amount = random.uniform(0.1, 0.7)
        frames = [frame + amount * (frame - cv2.GaussianBlur(frame, (3, 3), 0)) for frame in frames]
    enlarger = int(random.choice(_ENLARGERS))
    if blow_up > 1 and random.random() < 0.4:  # damaged first, then enlarged and saved again
        coded = _code(_add_noise(frames, 0.3, random), random)
        resized = [frame.reformat(*size, interpolation="BICUBIC") for frame in coded]
        return _h264(resized, int(random.integers(10, 26)), "veryfast")
    frames = [resize(frame, size, enlarger) for frame in frames]
    return _code(_add_noise(frames, 0.45 if blow_up == 1 else 0.15, random), random)


def record_cleanly(frames: Sequence[F32], size: Size) -> list[av.VideoFrame]:
    """Return the frames as a faultless camera gives them."""
    return [_to_video(resize(frame, size, cv2.INTER_AREA)) for frame in frames]


def _even(length: float) -> int:
    return 2 * max(round(length / 2), 4)


def _blur_kernel(sigma: float, random: np.random.Generator) -> F32:
    """A Gaussian, stretched in some direction as by a slight movement."""
    stretch, angle = np.exp(random.normal(0, 0.25)), random.uniform(0, np.pi)
    reach = min(int(3 * sigma) + 1, 12)
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1] / sigma
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    kernel = np.exp(-((along / stretch) ** 2 + (across * stretch) ** 2) / 2)
    return np.asarray(kernel / kernel.sum(), np.float32)


def _add_noise(frames: Sequence[F32], chance: float, random: np.random.Generator) -> Sequence[F32]:
    if random.random() > chance:
        return frames
    level = random.triangular(0.5, 4, 15) / 255
    colour = random.choice([0, random.uniform(0.3, 1.5)]) if np.ptp(frames[0][..., 1]) else 0
    grain = random.uniform(0.45, 0.9) if random.random() < 0.25 else 0
    shot = random.uniform(-0.5, 1) if random.random() < 0.3 else 0
    noisy = []
    for frame in frames:
        noise = random.standard_normal(frame.shape, np.float32)
        if grain:
            noise = np.asarray(cv2.GaussianBlur(noise, (5, 5), grain), np.float32) * np.float32(2.5 * grain)
        noise *= np.array([level, level * colour, level * colour], np.float32)
        noisy.append(frame + noise * (1 + np.float32(shot) * (2 * frame[..., :1] - 0.8)))
    return noisy


def _code(frames: Sequence[F32], random: np.random.Generator) -> list[av.VideoFrame]:
    raw = [_to_video(frame) for frame in frames]
    codec = random.choice(["none", "h264", "jpeg"], p=(0.25, 0.67, 0.08))
    if codec == "h264":
        return _h264(raw, round(random.triangular(10, 22, 37)), random.choice(["veryfast", "fast"]))
    if codec == "jpeg":
        quantizer = str(random.integers(2, 14))
        return _through("mjpeg", raw, {"qmin": quantizer, "qmax": quantizer, "strict": "unofficial"})
    return raw


def _to_video(yuv: F32) -> av.VideoFrame:
    height, width, _ = yuv.shape
    chroma = resize(yuv, (width // 2, height // 2), cv2.INTER_AREA)[..., 1:].transpose(2, 0, 1)
    levels = np.concatenate([16 + 219 * yuv[..., 0].ravel(), 16 + 224 * chroma.ravel()])
    return av.VideoFrame.from_ndarray(
        levels.round().clip(0, 255).astype(np.uint8).reshape(-1, width), "yuv420p"
    )


def _h264(frames: Sequence[av.VideoFrame], quantizer: int, preset: str) -> list[av.VideoFrame]:
    return _through("libx264", frames, {"qp": str(quantizer), "preset": preset})


def _through(codec: str, frames: Sequence[av.VideoFrame], options: dict[str, str]) -> list[av.VideoFrame]:
    encoder = av.CodecContext.create(codec, "w")
    assert isinstance(encoder, av.VideoCodecContext)
    encoder.width, encoder.height, encoder.pix_fmt = frames[0].width, frames[0].height, "yuv420p"
    encoder.time_base, encoder.thread_count, encoder.options = Fraction(1, 30), 1, dict(options)
    for number, frame in enumerate(frames):
        frame.pts, frame.time_base, frame.pict_type = number, Fraction(1, 30), 0
    packets = [packet for frame in (*frames, None) for packet in encoder.encode(frame)]
    decoder = av.CodecContext.create(encoder.codec.canonical_name, "r")
    assert isinstance(decoder, av.VideoCodecContext)
    decoder.thread_count = 1
    return [frame for packet in (*packets, None) for frame in decoder.decode(packet)]
