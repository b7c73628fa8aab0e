"""Binding new rows, by column name, to the schema that a tree was trained with."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

from mctree.errors import Invalid, Notice, suggest
from mctree.limits import Limits
from mctree.model.schema import Rows, Schema
from mctree.tables.binding.coding import FeatureCoder, Unreadable, Unseen, unseen_spellings
from mctree.tables.binding.column_binding import Source, code_columns, code_labels, match_columns
from mctree.tables.columns.inference import conventions_of
from mctree.tables.columns.table import Table
from mctree.tables.formats.files import read_sheet
from mctree.tables.formats.frames import sheet_of_frame
from mctree.tables.formats.records import not_a_record, not_a_value
from mctree.tables.messages import notice, over_limit, quote, quote_all
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.cells import NotACell, spell
from mctree.tables.sheet.sheet import Places, Sheet, SizeGuard, column_name
from mctree.tables.training.groups import read_groups
from mctree.tables.values.spelling import fold
from mctree.tables.values.styles import NEARLY_ALL, survey_column

_NOT_A_FEATURE = -1
_UNKNOWN_NAMED = 10  # finding the nearest name is slow, and a request may have many unknown ones
_FLOAT_RANGE = 1e308


@dataclass(frozen=True)
class Bound:
    rows: Rows
    warnings: dict[int, list[Notice]]  # by row
    source: Sheet | Sequence[dict[str, Any]]

    def echo(self) -> tuple[list[str], Iterator[Sequence[str]]]:
        """The input's column names, and its rows as text."""
        if isinstance(self.source, Sheet):
            columns = [cells.row_texts().to_pylist() for cells in self.source.columns]
            return self.source.names, zip(*columns, strict=True)
        names = list({name: None for record in self.source for name in record})
        return names, ([_echoed(record.get(name)) for name in names] for record in self.source)


