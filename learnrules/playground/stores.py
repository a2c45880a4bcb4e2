"""What the server keeps between requests, in bounded amounts."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Recent(Generic[T]):
    """Holds so many things, and forgets the one that has gone unused for longest."""

    def __init__(self, most: int) -> None:
        self.most, self.lock = most, threading.Lock()
        self.things: OrderedDict[Hashable, T] = OrderedDict()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self.lock:
            if key not in self.things:
                self.things[key] = make()
            self.things.move_to_end(key)
            if len(self.things) > self.most:
                self.things.popitem(last=False)
            return self.things[key]
