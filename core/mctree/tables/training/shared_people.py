"""People who are in both a training and a test table, though in each only once.

Their identifier repeats in neither, so it is no group column. Row numbers that start again in
each table must not be taken for it.
"""

import re

import numpy as np

from mctree.model.arrays import Floats, Indexes, Mask
from mctree.tables.columns.identifiers import names_people
from mctree.tables.columns.table import Table
from mctree.tables.training.groups import TableRows, comparable_columns, group_keys, people_of

_STANDARD_ERRORS = 4
_LAST_NUMBER = re.compile(r"\d{1,15}$")


def twins(train: TableRows, ours: int, test: TableRows, theirs: int) -> Indexes:
    """For each test row, the place of a training row with its value in those columns, or -1."""
    people = people_of([(train.table, ours), (test.table, theirs)])
    place = np.full(len(people), -1)
    place[people[train.rows]] = np.arange(len(train.rows))
    return place[people[train.table.n_rows + test.rows]]


def shared_by_identifier(train: TableRows, ours: int, test: TableRows, theirs: int) -> Mask:
    """The test rows of people in training."""
    places = twins(train, ours, test, theirs)
    shared: Mask = places >= 0
    if not shared.any() or (
        names_people(train.table.names[ours]) and not _start_again(train.table, ours, test, theirs)
    ):
        return shared
    pairs = np.flatnonzero(shared)
    columns = comparable_columns(
        train._replace(rows=train.rows[places[pairs]]), test._replace(rows=test.rows[pairs])
    )
    return shared & any(_are_alike(*values.reshape(2, -1)) for values in columns)


def _start_again(table: Table, ours: int, test: TableRows, theirs: int) -> bool:
    """Whether the test table counts its rows from where the training table did."""
    first, again = _numbers(table, ours), _numbers(test.table, theirs)
    if not first or not again:
        return False
    return max(again) - min(again) < 2 * len(again) and abs(min(again) - min(first)) <= 10


def _numbers(table: Table, index: int) -> list[int]:
    found = map(_LAST_NUMBER.search, group_keys(table, index)[0])
    return [int(match[0]) for match in found if match]


def _are_alike(ours: Floats, theirs: Floats) -> bool:
    """A sign test: a row is nearer its twin than its twin's neighbour, as sorting alone is not."""
    n_paired = len(ours) // 2 * 2
    ours, neighbours = ours[:n_paired], theirs[np.arange(n_paired) ^ 1]
    nearer = np.sign(np.nan_to_num(np.abs(ours - neighbours) - np.abs(ours - theirs[:n_paired])))
    by_pair = nearer.reshape(-1, 2).sum(axis=1)  # the two of a pair are not independent
    return bool(by_pair.sum() > _STANDARD_ERRORS * np.sqrt(by_pair @ by_pair))
