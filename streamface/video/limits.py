"""How large a picture may be, coming in or going out."""

from streamface.errors import StreamfaceError

STILL_PIXELS = 210_000_000  # a 200-megapixel phone photograph fits
FRAME_PIXELS = 70_000_000  # twice 8K


def check_size(what: str, width: int, height: int, *, is_still: bool) -> None:
    most, kind = (STILL_PIXELS, "a still") if is_still else (FRAME_PIXELS, "video")
    if width * height > most:
        raise StreamfaceError(
            f"{what} is {width}×{height}, over the limit of {most // 10**6} megapixels for {kind}"
        )
