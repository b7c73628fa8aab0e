"""What a job asks of its target, whatever the outcome."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from mctree.errors import Notice
from mctree.limits import Limits
from mctree.messages import counted, notice, quote
from mctree.model.arrays import Indexes, Mask
from mctree.model.outcomes.base import Outcome
from mctree.model.rows import Rows
from mctree.model.schema import Schema
from mctree.options import JobOptions
from mctree.settled import Settled
from mctree.tables.columns.table import Table
from mctree.tables.sheet.sheet import Places
from mctree.tables.values.reading import GAP


class Target(ABC):
    """The outcome of every row of a training table."""

    lacking: ClassVar[str]  # what a row without an outcome has, given the target's name

    outcome: Outcome
    rows: Rows  # without features; `labels` is GAP where a row has no outcome
    readings: dict[str, Any]  # of its columns, for `Schema.reading`

    @abstractmethod
    def __init__(
        self, table: Table, special: Mapping[str, int], options: JobOptions, limits: Limits
    ) -> None:
        """`special` has the place of the column that each option names."""

    @classmethod
    @abstractmethod
    def as_trained(
        cls, schema: Schema, table: Table, found: Mapping[str, int], rows: Indexes
    ) -> tuple[Rows, list[Notice]]:
        """The outcomes of some rows of another table. `found` places its columns by name."""

    @abstractmethod
    def check(self, cases: Indexes) -> list[Notice]:
        """Refuses cases that leave nothing to learn."""

    @abstractmethod
    def tallied(self, cases: Indexes) -> Indexes | None:
        """The number of each case's outcome, if they are few enough for a cross-tabulation."""

    def lacks(self, some: Indexes, cases: Indexes) -> str | None:
        """What some of the cases have, such as "no event", if that is too little for a tree."""
        return self.outcome.scoring.nothing_to_learn(self.rows.take(some))

    def strata(self, cases: Indexes) -> Indexes:
        return self.outcome.strata(self.rows.take(cases))

    def defaults(self, cases: Indexes) -> dict[str, Any]:
        """The options that the cases settle."""
        return {}

    def settled_outcome(self, settled: Settled) -> Outcome:
        return self.outcome

    @classmethod
    def left_out(cls, name: str, rows: Indexes, purpose: str = "") -> list[Notice]:
        if not len(rows):
            return []
        which = f"{counted(len(rows), 'row')}{purpose} with {cls.lacking.format(quote(name))}"
        message = f"Left out {which}: {Places().names(rows)}."
        return [notice("unlabelled_rows", message, name)]


def has_outcome(rows: Rows) -> Mask:
    assert rows.labels is not None
    return np.asarray(rows.labels != GAP)


def strata_of(outcome: Outcome, rows: Rows) -> Indexes:
    """From 1 up, and 0 for a row without an outcome."""
    strata = np.zeros(len(rows), dtype=np.int32)
    if rows.labels is not None and (known := has_outcome(rows)).any():
        strata[known] = outcome.strata(rows.take(known)) + 1
    return strata
