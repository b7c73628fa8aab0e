"""Caches are bounded by bytes, since one user's entry can be a million times another's."""

import gc
import sys
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import TypeVar

from cachetools import Cache, LRUCache

Key = TypeVar("Key")
Value = TypeVar("Value")

_SHARED = (type, ModuleType, FunctionType)  # through these, everything can be reached


def footprint(root: object) -> int:
    """The bytes of an object and of all that it holds."""
    seen, pending, size = set(), [root], 0
    while pending:
        item = pending.pop()
        if id(item) not in seen and not isinstance(item, _SHARED):
            seen.add(id(item))
            size += sys.getsizeof(item)
            # The collector leaves out keys that are all strings.
            pending += (*item, *item.values()) if type(item) is dict else gc.get_referents(item)
    return size


class SizedCache(LRUCache[Key, Value]):
    """An entry that is larger than the whole is kept alone, or every use would load it again."""

    def __init__(self, n_bytes: int, size_of: Callable[[Value], int] = footprint) -> None:
        super().__init__(n_bytes, lambda value: min(size_of(value), n_bytes))

    def snapshot(self) -> dict[Key, Value]:
        """Unlike `dict(self)`, it does not count as a use of every entry."""
        return {key: Cache.__getitem__(self, key) for key in self}
