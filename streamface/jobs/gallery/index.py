"""The pages that list every track in a gallery. They need no network, and nothing outside the folder."""

from collections.abc import Iterator
from html import escape
from importlib.resources import files
from itertools import count, groupby, takewhile
from math import ceil
from pathlib import Path
from string import Template
from urllib.parse import quote

from streamface.errors import StreamfaceError
from streamface.jobs.gallery.shelf import LIST, Listing, Shelf, replace_file
from streamface.jobs.report import Line
from streamface.jobs.summary import many

PAGE_LENGTH = 48  # tracks
_SIGNATURE = b'<meta name="generator" content="streamface">'
_NEIGHBOURS = 3  # pages linked on each side of this one

_Row = tuple[Shelf, Listing, Line | None]  # an input with no track has one row, of None


def page_name(number: int) -> str:
    return "index.html" if number == 1 else f"index-{number}.html"


def check_gallery(folder: Path, *, overwrite: bool) -> None:
    """Refuse a name that is a file's, or a folder in which someone else's page would be lost."""
    if folder.exists() and not folder.is_dir():
        raise StreamfaceError(f"faces go to a folder, and {folder} is a file")
    for page in (folder / page_name(1), *folder.glob("index-[0-9]*.html")):
        if page.exists() and not (overwrite or _is_ours(page)):
            raise StreamfaceError(f"{page} exists: choose another folder, or add --overwrite to replace it")


def write_index(folder: Path) -> None:
    """List all that the folder holds, from this run and from earlier ones."""
    shelves = (Shelf(path.parent) for path in folder.glob(f"*/{LIST}"))
    listed = [(shelf, listing) for shelf in shelves if (listing := shelf.read())]
    listed.sort(key=lambda pair: (pair[1].header["input"], pair[1].header["start"]))
    rows: list[_Row] = []
    for shelf, listing in listed:
        lines = sorted(listing.tracks, key=lambda line: (line["first"], line["track"]))
        rows += [(shelf, listing, line) for line in lines] if lines else [(shelf, listing, None)]
    pages = ceil(len(rows) / PAGE_LENGTH)
    tracks = sum(len(listing.tracks) for _, listing in listed)
    template = Template(files(__package__).joinpath("page.html").read_text(encoding="utf-8"))
    for number in range(1, pages + 1):
        text = template.substitute(
            totals=f"{many(tracks, 'track')} in {many(len(listed), 'input')}",
            sections="".join(_sections(rows[(number - 1) * PAGE_LENGTH : number * PAGE_LENGTH])),
            pager=_pager(number, pages),
        )
        replace_file(folder / page_name(number), text.encode(errors="replace"))
    for stale in takewhile(_is_ours, (folder / page_name(number) for number in count(pages + 1))):
        stale.unlink()


def clock(seconds: float) -> str:
    """Write a time as `--start` takes it."""
    minutes, hundredths = divmod(round(max(seconds, 0) * 100), 6000)
    lead = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{lead}:{hundredths / 100:05.2f}"


def _sections(rows: list[_Row]) -> Iterator[str]:
    for shelf, group in groupby(rows, key=lambda row: row[0]):
        _, (listing, *_), lines = zip(*group, strict=True)
        source, start = Path(listing.header["input"]), listing.header["start"]
        end = listing.end["end"] if listing.end else max([start, *(each["last"] for each in listing.tracks)])
        facts = [many(len(listing.tracks), "track"), *[f"{clock(start)} to {clock(end)}"] * (end > start)]
        flags = [f"Only faces chosen by {chosen}"] if (chosen := listing.header["chosen"]) else []
        flags += [] if listing.end else ["Not read to its end"]
        warnings = "".join(f'<b class="flag">{escape(flag)}</b>' for flag in flags)
        cards = "".join(_card(shelf, line, start, end) for line in lines if line)
        yield f"""
<section>
<div class="input"><h2>{escape(source.name)}</h2><span>{" · ".join(facts)}</span>{warnings}
<span class="path">{escape(str(source))}</span></div>
{f'<div class="cards">{cards}</div>' if cards else '<p class="none">No face was found.</p>'}
</section>"""


def _card(shelf: Shelf, line: Line, start: float, end: float) -> str:
    track, first, last = int(line["track"]), line["first"], line["last"]
    picture, clip = (
        quote(f"{shelf.folder.name}/{path.name}") for path in (shelf.picture(track), shelf.clip(track))
    )
    left, width = (100 * span / (end - start or 1) for span in (first - start, last - first))
    when = f"""
<div class="when"><i style="left:{left:.2f}%;width:{width:.2f}%"></i></div>
<p>In view {clock(first)} to {clock(last)} <span>Shown at {clock(line["time"])}</span></p>"""
    play = f'<a class="button" href="{clip}">Play clip</a>' if shelf.clip(track).exists() else ""
    command = f'<div class="command"><code>{escape(line["command"] or "")}</code><button>Copy</button></div>'
    return f"""
<article>
<a href="{picture}"><img src="{picture}" loading="lazy" alt="Track {track}: original, then enhanced"></a>
<div class="title"><h3>Track {track}</h3><span>{line["size"]:.0f} px between the eyes</span>{play}</div>
{when if end > start else ""}{command if line["command"] else ""}
</article>"""


def _pager(number: int, pages: int) -> str:
    if pages == 1:
        return ""
    near = range(max(number - _NEIGHBOURS, 1), min(number + _NEIGHBOURS, pages) + 1)
    links, previous = [], 0
    for page in sorted({1, *near, pages}):
        links += ["<span>…</span>"] * (page > previous + 1)
        current = ' aria-current="page"' * (page == number)
        links.append(f'<a href="{page_name(page)}"{current}>{page}</a>')
        previous = page
    links += [f'<a href="{page_name(number + 1)}" rel="next">Next</a>'] * (number < pages)
    return f'<nav aria-label="Pages">{"".join(links)}</nav>'


def _is_ours(page: Path) -> bool:
    return page.is_file() and _SIGNATURE in page.read_bytes()
