"""Binding new rows, by column name, to the schema that a tree was trained with."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, BinaryIO

import numpy as np

from mctree.errors import Invalid, Notice, suggest
from mctree.limits import Limits, over_limit
from mctree.messages import notice, quote, quote_all, refused
from mctree.model.arrays import Floats
from mctree.model.rows import Rows
from mctree.model.schema import Feature, Schema
from mctree.model.tree import Tree
from mctree.tables.binding.absent import lacks_columns, refuse_misspelt
from mctree.tables.binding.coding import FeatureCoder, Unreadable, Unseen, unseen_spellings
from mctree.tables.binding.columns import Source, code_columns, match_columns, no_column
from mctree.tables.columns.inference import gap_words_of
from mctree.tables.formats.files import read_sheet
from mctree.tables.formats.frames import NO_LIMITS, is_records, sheet_of_frame
from mctree.tables.formats.records import RECORDS, not_a_record, not_a_value
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.cells import Cells, NotACell, matching, spell
from mctree.tables.sheet.sheet import Places, Sheet, SizeGuard, column_name
from mctree.tables.values.spelling import fold
from mctree.tables.values.styles import conventions_of, survey_column

_NOT_A_FEATURE, _CASE_ID = -1, -2
_UNKNOWN_NAMED = 10  # finding the nearest name is slow, and a request may have many unknown ones
_FLOAT_RANGE = 1e308

# A name's feature, its place among the tested, whether a number needs no coding, and its spellings.
# Those are None for categories that no test needs.
_Slot = tuple[int, int, bool, dict[str, float] | None]


@dataclass(frozen=True)
class Bound:
    rows: Rows
    warnings: dict[int, list[Notice]]  # by row
    source: Sheet | Sequence[dict[str, Any]]
    notices: Sequence[Notice] = ()  # the warnings about a whole file, which its first row has too
    gap_words: Sequence[tuple[str, ...]] = ()  # the user's, for each column of a file

    def echo(self) -> tuple[list[str], Iterator[Sequence[str]]]:
        """The input's column names, and its rows as text."""
        if isinstance(self.source, Sheet):
            columns = (cells.row_texts().to_pylist() for cells in self.source.columns)
            return self.source.names, zip(*columns, strict=True)
        blank = {name: "" for record in self.source for name in record}
        rows = (blank | {name: _echoed(value) for name, value in r.items()} for r in self.source)
        return list(blank), (list(row.values()) for row in rows)


