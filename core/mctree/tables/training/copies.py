"""Rows that repeat more often than chance explains, such as copies or an oversampled class.

Separate cases are alike only where a table is crowded, and there a row with one of its values
swapped for another row's is in the table too. Copies have twins but no such neighbours.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from mctree.messages import notice
from mctree.model.arrays import Floats, Indexes, Mask

Prints = NDArray[np.uint64]  # a row's print is the sum of its cells' prints

REPEATS_WITHOUT_IGNORED = notice(
    "repeats_without_ignored",
    "The test rows are those of the earlier job, but only ignored columns tell some rows apart. "
    "If those rows are copies of one case, test figures flatter the trees: train without like.",
)

_PROBES = 4000  # rows whose neighbours are looked for
_FEWEST_REPEATED = 3  # different rows
_LEAST_EXCESS = 0.02  # the share of rows with a twin, over the share with a neighbour
_TIMES_CHANCE = 4  # columns depend on each other, so twins are commoner than neighbours
_CROWDED = 0.6  # with this share of neighbours, any number of twins is plausible
_MOST_WEIGHT = 10  # in rows, so that one very common row decides nothing
_OVERSAMPLED = 1.5  # how many times more often than other rows a class's rows repeat
_FEW_CELLS = 64  # of a table whose columns allow so few different rows that they must repeat
_MANY_MULTIPLES = 24  # different rows whose counts cannot share a factor by chance
_COMMON_STATE = 0.05  # the share of rows that makes a row with several labels no one case


def find_copies(
    columns: Iterable[Floats], labels: Indexes, people: Indexes | None = None, counted: bool = False
) -> Indexes | None:
    """A number for each row, which its copies share; None if chance explains the repeats.

    Most tables are cleared by a few columns, so give the most varied first, and lazily. One
    person's rows are not taken for copies. `counted` rows may have been rounded to tens.
    """
    if len(labels) < 2 * _FEWEST_REPEATED:
        return None
    probes = _probes(labels)
    prints, parts = np.zeros(len(labels), dtype=np.uint64), []
    for number, values in enumerate(columns, 1):
        cells = _mixed(np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64), number)
        prints += cells
        parts.append(cells[probes])
        if number.bit_count() == 1 and len(prints) - len(_tally(prints)[0]) < _FEWEST_REPEATED:
            return None
    parts = list(_variables(parts))
    if np.prod([float(len(_tally(part)[0])) for part in parts[:_FEW_CELLS]]) <= _FEW_CELLS:
        parts = []
    separate = np.ones(len(labels), dtype=np.bool_)
    if people is not None:
        separate[:] = False
        cases = prints + _mixed(people.astype(np.uint64), 0)
        separate[np.unique(cases, return_index=True)[1]] = True
    by_class = [separate & (labels == label) for label in np.unique(labels[separate])]
    if not counted and any(_are_multiples(prints[rows]) for rows in by_class):
        return _numbered(prints, labels)
    for rows in separate, *_oversampled(prints, by_class):
        among = rows[probes]
        if _lack_neighbours(prints[rows], prints[probes[among]], [p[among] for p in parts]):
            return _numbered(prints, labels)
    return None


def _probes(labels: Indexes) -> Indexes:
    """As many of each class, in no order."""
    rng, classes = np.random.default_rng(0), np.unique(labels)
    each = _PROBES // len(classes) + 1
    drawn = [rng.choice(np.flatnonzero(labels == label), each) for label in classes]
    return rng.permutation(np.concatenate(drawn))


def _variables(parts: list[Prints]) -> Iterator[Prints]:
    """Columns that can only change together, as one category's dummies do, are taken as one."""
    few = len(_tally(np.sum(parts, axis=0))[0]) / 4 if parts else 0
    joined, n_joined = np.zeros(1, dtype=np.uint64), 1
    for part in parts:
        n_own, n_both = len(_tally(part)[0]), len(_tally(joined + part)[0])
        if n_joined > 1 and not n_both < min(n_joined + n_own, few):
            yield joined
            joined, n_both = np.zeros_like(joined), n_own
        joined, n_joined = joined + part, n_both
    if n_joined > 1:
        yield joined


def _oversampled(prints: Prints, by_class: list[Mask]) -> list[Mask]:
    sizes = np.array([rows.sum() for rows in by_class])
    repeats = sizes / [len(_tally(prints[rows])[0]) for rows in by_class]
    return [by_class[c] for c in np.flatnonzero(repeats >= _OVERSAMPLED * repeats.min())]


def _are_multiples(prints: Prints) -> bool:
    """Whether every row was written out the same number of times."""
    counts = _tally(prints)[1]
    return len(counts) >= _MANY_MULTIPLES and bool(np.gcd.reduce(counts) == counts.min() > 1)


def _lack_neighbours(prints: Prints, probes: Prints, parts: list[Prints]) -> bool:
    known, counts = _tally(prints)
    if not parts or not len(probes) or _n_repeated(counts) < _FEWEST_REPEATED:
        return False
    repeats = counts[np.searchsorted(known, probes)]
    weights = np.minimum(repeats, _MOST_WEIGHT) / repeats
    twins, neighbours = float(np.average(repeats > 1, weights=weights)), 0.0
    for part in parts:  # the column that depends least on the others speaks for chance
        swapped = probes - part + np.roll(part, 1)
        if (changed := swapped != probes).any():
            found = known[np.searchsorted(known[:-1], swapped)] == swapped
            neighbours = max(neighbours, np.average(found[changed], weights=weights[changed]))
    by_chance = 1 - (1 - neighbours) ** _TIMES_CHANCE
    return bool(neighbours < _CROWDED and twins >= by_chance + _LEAST_EXCESS)


def _numbered(prints: Prints, labels: Indexes) -> Indexes:
    """Rows go together whatever their labels, or the test rows would contradict the others."""
    _, numbers, counts = np.unique(prints, return_inverse=True, return_counts=True)
    for common in np.flatnonzero(counts > max(_COMMON_STATE * len(prints), _MOST_WEIGHT)):
        rows = np.flatnonzero(numbers == common)
        if np.ptp(labels[rows]):  # such as a row of zeros
            numbers[rows] = len(counts) + rows
    return numbers


def _tally(prints: Prints) -> tuple[Prints, Indexes]:
    return np.unique(prints, return_counts=True)


def _n_repeated(counts: Indexes) -> int:
    return int((counts > 1).sum())


def _mixed(bits: Prints, column: int) -> Prints:
    """Scrambled, and differently for each column, so that unlike rows have unlike sums."""
    bits = bits + np.uint64(column * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))
