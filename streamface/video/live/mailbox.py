"""Hand things from one thread to another, without ever making the sender wait."""

from collections import deque
from threading import Condition
from typing import Generic, TypeVar

T = TypeVar("T")


class Mailbox(Generic[T]):
    """Holds the newest `depth` items, and counts those that they push out."""

    def __init__(self, depth: int = 1) -> None:
        self._items: deque[T] = deque(maxlen=depth)
        self._changed = Condition()
        self._is_closed = False
        self.dropped = 0

    def put(self, item: T) -> None:
        with self._changed:
            if not self._is_closed:
                self.dropped += len(self._items) == self._items.maxlen
                self._items.append(item)
                self._changed.notify()

    def take(self, timeout: float | None = None) -> T | None:
        """Return the oldest item, or None if the time runs out or no more will come."""
        with self._changed:
            self._changed.wait_for(lambda: self._items or self._is_closed, timeout)
            return self._items.popleft() if self._items else None

    def close(self, *, discard: bool = False) -> None:
        """Accept nothing more. What is held can still be taken, unless it is discarded."""
        with self._changed:
            self._is_closed = True
            if discard:
                self.dropped += len(self._items)
                self._items.clear()
            self._changed.notify()

    @property
    def is_spent(self) -> bool:
        return self._is_closed and not self._items
