"""A source's results, with decoding, finding and restoring each in a thread of its own."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import inf

from streamface.face import Scene
from streamface.geometry import Size
from streamface.jobs.rejoin import rejoined
from streamface.jobs.report import Line, time_of
from streamface.jobs.task import Task
from streamface.jobs.threads import ahead
from streamface.pipeline import Pipeline, Result
from streamface.video.source import Source

_QUEUE_PIXELS, _LONGEST_QUEUE = 4_200_000, 8  # two frames of 1080p


@contextmanager
def results_of(
    task: Task, source: Source, pipeline: Pipeline, size: Size, warm_up: list[Line], next_track: int
) -> Iterator[Iterator[Result]]:
    """Give the results that follow the warm-up, or all of them where the task needs exact ids.

    A frame that will not be written is not made: its result's image is the source's own.
    """
    begin, join = (warm_up[0]["time"], warm_up[-1]["time"]) if warm_up else (-inf, -inf)

    def result_of(scene: Scene) -> Result:
        is_new = time_of(scene) >= begin
        if is_new and task.output:
            return pipeline.restore(scene, size)
        scene = pipeline.choose(scene)
        mended = pipeline.mend(scene, size[0] / scene.picture.size[0]) if is_new and task.report else []
        return Result(scene.picture.image, tuple(after for *_, after in mended), scene)

    width, height = size if task.output else source.form.size
    depth = min(max(_QUEUE_PIXELS // (width * height), 1), _LONGEST_QUEUE)
    with ahead(((frame, frame.time or 0.0) for frame in source), depth) as frames:
        scenes: Iterable[Scene]
        if source.is_still:
            scenes = (pipeline.find(frame, time, still=True) for frame, time in frames)
        else:
            scenes = pipeline.find_ahead(frames)
        if warm_up and not task.needs_exact_ids:
            scenes = rejoined(scenes, warm_up, next_track)
        # Finding comes in bursts, and the encoder must not run dry during one. Huge frames get no more.
        with ahead(scenes, 2 * depth - 1) as found, ahead(map(result_of, found), depth) as done:
            yield (result for result in done if task.needs_exact_ids or time_of(result.scene) > join)
