"""`streamface train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from streamface.cli import say


def train(
    faces: Annotated[list[Path], Argument(metavar="FACES...", help="Folders of sharp photographs of faces.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to give to --models.")],
    start: Annotated[
        str | None,
        Option("--from", metavar="shipped|DIR", help="Fit these models to the faces, and not start anew."),
    ] = None,
    steps: Annotated[
        int | None, Option(help="Steps for each network.", show_default="24000, or 1000 with --from")
    ] = None,
    seed: Annotated[int, Option(help="The same seed and photographs give the same models.")] = 0,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace models that are in DIR.")] = False,
) -> None:
    """Make models from photographs."""
    from rich.console import Console
    from rich.progress import Progress, TaskID

    from streamface.jobs.names import names_explained
    from streamface.training import train as training

    tasks: dict[str, TaskID] = {}

    def watch(event: training.Skipped | training.Step) -> None:
        if isinstance(event, training.Skipped):
            say(f"skipped {event.path}: {event.reason}")
            return
        if event.task not in tasks:
            tasks[event.task] = bars.add_task(event.task, total=event.total)
        bars.update(tasks[event.task], completed=event.done)

    console = Console(stderr=True, soft_wrap=True)
    bars = Progress(console=console, transient=True, disable=not console.is_terminal)
    with names_explained(), bars:
        count = training.train(
            faces, output, start=start, steps=steps, seed=seed, overwrite=overwrite, watch=watch
        )
    say(f"trained on {count} faces: use them with --models {output}")
