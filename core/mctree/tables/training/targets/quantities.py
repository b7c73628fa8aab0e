"""A target that is a number, or an amount over an exposure."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mctree.errors import Invalid, Notice
from mctree.limits import Limits
from mctree.messages import counted, json_number, notice, quote, refused
from mctree.model.arrays import Floats, Indexes, Mask
from mctree.model.outcomes.counts.outcome import Count
from mctree.model.outcomes.numbers.outcome import Number
from mctree.model.outcomes.quantity import Quantity
from mctree.model.rows import Rows
from mctree.model.schema import Feature, Schema
from mctree.options import FeatureOptions, JobOptions
from mctree.tables.binding.coding import FeatureCoder
from mctree.tables.binding.columns import Source, read_measurements
from mctree.tables.columns.inference import strays_of
from mctree.tables.columns.table import Table
from mctree.tables.sheet.sheet import Places
from mctree.tables.training.targets.base import Target
from mctree.tables.values.numbers import scale_of
from mctree.tables.values.reading import GAP, Reading

_LARGEST = 1e30  # so that sums of squares stay finite
_MOST_TALLIED = 20
FEW_EVENTS = 10
_UNIT_SAMPLE = 200


class _Numbers(NamedTuple):
    """Some rows of a column."""

    name: str
    option: str  # that names the column
    rows: Indexes
    values: Floats
    warnings: list[Notice]

    def refuse(self, faulty: Mask, fault: str, advice: str) -> None:
        if faulty.any():
            places = Places().names(np.unique(self.rows[faulty]))
            raise refused(self.option, f"Column {quote(self.name)} {fault} in {places}. {advice}")


class NumberTarget(Target):
    lacking = "no value in {}"

    def __init__(
        self, table: Table, special: Mapping[str, int], options: JobOptions, limits: Limits
    ) -> None:
        found = {table.columns[index].name: index for index in special.values()}
        names = {option: table.columns[index].name for option, index in special.items()}
        self._name = names["target"]
        self.outcome = self._outcome(names, _naming(table, options, special["target"]))
        self.readings = {
            option: _numeric_reading(table, special[option], option).to_json()
            for option in ("target", "exposure_column")
            if option in special
        } | self._more_readings()
        reading = {**self.readings, "delimiter": table.conventions.delimiter}
        schema = Schema(self._name, self.outcome, (), reading=reading)
        self.rows, self._warnings = self.as_trained(schema, table, found, np.arange(table.n_rows))

    def _outcome(self, names: Mapping[str, str], naming: dict[str, Any]) -> Quantity:
        return Number(**naming)

    def _more_readings(self) -> dict[str, Any]:
        return {}

    @classmethod
    def as_trained(
        cls, schema: Schema, table: Table, found: Mapping[str, int], rows: Indexes
    ) -> tuple[Rows, list[Notice]]:
        target = read_numbers(schema, "target", schema.target, table, found, rows)
        return rows_of(target.values), target.warnings

    def check(self, cases: Indexes) -> list[Notice]:
        values = self._values(cases)
        if not len(values) or values.min() == values.max():
            found = f"only one value, {json_number(values[0])}" if len(values) else "no values"
            raise self._refusal(f"has {found}, so there is nothing to learn.")
        return self._warnings

    def tallied(self, cases: Indexes) -> Indexes | None:
        values, numbers = np.unique(self._values(cases), return_inverse=True)
        return numbers if len(values) <= min(_MOST_TALLIED, len(cases) / 2) else None

    def _values(self, cases: Indexes) -> Floats:
        assert self.rows.target is not None
        return self.rows.target[cases]

    def _refusal(self, finding: str) -> Invalid:
        return Invalid(f"The target {quote(self._name)} {finding}", field="target")


class CountTarget(NumberTarget):
    lacking = "no amount in {}, or no exposure"

    def _outcome(self, names: Mapping[str, str], naming: dict[str, Any]) -> Count:
        return Count(**naming, exposure_column=names.get("exposure_column"))

    @classmethod
    def as_trained(
        cls, schema: Schema, table: Table, found: Mapping[str, int], rows: Indexes
    ) -> tuple[Rows, list[Notice]]:
        amounts = read_numbers(schema, "target", schema.target, table, found, rows)
        advice = "A count is 0 or more. For values of either sign, set outcome to number."
        amounts.refuse(amounts.values < 0, "is negative", advice)
        name, known = schema.outcome.exposure_name, ~np.isnan(amounts.values)
        if name is None or not known.any():
            return rows_of(amounts.values), amounts.warnings
        if name not in found:
            raise Invalid(f"The dataset to test on has no column {quote(name)}, the exposure.")
        exposure = read_numbers(schema, "exposure_column", name, table, found, rows)
        exposure.refuse(exposure.values < 0, "is negative", "An exposure is 0 or more.")
        advice = f"Every row with an amount in {quote(schema.target)} needs its exposure."
        exposure.refuse(known & np.isnan(exposure.values), "has no number", advice)
        unexposed = known & (exposure.values == 0)
        advice = f"{quote(schema.target)} is above 0 there, and no event happens without exposure."
        exposure.refuse(unexposed & (amounts.values > 0), "is 0", advice)
        exposed = rows_of(np.where(unexposed, np.nan, amounts.values))
        exposed = replace(exposed, exposure=np.nan_to_num(exposure.values))
        return exposed, amounts.warnings + exposure.warnings

    def check(self, cases: Indexes) -> list[Notice]:
        n_events = int(np.count_nonzero(self._values(cases)))
        if not n_events:
            raise self._refusal("is above 0 in no row, so there is no rate to learn.")
        message = (
            f"The target {quote(self._name)} is above 0 in only {counted(n_events, 'row')}, too "
            "few to learn or test well."
        )
        few = [notice("few_events", message, self._name)] if n_events < FEW_EVENTS else []
        return self._warnings + few


def rows_of(target: Floats) -> Rows:
    labels = np.where(np.isnan(target), GAP, 0).astype(np.int32)
    return Rows(np.empty((0, len(target))), labels, target=target)


def _naming(table: Table, options: JobOptions, target: int) -> dict[str, Any]:
    given = {table.find(name, "features"): about for name, about in options.features.items()}
    about = given.get(target, FeatureOptions())
    for name in about.model_dump(exclude_defaults=True, exclude={"label", "unit"}):
        finding = "It is the target, which takes only a label and a unit."
        raise refused(f"features.{options.target}.{name}", finding)
    unit = about.unit or _written_unit(table, target)
    return {"label": about.label, "unit": unit, "percent": table.columns[target].reading.percent}


def _written_unit(table: Table, index: int) -> str | None:
    """Such as the $ or the kg of its cells."""
    cells = table.load_cells(index)
    texts = [] if cells.is_numbers else cells.texts[:_UNIT_SAMPLE].to_pylist()
    signs = set(map(scale_of, texts)) - {"", "%"}
    return table.columns[index].reading.unit or (signs.pop() if len(signs) == 1 else None)


def _numeric_reading(table: Table, index: int, option: str) -> Reading:
    """The column's own, but that words and infinities, which a feature may have, are no values."""
    column = table.columns[index]
    if column.reading.kind == "date":
        raise refused(option, f"Column {quote(column.name)} holds dates, not numbers.")
    reading = column.reading if column.reading.kind == "numeric" else Reading("numeric")
    return replace(reading, gap_words=(), infinity=None).with_gaps(table.missing_values_of(index))


def read_numbers(
    schema: Schema, option: str, name: str, table: Table, found: Mapping[str, int], rows: Indexes
) -> _Numbers:
    coder = FeatureCoder(Feature(name, "numeric", reading=schema.reading[option]))
    source = Source.of_table(table, rows)
    cells, read = read_measurements(schema, coder, source, found[name])
    faulty = read.unreadable.copy()
    if not cells.is_numbers and not coder.reading.labelled:
        faulty[coder.reading.measure(cells).ends] = True  # a mean of bounds such as >100 is wrong
    if faulty.any():
        raise refused(
            option,
            f"Column {quote(name)} must hold finite numbers, but has "
            f"{strays_of(cells, faulty, source.places)}. Correct those, or upload the table with "
            "them in missing_values.",
        )
    warnings = [read.warning] if read.warning else []
    numbers = _Numbers(name, option, rows, cells.spread(read.values) + 0.0, warnings)
    numbers.refuse(np.abs(numbers.values) > _LARGEST, f"is beyond {_LARGEST:g}", "Rescale it.")
    return numbers
