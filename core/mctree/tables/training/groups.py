"""Which rows must stay on one side of a split: one person's, and copies."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from mctree.model.arrays import Floats, Indexes
from mctree.model.schema import Schema
from mctree.tables.columns.table import Table
from mctree.tables.training.copies import find_copies
from mctree.tables.values.reading import GAP


class TableRows(NamedTuple):
    """Rows of a table, and its columns that are features."""

    table: Table
    rows: Indexes
    features: Sequence[int]


def linked_groups(
    schema: Schema, table: Table, found: Mapping[str, int], rows: Indexes, strata: Indexes
) -> NDArray[np.int32] | None:
    """The groups of a dataset's rows, as a job would find them. `found` places its columns."""
    if schema.split_by_row:
        return None
    people = None
    if schema.group_column is not None and schema.group_column in found:
        people = read_groups(table, found[schema.group_column])[rows]
    features = [found[feature.name] for feature in schema.features if feature.name in found]
    columns = comparable_columns(TableRows(table, rows, features))
    return joined(people, find_copies(columns, strata, people, schema.count_column is not None))


def joined(people: Indexes | None, copies: Indexes | None) -> NDArray[np.int32] | None:
    """Groups that part neither a person's rows nor copies."""
    if people is None or copies is None:
        either = copies if people is None else people
        return None if either is None else _in_order_of_appearance(either)
    copies = copies + people.max() + 1
    links = coo_array((np.ones(len(people)), (people, copies)), shape=(copies.max() + 1,) * 2)
    groups = connected_components(links, directed=False)[1][people]
    # Rows that chain most people together are common states, and no copies of one case.
    chained = np.bincount(groups).max() > max(len(people) / 2, np.bincount(people).max())
    return _in_order_of_appearance(people if chained else groups)


def comparable_columns(*samples: TableRows) -> Iterator[Floats]:
    """Each feature of the samples, end to end, as numbers that are equal where the cells are.

    The most varied comes first, and the others keep their order. Each is loaded when asked for.
    """
    columns = [samples[0].table.columns[index] for index in samples[0].features]
    order = list(range(len(columns)))
    for place in sorted(order, key=lambda place: -columns[place].n_distinct)[:1]:
        order.insert(0, order.pop(place))
    for place in order:
        reading, parts = columns[place].reading, list[NDArray[np.number]]()
        numbers: dict[str, int] = {}
        for table, rows, features in samples:
            cells = table.load_cells(features[place])
            if reading.kind == "categorical":
                column = reading.categorise(cells)
                parts.append(_renumbered(column.keys, column.key_of_row()[rows], numbers))
            else:
                parts.append(cells.spread(reading.measure(cells).values)[rows])
        yield np.concatenate(parts, dtype=np.float64)


def group_keys(table: Table, index: int) -> tuple[list[str], NDArray[np.integer]]:
    """The groups' names, comparable between tables, and for each row an index into them or GAP."""
    reading, cells = table.columns[index].reading, table.load_cells(index)
    if reading.kind == "categorical":
        column = reading.categorise(cells)
        return column.keys, column.key_of_row()
    # A stray word among numbers still names somebody.
    column = replace(reading, gap_words=table.missing_values_of(index)).categorise(cells)
    values = reading.measure(column.cells).values
    merged: dict[str, int] = {}
    codes = [
        GAP
        if key == GAP
        else merged.setdefault(
            column.keys[key] if np.isnan(value) else repr(value).removesuffix(".0"), len(merged)
        )
        for key, value in zip(column.key_of_entry.tolist(), values.tolist(), strict=True)
    ]
    return list(merged), column.cells.spread(np.array(codes, dtype=np.int32))


def read_groups(table: Table, index: int) -> NDArray[np.int32]:
    return people_of([(table, index)])


def people_of(columns: Iterable[tuple[Table, int]]) -> NDArray[np.int32]:
    """A number for each row of the tables, end to end. A row without a group is a group alone."""
    numbers: dict[str, int] = {}
    codes = np.concatenate([_renumbered(*group_keys(*column), numbers) for column in columns])
    alone = len(numbers) + np.arange(len(codes))
    return _in_order_of_appearance(np.where(codes == GAP, alone, codes))


def _renumbered(keys: list[str], codes: Indexes, numbers: dict[str, int]) -> Indexes:
    """`numbers` is shared between tables, and grows."""
    return np.array([*(numbers.setdefault(key, len(numbers)) for key in keys), GAP])[codes]


def _in_order_of_appearance(codes: Indexes) -> NDArray[np.int32]:
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first)).astype(np.int32)[inverse]
