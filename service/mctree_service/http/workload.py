"""Moves a request that proves large to the lane that runs one at a time, where it starts again.

Its size on the wire does not tell: a few bytes can name a dataset, or unpack to a gigabyte.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from flask import request

from mctree.errors import OverLimit
from mctree.limits import Limits
from mctree_service.http.context import current_settings

MUST_BE_MODEST = "mctree.must_be_modest"  # in the WSGI environment, if the edge has a larger lane

LARGE_BODY = 2 << 20
_LARGE_CELLS = 1_000_000
_LARGE_UNPACKED = 16 << 20


class ProvedLarge(BaseException):
    """No `Exception`, so that it passes Flask. Raise it only before anything has been written."""


def expect(*, n_cells: int = 0, body_bytes: int = 0) -> None:
    if (n_cells > _LARGE_CELLS or body_bytes > LARGE_BODY) and _must_be_modest():
        raise ProvedLarge


@contextmanager
def reading_limits() -> Iterator[Limits]:
    """The limits to read a table within. Only the large lane refuses what is past them."""
    limits = current_settings()
    if not _must_be_modest():
        yield limits
        return
    lowered = {
        "max_cells": min(limits.max_cells, _LARGE_CELLS),
        "max_decompressed_bytes": min(limits.max_decompressed_bytes, _LARGE_UNPACKED),
    }
    try:
        yield limits.model_copy(update=lowered)
    except OverLimit:
        raise ProvedLarge from None


def _must_be_modest() -> bool:
    return bool(request.environ.get(MUST_BE_MODEST))
