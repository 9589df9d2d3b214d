"""One time for a whole run, whatever its source's own clock does."""

import time
from math import inf

_LEAP = 10  # seconds by which a source's clock may run ahead of ours before we take it to have been set
_LATE = 1  # seconds behind its pace at which a source no longer hurries to catch up


class Clock:
    """Seconds since the run's first picture. It keeps the source's pace, and goes on while that is away."""

    def __init__(self) -> None:
        self.offset = 0.0  # from the source's clock to this one
        self._own = inf  # the source's last time
        self._mark: tuple[float, float] | None = None  # the last picture's time, and time.monotonic's then
        self._paced_from = -inf

    def now(self) -> float:
        at, then = self._mark or (0, None)
        return 0 if then is None else at + time.monotonic() - then

    def forget_source(self) -> None:
        """The next picture has nothing to do with the last one's clock."""
        self._own = inf

    def place(self, own: float, *, may_leap: bool) -> float:
        """Return the run's time for the source's next picture."""
        if own < self._own or (may_leap and own + self.offset > self.now() + _LEAP):
            self.offset = self.now() - own
        self._own = own
        return own + self.offset

    def is_near(self, own: float) -> bool:
        return abs(own + self.offset - self.now()) < _LEAP

    def until(self, at: float) -> float:
        """Return the seconds to wait, so that a picture of this time is shown at its own pace."""
        now = time.monotonic()
        if self._paced_from + at < now - _LATE:
            self._paced_from = now - at
        return self._paced_from + at - now

    def show(self, at: float) -> None:
        self._mark = at, time.monotonic()
