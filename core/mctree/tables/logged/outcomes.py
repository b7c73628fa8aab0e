"""Outcomes that arrive after their decisions, checked as those of a dataset to test on are."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mctree.errors import Invalid, Notice, suggest
from mctree.messages import counted, notice, quote, quote_all, refused
from mctree.model.rows import Label
from mctree.tables.binding.columns import match_columns
from mctree.tables.binding.keeping import case_id_of, exact_value, values_of
from mctree.tables.columns.inference import infer_table, strays_of
from mctree.tables.columns.table import Column, Table
from mctree.tables.logged.roles import CASE_ID, DECISION_ID, Roles
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.cells import Cells
from mctree.tables.sheet.sheet import Places, Sheet
from mctree.tables.training.labelled import read_outcomes
from mctree.tables.values.reading import GAP, Reading

Values = dict[str, Any] | None  # by column; None takes an outcome back


class LateOutcome(NamedTuple):
    is_of_case: bool  # else of one decision
    id: str
    values: Values


def infer_outcomes(roles: Roles, sheet: Sheet, options: ReadOptions) -> Table:
    """Ids, and columns that are passed over, are text: nothing in them is a reason to refuse."""
    read = match_columns(sheet.names, roles.outcome_readings).values()
    as_text = {name: "categorical" for at, name in enumerate(sheet.names) if at not in read}
    return infer_table(sheet, options.model_copy(update={"kinds": as_text | options.kinds}))


def late_outcomes(
    roles: Roles, labels: Sequence[Label], table: Table
) -> tuple[list[LateOutcome], list[Notice]]:
    """One for each row. `labels` are the model's classes, if it has any."""
    ids = _ids(roles, table)
    values, warnings = _values(roles, labels, table)
    first: dict[tuple[bool, str], int] = {}
    for row, key in enumerate(ids):
        if values[earlier := first.setdefault(key, row)] != values[row]:
            places = Places().names(np.array([earlier, row]))
            raise Invalid(f"{quote(key[1])} has two different outcomes, in {places}. Send one.")
    if n_empty := values.count(None):
        message = (
            f"The outcome is empty in {counted(n_empty, 'row')}, whose decisions now have none."
        )
        warnings.append(notice("unlabelled_rows", message, roles.schema.target))
    return [LateOutcome(*key, of_row) for key, of_row in zip(ids, values, strict=True)], warnings


def _ids(roles: Roles, table: Table) -> list[tuple[bool, str]]:
    """A row's decision goes before its case. An answer in CSV has both."""
    offered = list(dict.fromkeys([DECISION_ID, roles.id_column or CASE_ID, CASE_ID]))
    found, rows = match_columns(table.names, offered), np.arange(table.n_rows)
    names = [name for name in offered if name in found][: 1 + (DECISION_ID in found)]
    if not names:
        wanted = " or ".join(map(quote, filter(None, [roles.id_column, DECISION_ID])))
        advice = suggest(roles.id_column or DECISION_ID, table.names)
        raise Invalid(f"The outcomes need a column {wanted}, to say whose they are.{advice}")
    columns = {name: values_of(table.load_cells(found[name]), rows) for name in names}
    ids = []
    for row in range(table.n_rows):
        given = ((name, case_id_of(values[row], name, row)) for name, values in columns.items())
        key = next(((name != DECISION_ID, text) for name, text in given if text), None)
        if key is None:
            raise refused(names[-1], f"It is empty in {Places().name(row)}. Each row needs its id.")
        ids.append(key)
    return ids


def _values(
    roles: Roles, labels: Sequence[Label], table: Table
) -> tuple[list[Values], list[Notice]]:
    schema, readings, rows = roles.schema, roles.outcome_readings, np.arange(table.n_rows)
    found, exposure = match_columns(table.names, readings), schema.outcome.exposure_name
    if absent := [name for name in roles.late if name not in found]:
        advice = suggest(absent[0], set(table.names) - set(found))
        raise Invalid(f"The outcomes have no column {quote_all(absent)}.{advice}")
    # Without an exposure here, the one in each decision's record stands.
    checked = _with_ones(table, exposure) if exposure and exposure not in found else table
    read, warnings = read_outcomes(schema, checked, rows)
    if read.labels is None:
        return [None] * table.n_rows, warnings
    columns: dict[str, Sequence[Any]] = {}
    if read.target is None:
        _refuse_foreign(table, found[schema.target], read.labels == len(labels), labels)
        columns[schema.target] = [labels[code] for code in read.labels.tolist()]
    for name, numbers in (schema.target, read.target), (exposure, read.exposure):
        if name is not None and name in found and numbers is not None:
            columns[name] = [exact_value(readings[name], number) for number in numbers.tolist()]
    if (status := roles.named("event_column")) and read.events is not None:
        cells = table.load_cells(found[status])
        cells = cells.as_words() if readings[status].kind == "categorical" else cells.as_codes()
        event, states = roles.options["event_value"], values_of(cells, rows)
        columns[status] = [event if had else s for had, s in zip(read.events, states, strict=True)]
    return _by_row(columns, (read.labels != GAP).tolist()), warnings


def _by_row(columns: Mapping[str, Sequence[Any]], known: list[bool]) -> list[Values]:
    rows = zip(known, zip(*columns.values(), strict=True), strict=True)
    return [dict(zip(columns, row, strict=True)) if is_known else None for is_known, row in rows]


def _refuse_foreign(
    table: Table, index: int, foreign: np.ndarray[Any, Any], labels: Sequence[Label]
) -> None:
    """A slip of the pen would count as an error of the model, and be learned as a class."""
    if foreign.any():
        cells = Cells.of_texts(table.load_cells(index).row_texts())
        entries = np.zeros(len(cells.entries), np.bool_)
        entries[cells.entry_of(np.flatnonzero(foreign))] = True
        finding = f"It has {strays_of(cells, entries, Places())}"
        raise refused(table.names[index], f"{finding}, but the classes are {quote_all(labels)}.")


def _with_ones(table: Table, name: str) -> Table:
    ones, n_columns = Cells.of_numbers(np.ones(table.n_rows)), len(table.columns)
    return replace(
        table,
        columns=[*table.columns, Column(name, Reading("numeric"), 0, 1, [1])],
        load_cells=lambda index: table.load_cells(index) if index < n_columns else ones,
    )
