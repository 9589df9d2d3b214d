"""What `enhance` prints: progress, a line for each file, and a closing line."""

import sys
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from streamface.cli import say
from streamface.jobs.summary import Listener, Outcome, Progress, Queued, Summary, many


@contextmanager
def listening() -> Iterator[Listener]:
    """Tell of a batch's files as they end, under progress bars if someone is watching."""
    if sys.stderr.isatty():
        from streamface.cli.bars import Bars

        with Bars() as bars:

            def show(event: Queued | Progress | Outcome) -> None:
                bars.show(event)
                _tell_if_ended(event)

            yield show
    else:
        yield _tell_if_ended


def tell(summary: Summary) -> None:
    planned = [outcome for outcome in summary.outcomes if outcome.status == "planned"]
    see = f" See {summary.index}" if summary.index and summary.index.exists() else ""
    if not summary.is_batch:
        _tell_if_ended(summary.outcomes[0], see)
        return
    counts = Counter(outcome.status for outcome in summary.outcomes)
    line = f"{many(len(summary.outcomes), 'file')}: " + ", ".join(
        f"{n} {status}" for status, n in counts.items()
    )
    if planned:
        work = sum(outcome.seconds for outcome in planned) / summary.jobs
        size = sum(outcome.size for outcome in planned)
        line += f". About {_time(work)}, {summary.jobs} at a time" + f", and {_size(size)}" * bool(size)
    elif summary.shelved:
        line += f". Saved {many(summary.shelved, 'track')}"
    elif counts["done"]:
        line += f". Restored {many(summary.faces, 'face')}" if summary.faces else ". No face was restored"
    done = [set(outcome.missing_tracks) for outcome in summary.outcomes if outcome.status == "done"]
    line += (
        "."
        + never_seen(set.intersection(*done) if done else ())
        + (f"{see}." if see and summary.failed else see)
    )
    if summary.failed:
        line += " Failed: " + ", ".join(str(outcome.source) for outcome in summary.failed)
    say(line)


def _tell_if_ended(event: Queued | Progress | Outcome, more: str = "") -> None:
    if isinstance(event, Outcome):
        for warning in event.warnings:
            say(f"warning: {warning}")
        say(_line(event) + more)


def _line(outcome: Outcome) -> str:
    if outcome.status == "failed":
        return f"failed: {outcome.reason}"
    if outcome.status == "skipped":
        return f"Skipped {outcome.source}: {outcome.reason}."
    if outcome.status == "planned":
        if not outcome.output:
            return f"{outcome.source}: about {_time(outcome.seconds)}"
        return (
            f"{outcome.source} -> {outcome.output}: about {_time(outcome.seconds)} and {_size(outcome.size)}"
        )
    frames = many(outcome.frames, "frame") + ("" if outcome.output else f" of {outcome.source}")
    if outcome.faces:
        line = f"Restored {many(outcome.faces, 'face')} in {outcome.frames_with_faces} of {frames}"
    elif outcome.shelved:
        line = f"Saved {many(outcome.shelved, 'track')} from {frames}"
    elif outcome.found:
        line = f"No face was restored in {frames}, of {many(outcome.found, 'track')} found"
    else:
        line = f"No face was found in {frames}"
    resumed = f", going on from frame {outcome.resumed_frames}" if outcome.resumed_frames else ""
    written = f": wrote {outcome.output}" if str(outcome.output) not in ("None", "-") else ""
    return f"{line}{resumed}{written} ({_time(outcome.seconds)}).{never_seen(outcome.missing_tracks)}"


def never_seen(tracks: Collection[int]) -> str:
    """Return a sentence to add to a closing line, or none."""
    numbers = ", ".join(map(str, sorted(tracks)))
    return f" Track{'s' * (len(tracks) > 1)} {numbers} never appeared." if tracks else ""


def _time(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def _size(size: int) -> str:
    if size < 1e6:
        return f"{size / 1e3:.0f} kB"
    return f"{size / 1e6:.1f} MB" if size < 1e9 else f"{size / 1e9:.1f} GB"