class Binder:
    """Built once for a schema; safe to share between threads."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._coders = [FeatureCoder(feature) for feature in schema.features]
        # For each name: its feature, whether a number needs no coding, and its known spellings.
        self._slots: dict[str, tuple[int, bool, dict[str, float]]] = {
            name: (_NOT_A_FEATURE, False, {}) for name in (schema.target, *schema.other_columns)
        }
        for index, coder in enumerate(self._coders):
            as_it_is = coder.feature.kind == "numeric" and not coder.reading.gap_values
            self._slots[coder.feature.name] = (index, as_it_is, coder.by_spelling)
        self._blank = [math.nan] * len(schema.features)

    def records(self, records: Sequence[Any], limits: Limits, *, strict: bool = False) -> Bound:
        if len(records) > limits.max_records:
            raise over_limit(limits, "max_records", "The request has too many records")
        slots, blank = self._slots, self._blank
        values: list[float] = []
        unseen: dict[int, Unseen] = defaultdict(dict)
        warnings: dict[int, list[Notice]] = {}
        unknown: dict[str, Notice] = {}
        for row, record in enumerate(records):
            if not isinstance(record, dict):
                raise not_a_record(row)
            coded = blank.copy()
            n_unknown = 0
            for name, value in record.items():
                slot = slots.get(name) or slots.get(column_name(name))
                if slot is None:
                    n_unknown += 1
                    if name not in unknown:
                        SizeGuard(limits).check(0, len(unknown) + 1)
                        unknown[name] = self._unknown(name, len(unknown))
                    if strict:
                        detail = f"Record {row + 1}: {unknown[name]['message']}"
                        raise Invalid(detail, field=f"records.{row}.{name}")
                    warnings.setdefault(row, []).append(unknown[name])
                    continue
                index, as_it_is, spellings = slot
                kind = type(value)
                if as_it_is and (kind is float or kind is int) and abs(value) < _FLOAT_RANGE:
                    coded[index] = value
                elif kind is str and value in spellings:
                    coded[index] = spellings[value]
                elif value is not None and index != _NOT_A_FEATURE:
                    coded[index] = self._code(index, value, row, unseen[index], limits)
            if n_unknown == len(record):
                raise self._no_column(f"Record {row + 1}", list(record), f"records.{row}")
            values += coded
        matrix = np.array(values, dtype=np.float64).reshape(len(records), len(blank))
        rows = Rows(np.ascontiguousarray(matrix.T), unseen=unseen_spellings(unseen))
        return Bound(rows, warnings, records)

    def file(
        self,
        file: BinaryIO,
        options: ReadOptions,
        limits: Limits,
        *,
        strict: bool = False,
        name: str | None = None,
        media_type: str | None = None,
    ) -> Bound:
        known = {fold(name) for name in self._slots}
        guard = SizeGuard(limits, "max_records")
        sheet = read_sheet(file, options, guard, (name, media_type), known)
        return self._sheet(sheet, options, strict=strict)

    def frame(self, X: Any, names: Sequence[str] | None = None) -> Bound:
        """Bind a data frame or array. Columns without names take `names`, by position."""
        return self._sheet(sheet_of_frame(X, names), ReadOptions(), strict=False)

    def labelled(self, table: Table, needed: Collection[str] = ()) -> tuple[Rows, list[Notice]]:
        """A dataset's rows that have a known class. It must have the columns in `needed`."""
        schema = self._schema
        found = match_columns(table.names, self._slots)
        if absent := [name for name in (schema.target, *needed) if name not in found]:
            advice = suggest(absent[0], set(table.names) - set(self._slots))
            raise Invalid(f"The dataset to test on has no column {quote_all(absent)}.{advice}")
        labels, warnings = code_labels(schema, table, found[schema.target])
        if lacking := [feature.name for feature in schema.features if feature.name not in found]:
            if len(lacking) == len(schema.features):
                raise self._no_column("The dataset to test on", table.names, None)
            message = f"The dataset to test on has no column {quote_all(lacking)}: read as gaps."
            warnings.append(notice("absent_columns", message, lacking[0]))
        source = Source(
            table.load_cells, table.n_rows, table.conventions, table.missing_values, Places()
        )
        rows, strays = code_columns(schema, self._coders, source, found)
        kinds = {feature.name: feature.kind for feature in schema.features}
        for name, share, finding in strays:
            if share > 1 - NEARLY_ALL and table.columns[found[name]].reading.kind != kinds[name]:
                raise Invalid(
                    f"{finding} in the dataset to test on. Correct them, or upload it with "
                    "missing_values."
                )
            message = f"{finding} in the dataset to test on. They were read as gaps."
            warnings.append(notice("stray_values", message, name))
        keep = labels >= 0
        groups = None
        if schema.group_column is not None and schema.group_column in found:
            groups = read_groups(table, found[schema.group_column])[keep]
        values = np.compress(keep, rows.values, axis=1)
        return Rows(values, labels[keep], groups, rows.unseen), warnings

    def _sheet(self, sheet: Sheet, options: ReadOptions, *, strict: bool) -> Bound:
        found = match_columns(sheet.names, self._slots)
        if not found:
            raise self._no_column("The table", sheet.names, None)
        extra = [sheet.names[i] for i in sorted(set(range(len(sheet.names))) - {*found.values()})]
        unknown = [self._unknown(name, count) for count, name in enumerate(extra)]
        if strict and unknown:
            raise Invalid(unknown[0]["message"], field=extra[0])
        if len(unknown) > _UNKNOWN_NAMED:  # each warning is repeated on every row
            message = f"The training data had no column {quote_all(extra[_UNKNOWN_NAMED:])}."
            unknown[_UNKNOWN_NAMED:] = [notice("unknown_field", message)]
        surveys = [
            survey_column(sheet.columns[found[feature.name]], feature.kind)
            for feature in self._schema.features
            if feature.kind != "categorical" and feature.name in found
        ]
        source = Source(
            sheet.columns.__getitem__,
            sheet.n_rows,
            conventions_of(sheet, options, surveys),
            [fold(word) for word in options.missing_values],
            sheet.places,
        )
        rows, strays = code_columns(self._schema, self._coders, source, found)
        for name, _, finding in strays:
            raise Invalid(f"{finding}. Correct them, or name them in missing_values.", field=name)
        warnings = dict.fromkeys(range(sheet.n_rows), unknown) if unknown else {}
        if sheet.warnings:  # what concerns the whole file is said once
            warnings[0] = sheet.warnings + unknown
        return Bound(rows, warnings, sheet)

    def _code(self, index: int, value: Any, row: int, unseen: Unseen, limits: Limits) -> float:
        coder = self._coders[index]
        name = coder.feature.name
        if isinstance(value, str) and len(value) > limits.max_cell_length:
            raise SizeGuard(limits).long_cell(f"in field {quote(name)} of record {row + 1}")
        try:
            return coder.value(value, unseen)
        except NotACell:
            raise not_a_value(row, name) from None
        except Unreadable:
            wanted = "a date, such as 2024-03-31" if coder.feature.kind == "date" else "a number"
            raise Invalid(
                f"Field {quote(name)} of record {row + 1} is {quote(value)}, but must be "
                f"{wanted}, or null for a gap.",
                field=f"records.{row}.{name}",
            ) from None

    def _unknown(self, name: str, n_before: int) -> Notice:
        advice = suggest(name, self._slots) if n_before < _UNKNOWN_NAMED else ""
        message = f"The training data had no column {quote(name)}.{advice}"
        return notice("unknown_field", message, name)

    def _no_column(self, what: str, names: Sequence[str], field: str | None) -> Invalid:
        features = [feature.name for feature in self._schema.features]
        given = f" It has {quote_all(names)}.{suggest(names[0], features)}" if names else ""
        return Invalid(
            f"{what} names no column of the training data, such as {quote_all(features)}.{given}",
            field=field,
        )


def _echoed(value: Any) -> str:
    return str(value) if isinstance(value, list | dict) else spell(value)[0]
