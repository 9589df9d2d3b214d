"""The inputs of speed.py, made by ffmpeg when they are first asked for."""

from dataclasses import dataclass
from pathlib import Path

import av
import yardstick as ys

from streamface import Pipeline

X264 = ("-preset", "veryfast", "-crf")


@dataclass(frozen=True)
class Studio:
    folder: Path

    def camera(self, clip: Path, height: int, seconds: float, noise: int = 0) -> Path:
        """The clip, looped, at another size and with a sensor's noise."""
        filters = f"scale=-2:{height},noise=c0s={noise}:c0f=t"
        return self._film(clip, seconds, filters, 18 if noise else 23)

    def heads(self, clip: Path, height: int, seconds: float, eyes: int, grid: tuple[int, int]) -> Path:
        """The clip's head in columns and rows on a mottled wall, with so many pixels between the eyes."""
        with av.open(clip) as container:
            face = Pipeline().find(next(container.decode(video=0)), 0, still=True).sightings[0].landmarks
        (x, y), side = face.points.mean(axis=0), 6 * face.eye_distance
        (columns, rows), width = grid, height * 16 // 9
        across, down = width // columns // 2 * 2, height // rows // 2 * 2
        filters = (
            f"color=gray:{width // 12}x{height // 12}:{ys.FPS},noise=c0s=30,scale={width}:{height}[wall];"
            f"[in]pad=iw+{2 * side}:ih+{2 * side}:{side}:{side}",
            f"crop={side}:{side}:{x + side / 2}:{y + side / 2},scale={6 * eyes}:{6 * eyes},format=yuva420p",
            f"crop='min(iw,{across})':'min(ih,{down})',pad={across}:{down}:-1:-1:black@0,setsar=1",
            f"fps={ys.FPS},fps={ys.FPS * columns * rows},tile={columns}x{rows}[heads];[wall][heads]overlay",
        )
        return self._film(clip, seconds, ",".join(filters), 23)

    def faceless(self, seconds: float) -> Path:
        pattern = f"testsrc2=1280x720:{ys.FPS}:{seconds},noise=c0s=4:c0f=t"
        return self._made(".mp4", "-f", "lavfi", "-i", pattern, *X264, 23)

    def repeated(self, clip: Path, times: int) -> Path:
        return self._made(".mp4", "-stream_loop", times - 1, "-i", clip, "-c", "copy")

    def still(self, clip: Path, width: int, height: int) -> Path:
        filters = f"scale={width}:{height}:force_original_aspect_ratio=increase,crop={width}:{height}"
        return self._made(".jpg", "-i", clip, "-vf", f"{filters},noise=c0s=4", "-frames", 1, "-q", 2)

    def _film(self, clip: Path, seconds: float, filters: str, crf: int) -> Path:
        looped = "-stream_loop", -1, "-i", clip, "-t", seconds, "-an"
        return self._made(".mp4", *looped, "-vf", filters, *X264, crf)

    def _made(self, suffix: str, *arguments: object) -> Path:
        path = self.folder / f"{abs(hash(arguments))}{suffix}"
        if not path.exists():
            ys.run(["ffmpeg", *arguments, path])
        return path
