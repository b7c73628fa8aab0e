"""The target column: its classes, and each row's."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctree.errors import Invalid
from mctree.limits import Limits, over_limit
from mctree.messages import json_number, quote, quote_all
from mctree.model.rows import Label, label_key
from mctree.tables.columns.table import Column, Table
from mctree.tables.sheet.cells import BOOLEAN, REAL, TEXT, Cells, as_given
from mctree.tables.values.reading import GAP, Categorised, Reading, commonest_entries
from mctree.tables.values.spelling import natural_order, tidy

_PLAIN_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,14}")
_FEW_LEVELS = 20  # a score such as 0.5, 1, 1.5 may be a class; more levels are a measurement


class Labels(NamedTuple):
    classes: tuple[Label, ...]
    labels: NDArray[np.int32]  # for each row, an index into classes, or GAP


def read_labels(table: Table, index: int, limits: Limits) -> Labels:
    column = table.columns[index]
    _refuse_unfit(column, table.n_rows, limits)
    grouped = _by_class(table.load_cells(index), column.reading)
    if table.typed:
        _refuse_mixed_types(column.name, grouped)
    labels = {
        key: _label(grouped.spellings[entry], grouped.cells.tags[entry], typed=table.typed)
        for key, entry in commonest_entries(grouped, grouped.cells.weights).items()
    }
    if column.reading.kind == "numeric" and int in map(type, labels.values()):
        labels = {key: _as_number(label, column.reading) for key, label in labels.items()}
    classes = list(labels.values())
    if len(classes) < 2:
        found = f"only one class, {quote(classes[0])}" if classes else "no labels"
        raise _refusal(column.name, f"has {found}. A tree needs at least two classes.")
    if len(set(classes)) < len(classes):  # Python, like many clients, takes true for 1
        raise _collision(column.name, [label for label in classes if classes.count(label) > 1])
    order = sorted(labels, key=lambda key: _class_order(labels[key]))
    rank = np.full(len(grouped.keys) + 1, GAP, dtype=np.int32)  # its last place answers for GAP
    rank[order] = np.arange(len(order))
    return Labels(tuple(labels[key] for key in order), rank[grouped.key_of_row()])


class ClassFinder:
    """Finds the class that another spelling or type of a label means."""

    def __init__(self, classes: Sequence[Label], reading: Reading) -> None:
        self.reading = reading
        self._by_text = {reading.key(label_key(c)): i for i, c in enumerate(classes)}
        self._by_value = {}
        if reading.kind != "categorical":
            values = (reading.parse(c) if isinstance(c, str) else float(c) for c in classes)
            self._by_value = {value: index for index, value in enumerate(values)}

    def find(self, text: str) -> int | None:
        """The class's index; GAP for no label; None for a label that is not a class."""
        key = self.reading.key(text)
        if key is None:
            return GAP
        if key in self._by_text:
            return self._by_text[key]
        value = self.reading.parse(text)
        if math.isnan(value):
            value = Reading(self.reading.kind).parse(text)
        return GAP if value in self.reading.gap_values else self._by_value.get(value)


def _refuse_unfit(column: Column, n_rows: int, limits: Limits) -> None:
    n_classes = column.n_distinct
    if column.reading.kind != "categorical" and n_classes > _FEW_LEVELS:
        fractions = any(isinstance(example, float) for example in column.examples)
        if fractions or n_classes > (n_rows - column.n_missing) / 2:
            raise _refusal(
                column.name,
                f"has {n_classes:,} different values, such as {quote_all(column.examples[:3])}: "
                "it is a continuous measurement, not a class. Set outcome to number, or set its "
                "kind to categorical in kinds if each value is a class.",
            )
    if n_classes > limits.max_classes:
        what = f"The target {quote(column.name)} has {n_classes:,} classes"
        raise over_limit(limits, "max_classes", what)


def _by_class(cells: Cells, reading: Reading) -> Categorised:
    if reading.kind == "categorical":
        return reading.categorise(cells)
    cells = cells.distinct()  # 1 and 1.0 are one class
    values = reading.measure(cells).values
    levels, codes = np.unique(values, return_inverse=True)
    keys = [str(level) for level in levels]
    spellings = [tidy(text) for text in cells.texts.to_pylist()]
    return Categorised(cells, spellings, keys, np.where(np.isnan(values), GAP, codes))


def _refuse_mixed_types(name: str, column: Categorised) -> None:
    first: dict[int, int] = {}
    types = np.where(np.isin(column.cells.tags, (TEXT, BOOLEAN)), column.cells.tags, REAL)
    for entry, key in enumerate(column.key_of_entry.tolist()):
        if key != GAP and types[other := first.setdefault(key, entry)] != types[entry]:
            pair = [as_given(column.spellings[e], column.cells.tags[e]) for e in (other, entry)]
            raise _collision(name, pair)


def _label(text: str, tag: int, *, typed: bool) -> Label:
    if typed:
        return as_given(text, tag)
    return int(text) if _PLAIN_WHOLE.fullmatch(text) else text


def _as_number(label: Label, reading: Reading) -> Label:
    """So that -1 and +1, or 0 and 0.5, are labels of one type."""
    number = reading.parse(label) if isinstance(label, str) else math.nan
    return label if math.isnan(number) else json_number(number)


def _class_order(label: Label) -> tuple[float, object]:
    """The same for a label and its text, so that the format of a file changes no tree."""
    text = label_key(label)
    number = Reading("numeric").parse(text)
    return (math.inf if math.isnan(number) else number), natural_order(text)


def _collision(name: str, labels: list[Label]) -> Invalid:
    spelled = " and ".join(quote(x) if isinstance(x, str) else label_key(x) for x in labels[:2])
    return _refusal(name, f"has the labels {spelled}, which would collide. Give them one type.")


def _refusal(name: str, finding: str) -> Invalid:
    return Invalid(f"The target {quote(name)} {finding}", field="target")