class Binder:
    """Built once for a schema; safe to share between threads.

    Given a tree, or the features that it tests, it leaves the values of the others undefined.
    Records and files still have their numbers and dates checked. Only with the tree itself can it
    refuse a record that misspells a column on its path. A `case_column` holds the caller's own
    ids, and is no unknown field.
    """

    def __init__(
        self,
        schema: Schema,
        tested: Tree | Collection[int] | None = None,
        case_column: str | None = None,
    ) -> None:
        self._schema, self._has_tree = schema, tested is not None
        self._tree = tested if isinstance(tested, Tree) else None
        tested = tested.tested_features if isinstance(tested, Tree) else tested
        # An exposure is read as one more feature, which a record or a file may lack.
        self._extended = replace(schema, features=(*schema.features, *_exposure(schema)))
        self._coders = dict(enumerate(map(FeatureCoder, self._extended.features)))
        if tested is not None:
            tested = [*tested, *range(len(schema.features), len(self._coders))]
        self._tested = self._coders if tested is None else {i: self._coders[i] for i in tested}
        self._checked = {
            index: coder
            for index, coder in self._coders.items()
            if index in self._tested or coder.feature.kind != "categorical"
        }
        self._places = np.array(list(self._tested), dtype=np.intp)
        place_of = {index: place for place, index in enumerate(self._tested)}
        self._place_by_feature = np.array([[place_of.get(i, -1)] for i in self._coders], np.intp)
        self._slots: dict[str, _Slot] = dict.fromkeys(
            (schema.target, *schema.other_columns), (_NOT_A_FEATURE, -1, False, {})
        )
        for index, coder in self._coders.items():
            as_it_is = coder.takes_numbers_as_they_are
            spellings = coder.by_spelling if index in self._checked else None
            self._slots[coder.feature.name] = index, place_of.get(index, -1), as_it_is, spellings
        self._case_only = case_column if case_column not in self._slots else None
        if self._case_only is not None:
            self._slots[self._case_only] = _CASE_ID, -1, False, {}
        self.case_column, self.names = case_column, frozenset(self._slots)
        self._by_folded: dict[str, list[str]] = {}
        for name in self._slots:
            self._by_folded.setdefault(fold(name), []).append(name)
        self._blank = [math.nan] * (len(self._tested) + 1)  # the untested share the last place

    def records(
        self,
        records: Sequence[Any],
        limits: Limits,
        *,
        strict: bool = False,
        allow_absent_columns: bool = False,
    ) -> Bound:
        if len(records) > limits.max_records:
            raise over_limit(limits, "max_records", "The request has too many records")
        if len(records) * len(self._coders) > limits.max_cells:
            raise over_limit(
                limits, "max_cells", "The records, with all their columns, are too many"
            )
        slots, blank, longest = self._slots, self._blank, limits.max_cell_length
        values: list[float] = []
        unseen: dict[int, Unseen] = defaultdict(dict)
        warnings: dict[int, list[Notice]] = {}
        unknown: dict[str, Notice] = {}
        rows_with: dict[str, list[int]] = defaultdict(list)  # each unknown field
        for row, record in enumerate(records):
            if not isinstance(record, dict):
                raise not_a_record(row)
            coded = blank.copy()
            found: list[Notice] = []
            n_unknown = 0
            for name, value in record.items():
                slot = slots.get(name) or self._slot_in_other_form(name, record)
                if slot is None:
                    n_unknown += 1
                    if name not in unknown:
                        SizeGuard(limits).check(0, len(unknown) + 1)
                        unknown[name] = self._unknown(name, len(unknown))
                    if strict:
                        detail = f"Record {row + 1}: {unknown[name]['message']}"
                        raise Invalid(detail, field=f"records.{row}.{name}")
                    found.append(unknown[name])
                    rows_with[name].append(row)
                    continue
                index, place, as_it_is, spellings = slot
                kind = type(value)
                if as_it_is and (kind is float or kind is int) and abs(value) < _FLOAT_RANGE:
                    coded[place] = value
                elif spellings is None:
                    if kind is not str or len(value) > longest:
                        self._code(index, value, row, {}, None, limits)
                elif kind is str and value in spellings:
                    coded[place] = spellings[value]
                elif index == _CASE_ID:
                    n_unknown += 1  # alone, it makes no record
                elif value is not None and index != _NOT_A_FEATURE:
                    notes = None if strict else found
                    coded[place] = self._code(index, value, row, unseen[index], notes, limits)
            if n_unknown == len(record):
                raise no_column(self._schema, f"Record {row + 1}", list(record), f"records.{row}")
            if found:
                warnings[row] = found
            values += coded
        matrix = self._matrix(values, len(records))
        if unknown and self._tree and not allow_absent_columns:

            def is_null(row: int, index: int, _: str) -> bool:
                named = (slots.get(n) or self._slot_in_other_form(n, {}) for n in records[row])
                return any(slot and slot[0] == index for slot in named)

            by_name = {name: np.array(rows) for name, rows in rows_with.items()}
            refuse_misspelt(self._tree, self._schema, matrix, by_name, is_null)
        return Bound(
            self._rows(Rows(matrix, unseen=unseen_spellings(unseen) if unseen else {}), RECORDS),
            warnings,
            records,
        )

    def file(
        self,
        file: BinaryIO,
        options: ReadOptions,
        limits: Limits,
        *,
        strict: bool = False,
        allow_absent_columns: bool = False,
        name: str | None = None,
        media_type: str | None = None,
    ) -> Bound:
        guard = SizeGuard(limits, "max_records")
        encoding = self._schema.reading.get("encoding")
        sheet = read_sheet(file, options, guard, name, media_type, self._by_folded, encoding)
        guard.check_cells(sheet.n_rows * len(self._coders))
        return self._sheet(sheet, options, self._checked, strict, allow_absent_columns)

    def frame(
        self, X: Any, names: Sequence[str] | None = None, *, allow_absent_columns: bool = False
    ) -> Bound:
        """Bind a data frame, an array or records. Columns without names take `names`, in order."""
        if is_records(X):
            records = [{str(k): v for k, v in r.items()} if isinstance(r, dict) else r for r in X]
            return self.records(records, NO_LIMITS, allow_absent_columns=allow_absent_columns)
        wanted = {fold(coder.feature.name) for coder in self._tested.values()}
        sheet = sheet_of_frame(X, names, wanted if self._has_tree else None)
        return self._sheet(sheet, ReadOptions(), self._tested, False, allow_absent_columns)

    def known_name(self, name: str, record: dict[str, Any]) -> str | None:
        """Which of `names` a field is. As in a file, it may have other spaces or another case."""
        if name in self._slots or (name := column_name(name)) in self._slots:
            return name
        alike = [known for known in self._by_folded.get(fold(name), ()) if known not in record]
        return alike[0] if len(alike) == 1 else None

    def coder_of(self, name: str) -> tuple[int, FeatureCoder] | None:
        """Of a known name that is a feature or the exposure, with its place among those."""
        index = self._slots[name][0]
        return None if index < 0 else (index, self._coders[index])

    def _sheet(
        self,
        sheet: Sheet,
        options: ReadOptions,
        coders: Mapping[int, FeatureCoder],
        strict: bool,
        allow_absent_columns: bool,
    ) -> Bound:
        found = match_columns(sheet.names, self._slots)
        if found.keys() <= {self._case_only}:
            raise no_column(self._schema, "The table", sheet.names)
        others = sorted(set(range(len(sheet.names))) - {*found.values()})
        extra = [sheet.names[index] for index in others]
        features = self._schema.features
        needed = (features[index].name for index in self._tested if index < len(features))
        absent = [name for name in needed if name not in found]
        if absent and self._has_tree and not allow_absent_columns:
            raise lacks_columns(absent, extra)
        unknown = [self._unknown(name, count) for count, name in enumerate(extra)]
        if strict and unknown:
            raise Invalid(unknown[0]["message"], field=extra[0])
        if len(unknown) > _UNKNOWN_NAMED:  # each warning is repeated on every row
            message = f"The training data had no column {quote_all(extra[_UNKNOWN_NAMED:])}."
            unknown[_UNKNOWN_NAMED:] = [notice("unknown_field", message)]
        for coder in coders.values():
            if (at := found.get(coder.feature.name)) is not None:
                sheet.columns[at] = coder.as_trained(sheet.columns[at])
        surveys = {
            found[feature.name]: survey_column(sheet.columns[found[feature.name]], feature.kind)
            for feature in (coder.feature for coder in coders.values())
            if feature.kind != "categorical" and feature.name in found
        }
        source = Source(
            sheet.columns.__getitem__,
            sheet.n_rows,
            conventions_of(sheet.delimiter, options.styles(), surveys.values()),
            gap_words_of(sheet.names, options)[1],
            sheet.places,
            surveys,
            options.latest_year,
            [] if options.utc_offset is None else [(options.utc_offset,)] * len(sheet.names),
        )
        present = {i: c for i, c in coders.items() if i in self._tested or c.feature.name in found}
        rows, strays, style_warnings = code_columns(self._extended, present, source, found)
        for name, _, finding in strays:
            raise Invalid(f"{finding}. Correct them, or name them in missing_values.", field=name)
        if sheet.encoding and not options.encoding:
            self._refuse_garbled(rows, sheet.encoding)
        if extra and self._tree and sheet.places is RECORDS and not allow_absent_columns:
            self._refuse_misspelt(
                self._tree, rows, {sheet.names[i]: sheet.columns[i] for i in others}
            )
        notices = list(sheet.warnings)
        if absent and self._has_tree:
            message = (
                f"The table has no column {quote_all(absent)}, which the tree tests. Every row "
                "was taken as missing there, so labels may differ from those of the full table."
            )
            notices.append(notice("absent_columns", message, absent[0]))
        warnings = dict.fromkeys(range(sheet.n_rows), unknown) if unknown else {}
        for warning, affected in (style_warnings[i] for i in style_warnings if i in self._tested):
            notices.append(warning)
            warnings |= {row: [*warnings.get(row, ()), warning] for row in affected.tolist()}
        if notices:
            warnings[0] = notices + unknown
        return Bound(self._rows(rows, sheet.places), warnings, sheet, notices, source.gap_words)

    def _matrix(self, values: list[float], n_rows: int) -> Floats:
        """[feature, row], from the places of each row in turn."""
        if n_rows == 1:  # the commonest request, in half the time
            values[-1] = 0
            return np.array(values, np.float64).take(self._place_by_feature)
        matrix = np.zeros((len(self._coders), n_rows))  # it takes memory only where written
        matrix[self._places] = np.array(values, np.float64).reshape(-1, len(self._blank)).T[:-1]
        return matrix

    def _rows(self, coded: Rows, places: Places) -> Rows:
        """With the exposure in its own place, if any row has one."""
        if len(coded.values) == len(self._schema.features):
            return coded
        exposure = coded.values[-1]
        if len(negative := np.flatnonzero(exposure < 0)):
            finding = f"It is negative in {places.names(negative)}. An exposure is 0 or more."
            raise refused(self._extended.features[-1].name, finding)
        known = None if np.isnan(exposure).all() else exposure
        return replace(coded, values=coded.values[:-1], exposure=known)

    def _refuse_garbled(self, rows: Rows, encoding: str) -> None:
        """One category beyond ASCII that training knew would show that the encoding is right."""
        foreign = {
            index: [code for text, code in coder.by_spelling.items() if not text.isascii()]
            for index, coder in self._tested.items()
        }
        if any(np.isin(rows.values[index], codes).any() for index, codes in foreign.items()):
            return
        for index, values in rows.unseen.items():
            if foreign.get(index) and (odd := [v for v in values if not str(v).isascii()]):
                raise Invalid(
                    f"Read as {encoding}, column {quote(self._coders[index].feature.name)} has "
                    f"{quote_all(odd)}, which training had not. Set encoding, or save as UTF-8.",
                    field="encoding",
                )

    def _refuse_misspelt(self, tree: Tree, rows: Rows, extra: Mapping[str, Cells]) -> None:
        """A file shows no nulls, but a field that ever stands beside a column is another."""
        filled = {n: np.flatnonzero(c.spread(matching(c.texts, "."))) for n, c in extra.items()}
        beside = cache(lambda index, name: not np.isnan(rows.values[index, filled[name]]).all())
        refuse_misspelt(tree, self._schema, rows.values, filled, lambda _, *pair: beside(*pair))

    def _slot_in_other_form(self, name: str, record: dict[str, Any]) -> _Slot | None:
        known = self.known_name(name, record)
        return None if known is None else self._slots[known]

    def _code(
        self,
        index: int,
        value: Any,
        row: int,
        unseen: Unseen,
        warnings: list[Notice] | None,
        limits: Limits,
    ) -> float:
        coder = self._coders[index]
        name = coder.feature.name
        if isinstance(value, str) and len(value) > limits.max_cell_length:
            raise SizeGuard(limits).long_cell(f"in field {quote(name)} of record {row + 1}")
        try:
            return coder.value(value, unseen, warnings)
        except NotACell:
            raise not_a_value(row, name) from None
        except Unreadable as wanted:
            raise Invalid(
                f"Field {quote(name)} of record {row + 1} is {quote(value)}, but must be "
                f"{wanted}, or null for a missing value.",
                field=f"records.{row}.{name}",
            ) from None

    def _unknown(self, name: str, n_before: int) -> Notice:
        advice = suggest(name, self._slots) if n_before < _UNKNOWN_NAMED else ""
        message = f"The training data had no column {quote(name)}.{advice}"
        return notice("unknown_field", message, name)


def _exposure(schema: Schema) -> list[Feature]:
    name, reading = schema.outcome.exposure_name, schema.reading.get("exposure_column", {})
    return [] if name is None else [Feature(name, "numeric", reading=reading)]


def _echoed(value: Any) -> str:
    return str(value) if isinstance(value, list | dict) else spell(value)[0]
