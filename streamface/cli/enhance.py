"""`streamface enhance`."""

from typing import Annotated, Any

import typer

from streamface.cli import forget_reader, say
from streamface.cli.options import ENCODING, option, with_options
from streamface.cli.telling import listening, tell

_BATCHES = "Batches"
_OWN = {
    "compare": option(bool, "--compare", " ", "Write before and after, side by side."),
    "faces": option(str, "--faces", "DIR", "Save each track's best view, and an index.html. Needs no -o."),
    "face_clips": option(bool, "--face-clips", " ", "With --faces: add a steadied, enlarged clip of each."),
    "start": option(str, "--start", "TIME", "Begin here, as in 90 or 1:30."),
    "end": option(str, "--end", "TIME", "Stop here."),
    "deinterlace": option(str, "--deinterlace", "HOW", "Override a wrong flag: off, tff or bff.", ENCODING),
    "format": option(str, "--format", "SUFFIX", "For videos: mp4, the default, mkv, mov or webm.", _BATCHES),
    "jobs": option(int, "--jobs", "N", "Files at a time. Default: what cores and memory allow.", _BATCHES),
    "dry_run": option(bool, "--dry-run", " ", "List the work, with estimates of time and size.", _BATCHES),
    "cluster": option(str, "--cluster", "ADDRESS", "Hand the files to this Dask scheduler.", _BATCHES),
}


@with_options(_OWN)
def enhance(
    inputs: Annotated[
        list[str], typer.Argument(metavar="IN...", help="Videos, stills or folders; - is Y4M.")
    ],
    output: Annotated[
        str | None,
        typer.Option(
            "-o", "--output", metavar="OUT", help="A file, a folder, frames/%06d.png, or - for Y4M."
        ),
    ] = None,
    **options: Any,
) -> None:
    """Restore the faces in videos and photographs."""
    from streamface.jobs import enhance as job

    try:
        with listening() as listener:
            summary = job.enhance(inputs, output, progress=listener, **options)
    except BrokenPipeError:
        forget_reader()
        return
    except KeyboardInterrupt:
        is_resumable = "-" not in (*inputs, output) and bool(output or "report" in options)
        say("Interrupted." + " The same command goes on from here." * is_resumable)
        raise
    tell(summary)
    if summary.failed:
        raise typer.Exit(1)
