"""A log's decisions as a table that is read as the model's training table was.

Nothing is left to a guess that a short log could get wrong: the features keep their kinds, and
what names or dates a decision is never offered to a tree.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mctree.errors import Invalid, Notice
from mctree.limits import Limits
from mctree.messages import counted, notice, quote
from mctree.model.arrays import Indexes, Mask
from mctree.model.schema import Feature, Kind
from mctree.tables.binding.keeping import Record
from mctree.tables.columns.inference import infer_table
from mctree.tables.columns.table import Column, Table
from mctree.tables.formats.records import sheet_of_records
from mctree.tables.logged.roles import CASE_ID, DECIDED_AT, DECISION_ID, Roles
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.cells import Cells, matching
from mctree.tables.sheet.sheet import Sheet, SizeGuard, column_name
from mctree.tables.values.dates import iso_date
from mctree.tables.values.reading import Reading
from mctree.tables.values.styles import Conventions

# Why no tree uses a column. They are stored with a dataset, and the first two find its ids.
_IS_DECISION, _IS_CASE = "is the decision's id", "is the case id"
_IS_TIME, _WAS_LEFT_OUT = "is the time of the decision", "was left out in training"
_TEXT = Reading("categorical", merge_spellings=False, verbatim=True)


class Logged(NamedTuple):
    id: str
    at: float
    case_id: str | None
    record: Record  # as a `RecordReader` gives it
    outcome: Record | None


def table_of_log(
    roles: Roles, earlier: Sequence[Feature], decisions: Iterable[Logged], limits: Limits
) -> Table:
    """`earlier` are the features of earlier versions, which a challenger may test."""
    layout = _Layout(roles, earlier)
    sheet = sheet_of_records(layout.rows(decisions, limits), SizeGuard(limits))
    if not sheet.n_rows:
        raise Invalid("The log has no decisions in that time.")
    cells = dict(zip(sheet.names, sheet.columns, strict=True))
    if roles.id_column is None and not _filled(cells[layout.case]).any():
        del cells[layout.case]
    warnings = layout.fill(cells)
    columns = []
    for name in cells:
        column, remarks = layout.described(name, cells[name])
        columns.append(column)
        warnings += remarks
    load_cells = list(cells.values()).__getitem__
    return Table(sheet.n_rows, columns, warnings, True, Conventions(None, {}, {}), (), load_cells)


def without_learned(table: Table, learned: Indexes, other: Table, cases: Indexes) -> Indexes:
    """Where both tables are logs, the other's `cases` less the learned decisions and case ids."""
    for reason in (_IS_DECISION, _IS_CASE):
        ours, theirs = (_ids(one, reason) for one in (table, other))
        if ours is not None and theirs is not None:
            seen = set(ours.take(learned).row_texts().to_pylist()) - {""}
            ids = theirs.take(cases).row_texts().to_pylist()
            cases = cases[np.array([one not in seen for one in ids], np.bool_)]
    return cases


