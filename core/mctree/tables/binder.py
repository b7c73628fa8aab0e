"""Binding new rows, by column name, to the schema that a tree was trained with."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

from mctree.errors import Invalid, Notice, suggest
from mctree.limits import Limits
from mctree.model.schema import Feature, Rows, Schema
from mctree.tables.cells import Cells, Floats, NotACell, spell
from mctree.tables.coding import FeatureCoder, Unreadable, Unseen
from mctree.tables.files import read_sheet
from mctree.tables.frames import sheet_of_frame
from mctree.tables.groups import read_groups
from mctree.tables.inference import NOUNS, conventions_of, strays_of
from mctree.tables.labels import ClassFinder, unlabelled_rows
from mctree.tables.messages import counted, notice, over_limit, quote, quote_all
from mctree.tables.read_options import ReadOptions
from mctree.tables.reading import GAP, Reading
from mctree.tables.records import not_a_record, not_a_value
from mctree.tables.sheet import Places, Sheet, column_name
from mctree.tables.size import SizeGuard
from mctree.tables.spelling import fold
from mctree.tables.styles import NEARLY_ALL, Conventions, survey_column
from mctree.tables.table import Table

_NOT_A_FEATURE = -1
_NOT_A_CLASS = -2
_SUGGESTIONS = 20  # finding the nearest name is slow, and a request may have many unknown ones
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
        rows = Rows(np.ascontiguousarray(matrix.T), unseen=_spellings(unseen))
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
        schema, places = self._schema, Places()
        found = self._match(table.names)
        if absent := [name for name in (schema.target, *needed) if name not in found]:
            advice = suggest(absent[0], set(table.names) - set(self._slots))
            raise Invalid(f"The dataset to test on has no column {quote_all(absent)}.{advice}")
        labels, warnings = self._labels(table, found[schema.target])

        def strays(feature: Feature, cells: Cells, share: float, examples: str) -> None:
            finding = (
                f"Column {quote(feature.name)} held {NOUNS[feature.kind]}s in training, but the "
                f"dataset to test on has {examples}"
            )
            if share > 1 - NEARLY_ALL and not self._own_kind(table, found, feature):
                raise Invalid(f"{finding}. Correct them, or upload it with missing_values.")
            warnings.append(notice("stray_values", f"{finding}, read as gaps.", feature.name))

        values, unseen = self._columns(
            found,
            table.load_cells,
            table.n_rows,
            table.conventions,
            table.missing_values,
            places,
            strays,
        )
        if lacking := [f.name for f in schema.features if f.name not in found]:
            if len(lacking) == len(schema.features):
                raise self._no_column("The dataset to test on", table.names, None)
            message = f"The dataset to test on has no column {quote_all(lacking)}: read as gaps."
            warnings.append(notice("absent_columns", message, lacking[0]))
        keep = labels >= 0
        groups = None
        if schema.group_column in found:
            groups = read_groups(table, found[schema.group_column])[keep]
        return Rows(np.compress(keep, values, axis=1), labels[keep], groups, unseen), warnings

    @staticmethod
    def _own_kind(table: Table, found: dict[str, int], feature: Feature) -> bool:
        return table.columns[found[feature.name]].reading.kind == feature.kind

    def _labels(self, table: Table, index: int) -> tuple[Any, list[Notice]]:
        target, classes = self._schema.target, self._schema.classes
        reading = Reading.from_json(self._schema.reading.get("target", {"kind": "categorical"}))
        finder = ClassFinder(classes, reading)
        cells = table.load_cells(index).distinct()
        texts = cells.texts.to_pylist()
        found = [GAP if fold(t) in table.missing_values else finder.find(t) for t in texts]
        codes = np.array([_NOT_A_CLASS if code is None else code for code in found], np.int32)
        labels = cells.spread(codes)
        warnings = unlabelled_rows(target, np.flatnonzero(labels == GAP), " to test on")
        n_foreign, n_known = int((labels == _NOT_A_CLASS).sum()), int((labels >= 0).sum())
        if n_foreign:
            foreign = [text for text, code in zip(texts, found, strict=True) if code is None]
            finding = (
                f"Column {quote(target)} has {quote_all(foreign)} in {counted(n_foreign, 'row')} "
                f"to test on, but the classes are {quote_all(classes)}."
            )
            if n_foreign >= n_known:
                raise Invalid(f"{finding} Spell the labels as in training.")
            message = f"{finding} No tree can get those right, and the figures leave them out."
            warnings.append(notice("unknown_classes", message, target))
        if not n_known:
            raise Invalid(f"The dataset to test on has no labels in column {quote(target)}.")
        return labels, warnings

    def _sheet(self, sheet: Sheet, options: ReadOptions, *, strict: bool) -> Bound:
        found = self._match(sheet.names)
        if not found:
            raise self._no_column("The table", sheet.names, None)
        extra = [name for i, name in enumerate(sheet.names) if i not in set(found.values())]
        unknown = [self._unknown(name, count) for count, name in enumerate(extra)]
        if strict and unknown:
            raise Invalid(unknown[0]["message"], field=extra[0])

        def strays(feature: Feature, cells: Cells, share: float, examples: str) -> None:
            raise Invalid(
                f"Column {quote(feature.name)} must hold {NOUNS[feature.kind]}s, but has "
                f"{examples}. Correct them, or name them in missing_values.",
                field=feature.name,
            )

        surveys = [
            survey_column(sheet.columns[found[feature.name]], feature.kind)
            for feature in self._schema.features
            if feature.kind != "categorical" and feature.name in found
        ]
        values, unseen = self._columns(
            found,
            sheet.columns.__getitem__,
            sheet.n_rows,
            conventions_of(sheet, options, surveys),
            [fold(word) for word in options.missing_values],
            sheet.places,
            strays,
        )
        warnings = dict.fromkeys(range(sheet.n_rows), unknown) if unknown else {}
        if sheet.warnings:  # what concerns the whole file is said once
            warnings[0] = sheet.warnings + unknown
        return Bound(Rows(values, unseen=unseen), warnings, sheet)

    def _columns(
        self,
        found: dict[str, int],
        load: Callable[[int], Cells],
        n_rows: int,
        conventions: Conventions,
        gap_words: Sequence[str],
        places: Places,
        on_strays: Callable[[Feature, Cells, float, str], None],
    ) -> tuple[Floats, dict[int, tuple[Any, ...]]]:
        values = np.full((len(self._coders), n_rows), np.nan)
        unseen: dict[int, Unseen] = defaultdict(dict)
        delimiter = self._schema.reading.get("delimiter")
        for index, coder in enumerate(self._coders):
            feature = coder.feature
            if feature.name not in found:
                continue
            cells = load(found[feature.name])
            if feature.kind == "categorical":
                values[index] = coder.categories(cells, gap_words, unseen[index])
                continue
            survey = survey_column(cells, feature.kind)
            measured = coder.measure(cells, gap_words, survey, conventions, delimiter)
            values[index] = cells.spread(measured.values)
            if measured.unreadable.any():
                n_strays = cells.spread(measured.unreadable).sum()
                share = n_strays / (n_strays + np.count_nonzero(~np.isnan(values[index])))
                on_strays(feature, cells, share, strays_of(cells, measured.unreadable, places))
        return values, _spellings(unseen)

    def _match(self, names: Sequence[str]) -> dict[str, int]:
        """Each known name's column: of that very name, or else of it in another case."""
        found = {name: index for index, name in enumerate(names) if name in self._slots}
        wanted: dict[str, list[str]] = defaultdict(list)
        for name in self._slots.keys() - found.keys():
            wanted[fold(name)].append(name)
        for index, name in enumerate(names):
            if name not in self._slots and len(wanted[fold(name)]) == 1:
                found.setdefault(wanted[fold(name)][0], index)
        return found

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
        advice = suggest(name, self._slots) if n_before < _SUGGESTIONS else ""
        message = f"The training data had no column {quote(name)}.{advice}"
        return notice("unknown_field", message, name)

    def _no_column(self, what: str, names: Sequence[str], field: str | None) -> Invalid:
        features = [feature.name for feature in self._schema.features]
        given = f" It has {quote_all(names)}.{suggest(names[0], features)}" if names else ""
        return Invalid(
            f"{what} names no column of the training data, such as {quote_all(features)}.{given}",
            field=field,
        )


def _spellings(unseen: dict[int, Unseen]) -> dict[int, tuple[Any, ...]]:
    return {i: tuple(label for _, label in new.values()) for i, new in unseen.items() if new}


def _echoed(value: Any) -> str:
    return str(value) if isinstance(value, list | dict) else spell(value)[0]
