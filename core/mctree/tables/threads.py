"""Sharing work that releases the interpreter's lock between two threads."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_THREADS = 2  # more would take cores from the predictions that are answered meanwhile


def map_ahead(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """Like `map`, but a few items ahead of its consumer, so that few results are held at once."""
    remaining = iter(items)
    first = list(itertools.islice(remaining, 2))
    if len(first) < 2:
        yield from map(work, first)
        return
    with ThreadPoolExecutor(_THREADS, thread_name_prefix="tables") as pool:
        pending: deque[Future[_Result]] = deque(pool.submit(work, item) for item in first)
        del first
        for item in remaining:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * _THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
