"""Recognising a value of training that a model does not keep.

A fingerprint is so short that countless texts share it. It can tell a rare value from a typing
mistake, but the value cannot be read back from it.
"""

import zlib
from bisect import bisect_left
from collections.abc import Iterable

from mctree.model.rows import Label, label_key
from mctree.model.schema import Feature

_FINGERPRINTS = 2**16


def plain_form(value: Label) -> str:
    """What the spellings of one value share. Stored fingerprints rest on it, so it is fixed."""
    text = label_key(value).strip().strip("'").casefold()
    try:
        return repr(float(text) + 0.0)
    except ValueError:
        return text


def fingerprints(values: Iterable[Label]) -> set[int]:
    return set(map(_fingerprint, values))


def is_withheld(feature: Feature, value: Label) -> bool:
    if not (withheld := feature.withheld):
        return False
    fingerprint = _fingerprint(value)
    return withheld[bisect_left(withheld, fingerprint) % len(withheld)] == fingerprint


def _fingerprint(value: Label) -> int:
    return zlib.crc32(plain_form(value).encode(errors="replace")) % _FINGERPRINTS
