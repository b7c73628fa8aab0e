"""Hashing, random numbers and sorting without allocation."""

import numpy as np

from mctree.learner.kernels.arrays import Floats, Ints
from mctree.learner.kernels.compiler import as_int, inner, kernel

# An index is an open-addressed table [slot, (KEY, VALUE)] with a power of two of slots.
KEY, VALUE = range(2)
EMPTY = 0


@inner
def mix(number: int) -> int:
    """SplitMix64: a random-looking key for each number."""
    bits = np.uint64(number) + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return as_int(bits ^ (bits >> np.uint64(31)))


@inner
def draw(state: Ints) -> float:
    """A number from [0, 1)."""
    state[0] = mix(state[0])
    return float((state[0] & (2**53 - 1)) / 2**53)


@inner
def find_slot(index: Ints, key: int) -> int:
    """The slot that holds `key`, or the empty one where it belongs."""
    last = len(index) - 1
    slot = key & last
    while index[slot, KEY] != key and index[slot, KEY] != EMPTY:
        slot = (slot + 1) & last
    return slot


@kernel
def copy_index(source: Ints, target: Ints) -> None:
    for old in range(len(source)):
        if source[old, KEY] != EMPTY:
            slot = find_slot(target, source[old, KEY])
            target[slot, KEY] = source[old, KEY]
            target[slot, VALUE] = source[old, VALUE]


@inner
def sort_together(keys: Floats, items: Ints, n: int) -> None:
    """Shell sort of the first `n` keys, ascending, and of the items with them."""
    gap = 1
    while gap < n // 3:
        gap = 3 * gap + 1
    while gap > 0:
        for start in range(gap, n):
            key, item, place = keys[start], items[start], start
            while place >= gap and keys[place - gap] > key:
                keys[place], items[place] = keys[place - gap], items[place - gap]
                place -= gap
            keys[place], items[place] = key, item
        gap //= 3
