"""A one-item buffer, through which a thread hands frames to the next without a queue forming."""

import threading
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Mailbox(Generic[Item]):
    """Holds one item. A newer item replaces it, unless it was put with `keep`."""

    def __init__(self) -> None:
        self._item: Item | None = None
        self._kept = self._closed = False
        self._changed = threading.Condition()

    def put(self, item: Item, *, keep: bool = False) -> Item | None:
        """Store an item, and return the item that it replaces, if any.

        The call blocks only while the mailbox holds an item that was put with `keep`.
        """
        with self._changed:
            self._changed.wait_for(lambda: not self._kept or self._closed)
            replaced = self._item
            if not self._closed:
                self._item, self._kept = item, keep
                self._changed.notify_all()
            return replaced

    def take(self, *, wait: bool = True) -> Item | None:
        """Remove and return the item. Return None if closed, or if empty and `wait` is false."""
        with self._changed:
            self._changed.wait_for(lambda: self._item is not None or self._closed or not wait)
            item, self._item, self._kept = self._item, None, False
            self._changed.notify_all()
            return item

    def close(self) -> None:
        with self._changed:
            self._item, self._closed = None, True
            self._changed.notify_all()
