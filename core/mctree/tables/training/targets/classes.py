"""A target that is one of a few classes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from mctree.errors import Invalid, Notice
from mctree.limits import Limits
from mctree.messages import counted, listing, notice, quote, quote_all, refused
from mctree.model.arrays import Indexes
from mctree.model.outcomes.classes.access import classes_of
from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.rows import Rows
from mctree.model.schema import Schema
from mctree.options import JobOptions
from mctree.settled import Settled
from mctree.tables.columns.table import Column, Table
from mctree.tables.training.targets.base import Target
from mctree.tables.training.targets.labels import ClassFinder, Labels, read_labels
from mctree.tables.training.targets.named_classes import NamedClasses
from mctree.tables.values.reading import GAP, Reading
from mctree.tables.values.spelling import fold

_RARE_ROWS = 10
_MANY_NUMBERED_CLASSES = 10


class ClassTarget(Target):
    lacking = "no label in {}"

    outcome: Classes

    def __init__(
        self, table: Table, special: Mapping[str, int], options: JobOptions, limits: Limits
    ) -> None:
        self._column = table.columns[special["target"]]
        self._amount = "count" if options.weight_column is None else "weight"
        self._found = read_labels(table, special["target"], limits)
        named = NamedClasses(self._found, self._column.reading)
        self.outcome = Classes(
            self._found.classes,
            error_costs=named.error_costs(options),
            positive_class=named.positive(options),
            min_recall=options.min_recall,
        )
        self.rows = Rows(np.empty((0, table.n_rows)), self._found.labels)
        self.readings = {"target": self._column.reading.to_json()}
        if special["target"] in (table.find(name, "features") for name in options.features):
            raise refused(
                "features", f"It names the target, {quote(options.target)}. Drop it there."
            )

    @classmethod
    def as_trained(
        cls, schema: Schema, table: Table, found: Mapping[str, int], rows: Indexes
    ) -> tuple[Rows, list[Notice]]:
        """A label that is no class is given the number of classes."""
        target, classes, index = schema.target, classes_of(schema).labels, found[schema.target]
        reading = Reading.from_json(schema.reading.get("target", {"kind": "categorical"}))
        finder, gap_words = ClassFinder(classes, reading), table.missing_values_of(index)
        cells = table.load_cells(index).take(rows)
        cells = cells.as_words(lambda text: finder.find(text) not in (None, GAP)).distinct()
        texts = cells.texts.to_pylist()
        codes = [GAP if fold(text) in gap_words else finder.find(text) for text in texts]
        labels = cells.spread(np.array([len(classes) if c is None else c for c in codes], np.int32))
        warnings = []
        if n_foreign := int((labels == len(classes)).sum()):
            foreign = [text for text, code in zip(texts, codes, strict=True) if code is None]
            finding = (
                f"Column {quote(target)} has {quote_all(foreign)} in {counted(n_foreign, 'row')} "
                f"to test on, but the classes are {quote_all(classes)}."
            )
            if 2 * n_foreign >= (labels != GAP).sum():
                raise Invalid(f"{finding} Spell the labels as in training.")
            warnings.append(notice("unknown_classes", f"{finding} They count as wrong.", target))
        return Rows(np.empty((0, len(rows))), labels), warnings

    def check(self, cases: Indexes) -> list[Notice]:
        sizes, event, amount = self._sizes(cases), self.outcome.positive_class, self._amount
        if np.count_nonzero(sizes) < 2:
            raise refused(f"{amount}_column", f"Only one class has any {amount}. A tree needs two.")
        if event is not None and not sizes[event]:
            raise refused("positive_class", f"Every row of this class has {amount} 0.")
        rare = _rare_classes(self._column.name, self._found, sizes)
        return rare + _measured_target(self._column, self._found)

    def lacks(self, some: Indexes, cases: Indexes) -> str | None:
        absent = np.flatnonzero((self._sizes(cases) > 0) & (self._sizes(some) == 0))
        labels = [self.outcome.labels[index] for index in absent]
        return f"no case of {quote_all(labels)}" if labels else None

    def tallied(self, cases: Indexes) -> Indexes:
        return self._found.labels[cases]

    def defaults(self, cases: Indexes) -> dict[str, Any]:
        sizes, event = self._sizes(cases), self.outcome.positive_class
        if event is None and len(sizes) == 2:
            event = int(sizes[1] <= sizes[0])
        return {"positive_class": None if event is None else self.outcome.labels[event]}

    def settled_outcome(self, settled: Settled) -> Classes:
        return replace(self.outcome, event_is_named=settled.event_is_named)

    def _sizes(self, cases: Indexes) -> Indexes:
        return np.bincount(self._found.labels[cases], minlength=self.outcome.n_labels)


def _rare_classes(name: str, target: Labels, sizes: Indexes) -> list[Notice]:
    rare = [
        f"{quote(label)} ({counted(count, 'row')})"
        for label, count in zip(target.classes, sizes.tolist(), strict=True)
        if count < _RARE_ROWS
    ]
    message = (
        f"The target {quote(name)} has classes with too few rows to learn or test well: "
        f"{listing(rare)}. Add rows, or merge them into other classes."
    )
    return [notice("rare_classes", message, name)] if rare else []


def _measured_target(column: Column, target: Labels) -> list[Notice]:
    if column.reading.kind == "categorical" or len(target.classes) <= _MANY_NUMBERED_CLASSES:
        return []
    message = (
        f"The target {quote(column.name)} has {len(target.classes)} values from "
        f"{target.classes[0]} to {target.classes[-1]}, and looks like a measurement. Each value "
        "is learned as a separate class, so a near miss counts as much as a wide one. Set "
        "outcome to number, or set its kind to categorical in kinds if each value is a class."
    )
    return [notice("measured_target", message, column.name)]
