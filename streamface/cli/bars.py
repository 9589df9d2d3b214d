"""Progress bars: one for each file in hand, and one for the batch."""

from pathlib import Path

from rich import progress
from rich.console import Console
from rich.table import Column
from rich.text import Text

from streamface.jobs.summary import Outcome, Progress, Queued


class _Pace(progress.ProgressColumn):
    def render(self, task: progress.Task) -> Text:
        if task.fields.get("is_batch"):
            return Text(f"{task.completed:.0f} of {task.total:.0f} files")
        return Text(f"frame {task.completed:.0f}, {task.speed or 0:.0f} fps")


class Bars(progress.Progress):
    def __init__(self) -> None:
        super().__init__(
            progress.TextColumn(
                "{task.description}", markup=False, table_column=Column(max_width=30, no_wrap=True)
            ),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            _Pace(),
            progress.TimeRemainingColumn(),
            console=Console(stderr=True, soft_wrap=True),
            transient=True,
            redirect_stdout=False,
            refresh_per_second=4,
        )
        self._bars: dict[Path | None, progress.TaskID] = {}

    def show(self, event: Queued | Progress | Outcome) -> None:
        if isinstance(event, Queued):
            self._bars[None] = self.add_task("all", total=event.files, is_batch=True)
        elif isinstance(event, Outcome):
            if event.source in self._bars:
                self.remove_task(self._bars.pop(event.source))
            if None in self._bars:
                self.advance(self._bars[None])
        elif event.source in self._bars:
            self.update(self._bars[event.source], completed=event.frames)
        else:
            name = "".join(filter(str.isprintable, event.source.name))
            self._bars[event.source] = self.add_task(name, total=event.total, completed=event.frames)
