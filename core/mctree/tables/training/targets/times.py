"""A target that is the time followed, beside a column that says whether the event ended it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np

from mctree.errors import Invalid, Notice
from mctree.limits import Limits
from mctree.messages import counted, json_number, notice, quote, quote_all, refused
from mctree.model.arrays import Floats, Indexes
from mctree.model.outcomes.times.outcome import Time
from mctree.model.rows import Rows
from mctree.model.schema import Schema
from mctree.options import JobOptions
from mctree.tables.columns.table import Table
from mctree.tables.training.targets.labels import ClassFinder
from mctree.tables.training.targets.quantities import (
    FEW_EVENTS,
    NumberTarget,
    read_numbers,
    rows_of,
)
from mctree.tables.values.reading import GAP, Reading
from mctree.tables.values.spelling import fold

_MOST_STATES = 20
_ROUND_TIMES = {  # by how the unit starts
    "day": (1, 2, 3, 7, 14, 30, 60, 90, 180, 365, 730, 1095, 1825, 3650, 7300),
    "week": (1, 2, 4, 8, 12, 26, 52, 104, 156, 260, 520),
    "month": (1, 2, 3, 6, 12, 24, 36, 60, 120, 240),
}


class TimeTarget(NumberTarget):
    lacking = "no time in {}, or no status"

    outcome: Time

    def __init__(
        self, table: Table, special: Mapping[str, int], options: JobOptions, limits: Limits
    ) -> None:
        self._options, self._status = options, table.columns[special["event_column"]]
        if self._status.n_distinct > _MOST_STATES:
            finding = f"Column {quote(self._status.name)} has {self._status.n_distinct:,} values."
            raise refused("event_column", f"{finding} Name the one that says how follow-up ended.")
        assert options.event_value is not None
        finder, everyone = (
            ClassFinder([options.event_value], self._status.reading),
            np.arange(table.n_rows),
        )
        self._censored = _events(finder, table, special["event_column"], everyone)[1]
        super().__init__(table, special, options, limits)

    def _outcome(self, names: Mapping[str, str], naming: dict[str, Any]) -> Time:
        given = self._options.model_dump(include={"event_value", "horizon"}, exclude_none=True)
        return Time(**naming, **given, event_column=names["event_column"])

    def _more_readings(self) -> dict[str, Any]:
        return {"event_column": self._status.reading.to_json(), "censored": self._censored}

    @classmethod
    def as_trained(
        cls, schema: Schema, table: Table, found: Mapping[str, int], rows: Indexes
    ) -> tuple[Rows, list[Notice]]:
        outcome = cast(Time, schema.outcome)
        name, times = (
            outcome.event_column,
            read_numbers(schema, "target", schema.target, table, found, rows),
        )
        times.refuse(times.values < 0, "is negative", "A time followed is 0 or more.")
        if np.isnan(times.values).all():
            return replace(rows_of(times.values), events=np.zeros(len(rows))), times.warnings
        if name not in found:
            raise Invalid(f"The dataset to test on has no column {quote(name)}, the status.")
        reading = Reading.from_json(schema.reading["event_column"])
        events, others = _events(
            ClassFinder([outcome.event_value], reading), table, found[name], rows
        )
        known, warnings = ClassFinder(schema.reading["censored"], reading), times.warnings
        if new := [text for text in others if known.find(text) is None]:
            finding = f"Column {quote(name)} has {quote_all(new)}, which training had not"
            if not (events == 1).any():
                raise Invalid(f"{finding}, and never {quote(outcome.event_value)}, the event.")
            warnings = [
                *warnings,
                notice("other_states", f"{finding}. They count as censored.", name),
            ]
        followed = rows_of(np.where(np.isnan(events), np.nan, times.values))
        return replace(followed, events=np.nan_to_num(events)), warnings

    def check(self, cases: Indexes) -> list[Notice]:
        assert self.rows.events is not None
        name, event = self._status.name, quote(self.outcome.event_value)
        times, n_events = self._values(cases), int(self.rows.events[cases].sum())
        if not n_events:
            finding = f"No row with a time has {event} in column {quote(name)}."
            raise refused(
                "event_value",
                f"{finding} Its other values are {quote_all(self._censored) or 'missing'}.",
            )
        if not times.any():
            raise self._refusal("is 0 in every row, so there is nothing to learn.")
        if (self._options.horizon or 0) > times.max():
            raise refused(
                "horizon", f"No row was followed for more than {json_number(times.max())}."
            )
        warnings = list(self._warnings)
        if self._status.n_distinct > 2:
            message = (
                f"In column {quote(name)}, {quote_all(self._censored)} count as censored. If one "
                f"of them prevents {event}, as death from another cause does, risks are too high."
            )
            warnings.append(notice("other_states", message, name))
        if n_events < FEW_EVENTS:
            message = (
                f"Only {counted(n_events, 'row')} had the event, too few to learn or test well."
            )
            warnings.append(notice("few_events", message, name))
        return warnings

    def defaults(self, cases: Indexes) -> dict[str, Any]:
        times = self._values(cases)
        usual = _round_time(float(np.median(times[times > 0])), self.outcome.unit or "")
        return {"horizon": self._options.horizon or usual}


def _events(
    finder: ClassFinder, table: Table, index: int, rows: Indexes
) -> tuple[Floats, list[str]]:
    """For each row 1, 0 or NaN; and the values that are not the event."""
    cells = table.load_cells(index).take(rows)
    cells = cells.as_words(lambda text: finder.find(text) == 0).distinct()
    texts, gap_words = cells.texts.to_pylist(), table.missing_values_of(index)
    codes = [GAP if fold(text) in gap_words else finder.find(text) for text in texts]
    events = np.array([{0: 1.0, None: 0.0, GAP: np.nan}[code] for code in codes])
    others = sorted(text for text, code in zip(texts, codes, strict=True) if code is None)
    return cells.spread(events), others


def _round_time(median: float, unit: str) -> float:
    """The last one that half of the rows were followed for, so that most leaves have a risk."""
    by_unit = next((t for start, t in _ROUND_TIMES.items() if fold(unit).startswith(start)), ())
    power = int(np.floor(np.log10(median)))
    plain = [float(f"{digit}e{p}") for p in (power - 1, power) for digit in (1, 2, 3, 5)]
    return float(
        max([float(t) for t in by_unit if t <= median] or [t for t in plain if t <= median])
    )