class _Layout:
    def __init__(self, roles: Roles, earlier: Sequence[Feature]) -> None:
        schema = roles.schema
        self._roles, self._n_unexposed = roles, 0
        trained = {schema.target, *schema.other_columns}
        features = [*(f for f in earlier if f.name not in trained), *schema.features]
        self._readings = {
            feature.name: Reading.of_feature(feature)
            for feature in features
            if feature.name != roles.id_column
        } | roles.outcome_readings
        self.case, self.at, self.id = (
            _unused(name, self._readings)
            for name in (roles.id_column or CASE_ID, DECIDED_AT, DECISION_ID)
        )
        own = {self.case: _IS_CASE, self.at: _IS_TIME, self.id: _IS_DECISION}
        others = [name for name in schema.other_columns if name not in {*own, *self._readings}]
        self._group = schema.group_column if schema.group_column in others else None
        offered = {*map(column_name, roles.options.get("ignore", ())), *self._amounts()}
        self._left_out = own | {name: _WAS_LEFT_OUT for name in others if name not in offered}
        self._others = others
        inputs = [name for name in self._readings if name not in roles.late]
        self._inputs = [*inputs, *others]

    def rows(self, decisions: Iterable[Logged], limits: Limits) -> Iterator[Record]:
        late, of_outcome = self._roles.late, list(self._roles.outcome_readings)
        exposure = self._roles.schema.outcome.exposure_name
        for decision_id, at, case_id, record, outcome in decisions:
            row = {self.case: case_id, **{name: record.get(name) for name in self._inputs}}
            for name in self._others:
                row[name] = _as_cell(row[name], limits)
            if self._group and row[self._group] in (None, ""):
                row[self._group] = case_id or decision_id
            row |= dict.fromkeys(late)  # a target in a request is no outcome
            if outcome:
                row |= {name: outcome[name] for name in of_outcome if name in outcome}
                if exposure and row[exposure] is None:
                    self._n_unexposed += 1
                    row |= dict.fromkeys(late)
            row[self.at], row[self.id] = iso_date(round(at, 3)), decision_id
            yield row

    def fill(self, cells: dict[str, Cells]) -> list[Notice]:
        """Stand-ins for columns that the job's options need, and that callers seldom send."""
        schema, warnings = self._roles.schema, []
        for name in self._amounts():
            if name in cells and not (Reading("numeric").measure(cells[name]).values >= 0).all():
                cells[name] = Cells.of_values([1] * len(cells[name]))
                message = f"Not every decision has a number in {quote(name)}, so all count as 1."
                warnings.append(notice("unweighted_rows", message, name))
        order = self._roles.named("order_column")
        if order in self._others and order and not _filled(cells[order]).any():
            cells[order] = cells[self.at]
            message = f"No decision has {quote(order)}, so it holds the time of the decision."
            warnings.append(notice("absent_columns", message, order))
        if self._n_unexposed:
            name = schema.outcome.exposure_name or ""
            message = (
                f"Left out {counted(self._n_unexposed, 'outcome')} whose decision has no "
                f"{quote(name)}. Send them again with that column."
            )
            warnings.append(notice("unlabelled_rows", message, name))
        return warnings

    def described(self, name: str, cells: Cells) -> tuple[Column, list[Notice]]:
        if name in (self.case, self.id, self._group):
            keys = _TEXT.categorise(cells)
            n_missing = int((keys.key_of_row() < 0).sum())
            # One person's rows, or else one case's, stay on one side of a split.
            repeats = len(keys.keys) < len(cells) - n_missing
            may_group = repeats and name == (self._group or self.case)
            reason = self._left_out.get(name, _WAS_LEFT_OUT)
            examples = list[Any](keys.keys[:5])
            return Column(name, _TEXT, n_missing, len(keys.keys), examples, reason, may_group), []
        reading = self._readings.get(name)
        kind = "date" if name == self.at else reading.kind if reading else None
        try:
            table = _inferred(name, cells, kind)
        except Invalid:  # nobody can correct a log
            table, reading = _inferred(name, cells, "categorical"), None
        column = replace(table.columns[0], may_group=False)
        if name in self._left_out:
            return replace(column, left_out=self._left_out[name]), []
        if reading is None:
            return column, table.warnings if column.n_distinct else []
        warnings = [w for w in table.warnings if w["code"] == "empty_column"]
        if name in self._roles.late and warnings:
            message = f"No decision has an outcome yet, so {quote(name)} is empty."
            warnings = [notice("empty_column", message, name)]
        return replace(column, reading=reading), warnings

    def _amounts(self) -> list[str]:
        schema = self._roles.schema
        return [name for name in (schema.weight_column, schema.count_column) if name]


def _inferred(name: str, cells: Cells, kind: Kind | None) -> Table:
    options = ReadOptions(kinds={name: kind} if kind else {}, utc_offset=0)
    return infer_table(Sheet([name], [cells], typed=True), options)


def _as_cell(value: Any, limits: Limits) -> Any:
    """The columns that are no features were taken unchecked."""
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    return value[: limits.max_cell_length] if isinstance(value, str) else value


def _filled(cells: Cells) -> Mask:
    return cells.spread(matching(cells.texts, r"\S"))


def _unused(name: str, taken: Iterable[str]) -> str:
    while name in taken:
        name = f"logged_{name}"
    return name


def _ids(table: Table, reason: str) -> Cells | None:
    places = (index for index, column in enumerate(table.columns) if column.left_out == reason)
    return next(map(table.load_cells, places), None)
