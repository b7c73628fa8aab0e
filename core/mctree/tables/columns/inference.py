"""From a sheet to a table: each column's kind, and how to read it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow.compute as pc

from mctree.errors import Invalid, Notice
from mctree.messages import (
    LARGEST_EXACT_INTEGER,
    json_number,
    listing,
    notice,
    quote,
    quote_all,
    refused,
)
from mctree.model.arrays import Floats, Mask
from mctree.model.schema import Kind
from mctree.tables.columns import identifiers, remarks, settling
from mctree.tables.columns.table import Column, Table, find_column
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.cells import Cells, as_given, as_mask, matching
from mctree.tables.sheet.sheet import Places, Sheet
from mctree.tables.threads import map_ahead
from mctree.tables.values.dates import iso_date
from mctree.tables.values.reading import GAP, Measured, Reading, commonest_entries
from mctree.tables.values.spelling import fold, fold_all
from mctree.tables.values.styles import (
    NEARLY_ALL,
    Conventions,
    Survey,
    are_lists,
    conventions_of,
    entries_with_digits,
    settle_style,
    survey_column,
)

NOUNS = {"numeric": "number", "date": "date"}

_EXAMPLES = 5
_EXAMPLE_LENGTH = 100
_ROWS_FOR_THREADS = 50_000
_STRAYS_REMEMBERED = 200
_MANY_VALUES = 20  # as categories, they would be of no use
_FEW_WORDS = 10
_LEADING_ZERO = r"^\s*0[0-9]+\s*$"
_NAME_OF_CODES = re.compile(r"(?i)icd|code|diag|(?<![a-z])dx")
_LEFT_OUT: dict[identifiers.Role, str] = {
    "identifier": "looks like an identifier",
    "repeating_identifier": "looks like an identifier that repeats",
    "free_text": "looks like free text",
}


def infer_table(sheet: Sheet, options: ReadOptions, verbatim: str | None = None) -> Table:
    """In the column `verbatim`, each spelling is a value."""
    told = {find_column(sheet.names, name, "kinds"): kind for name, kind in options.kinds.items()}
    everywhere, gap_words = gap_words_of(sheet.names, options)
    unnamed = {w.get("column") for w in sheet.warnings if w["code"] == "unnamed_column"}
    judges = []
    for index, (name, cells) in enumerate(zip(sheet.names, sheet.columns, strict=True)):
        as_text = Reading("categorical", None, "", gap_words[index], options.merge_spellings)
        if name == verbatim:
            as_text = Reading("categorical", merge_spellings=False, verbatim=True)
        known_as = "" if index == 0 and name in unnamed else name
        judges.append(_Judge(name, known_as, cells, told.get(index), as_text, sheet.places))
    surveys = [judge.likely_kind() for judge in judges]
    conventions = conventions_of(sheet.delimiter, options.styles(), filter(None, surveys))
    conventions = replace(conventions, encoding=sheet.encoding)

    def judged(index: int) -> Column:
        judge, survey = judges[index], surveys[index]
        column = survey and judge.as_measured(survey, conventions, options)
        own_words = tuple(word for word in gap_words[index] if word not in everywhere)
        return replace(column or judge.as_categories(), missing_values=own_words)

    each = map_ahead if sheet.n_rows >= _ROWS_FOR_THREADS else map
    columns = list(each(judged, range(len(judges))))
    warnings = sheet.warnings + [warning for judge in judges for warning in judge.warnings]
    for name, words in options.gap_words().items():
        unmatched = sorted(set(map(fold, words)))
        for i in range(len(columns)) if name == "*" else [find_column(sheet.names, name, "")]:
            unmatched = remarks.unmatched_gaps(unmatched, sheet.columns[i], columns[i].reading)
        if unmatched:
            where = "" if name == "*" else f" of column {quote(name)}"
            message = f"No cell{where} is {quote_all(unmatched)}, which missing_values names."
            warnings.append(notice("unmatched_gap", message, None if name == "*" else name))
    load_cells = sheet.columns.__getitem__
    return Table(sheet.n_rows, columns, warnings, sheet.typed, conventions, everywhere, load_cells)


def gap_words_of(
    names: list[str], options: ReadOptions
) -> tuple[tuple[str, ...], list[tuple[str, ...]]]:
    """The user's spellings of a gap, folded: those of every column, and all of each column's."""
    given = options.gap_words()
    everywhere = tuple(sorted(set(map(fold, given.pop("*")))))
    by_column = [everywhere] * len(names)
    for name, words in given.items():
        index = find_column(names, name, "missing_values")
        by_column[index] = tuple(sorted({*by_column[index], *map(fold, words)}))
    return everywhere, by_column


def strays_of(cells: Cells, unreadable: Mask, places: Places) -> str:
    """The first few cells that could not be read, each with its row."""
    rows = np.flatnonzero(cells.spread(unreadable))
    found = zip(cells.texts_of(cells.entry_of(rows[:5])), rows.tolist(), strict=False)
    return listing([f"{quote(text)} ({places.name(row)})" for text, row in found], len(rows))


@dataclass
class _Judge:
    """Describes one column, adding to `warnings`."""

    name: str
    known_as: str  # "" for a first column that the file gave no name
    cells: Cells
    told: Kind | None
    as_text: Reading
    places: Places
    warnings: list[Notice] = field(default_factory=list)

    def likely_kind(self) -> Survey | None:
        cells, kind = self.cells, self.told or self.cells.declared
        if kind is not None:
            return None if kind == "categorical" else survey_column(cells, kind)
        with_digits = entries_with_digits(cells)
        if not with_digits.any():
            return None
        if not with_digits.all():
            as_numbers = Reading("numeric", gap_words=(*self.as_text.gap_words, "inf", "-inf"))
            words = ~as_numbers.are_gaps(cells.entries.filter(~with_digits))
            if cells.weights[~with_digits][words].sum() >= cells.weights[with_digits].sum():
                return None
        survey = survey_column(cells, "numeric", with_digits)
        if survey.share <= 0.5:
            survey = survey_column(cells, "date", with_digits)
        return survey if survey.share > 0.5 else None

    def as_measured(
        self, survey: Survey, conventions: Conventions, options: ReadOptions
    ) -> Column | None:
        """The column as numbers or dates; None if it is not that after all."""
        cells, kind = self.cells, survey.kind
        if self.told is None and are_lists(survey, conventions):
            self._read_as_codes("lists", cells.texts.filter(matching(cells.texts, ","))[0].as_py())
            return None
        style = settle_style(self.name, survey, conventions)
        reading = replace(self.as_text, kind=kind, style=style, unit=survey.unit)
        reading = reading.with_gaps(reading.gap_words)
        if kind == "date":
            reading, measured = settling.settle_dates(self.name, cells, reading, options)
        else:
            reading, measured = settling.settle_numbers(cells, reading)
        are_bands = 0 < len(measured.ends) == np.isfinite(measured.values).sum()  # <5 and >=5
        if (are_bands and self.told is None) or not self._mostly_readable(measured, kind):
            return None
        levels = measured.values[~np.isnan(measured.values)]
        ordered = np.sort(levels)
        distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)]]
        whole = kind == "numeric" and bool((distinct == np.floor(distinct)).all())
        if kind == "numeric" and self.told is None and self._are_codes(distinct, whole):
            return None
        if kind == "numeric":
            if not cells.is_numbers and settling.are_percentages(
                self.name, cells, measured.values, may_mix=self.told is not None
            ):
                largest = int(np.ceil(np.abs(distinct).max() * 1.5))
                reading = replace(reading, percent=True, largest_share=largest)
            self._warn_all(remarks.on_measurements(cells, reading, measured))
            self._warn_all(remarks.on_gap_codes(distinct))
        if measured.unreadable.any():
            reading = self._with_strays_as_gaps(reading, measured.unreadable)
        first = list(dict.fromkeys(levels[:1000].tolist()))[:_EXAMPLES]
        examples = [iso_date(value) if kind == "date" else json_number(value) for value in first]
        n_missing = int(cells.weights[np.isnan(measured.values)].sum())
        role = None
        if whole:
            values = cells.spread(measured.values)
            present = values[~np.isnan(values)]
            role = identifiers.role_of_numbers(self.known_as, present, len(distinct))
        return self._in_role(Column(self.name, reading, n_missing, len(distinct), examples), role)

    def as_categories(self) -> Column:
        column = self.as_text.categorise(self.cells)
        weights = column.cells.weights
        n_present = int(weights[column.key_of_entry != GAP].sum())
        role = identifiers.role_of_texts(self.known_as, column.keys, n_present)
        shown = commonest_entries(column, weights * (column.key_of_entry < _EXAMPLES)).values()
        examples = [
            as_given(column.spellings[entry][:_EXAMPLE_LENGTH], column.cells.tags[entry])
            for entry in shown
        ]
        levels = {self.as_text.key(level): level for level in self.cells.levels}
        may_be_people = not (role or self.told or _NAME_OF_CODES.search(self.name))
        described = Column(
            self.name,
            self.as_text,
            len(self.cells) - n_present,
            len(column.keys),
            examples,
            may_group=may_be_people and identifiers.look_like_serial_codes(column.keys, n_present),
            levels=tuple(level for key, level in levels.items() if key is not None),
        )
        described = self._in_role(described, role)
        if described.left_out is None:
            self._warn_all(remarks.on_categories(column, self.as_text))
        return described

    def _warn(self, code: str, finding: str) -> None:
        self.warnings.append(notice(code, f"Column {quote(self.name)} {finding}", self.name))

    def _warn_all(self, found: Iterable[remarks.Remark]) -> None:
        for code, finding in found:
            self._warn(code, finding)

    def _mostly_readable(self, measured: Measured, kind: Kind) -> bool:
        if not measured.unreadable.any():
            return True
        weights, read = self.cells.weights, ~np.isnan(measured.values)
        n_read, n_strays = int(weights[read].sum()), int(weights[measured.unreadable].sum())
        noun, strays = NOUNS[kind], strays_of(self.cells, measured.unreadable, self.places)
        if self.told and not n_read:
            raise refused("kinds", f"Column {quote(self.name)} holds no {noun}s, but {strays}.")
        if self.told:
            return True
        words = self.cells.texts.filter(measured.unreadable)
        n_words = len(fold_all(words.unique()).unique())
        are_few = n_read >= NEARLY_ALL * (n_read + n_strays)
        has_many = n_read > n_strays and len(np.unique(measured.values[read])) >= _MANY_VALUES
        if are_few or (has_many and n_words <= _FEW_WORDS):
            # A word is no value, and nor is a slip. But "90 or older" on many rows is one.
            n_with_digits = weights[measured.unreadable][matching(words, r"\d")].sum()
            if n_with_digits < max(3, n_read / 500) and (are_few or n_words == 1):
                return True
            raise Invalid(
                f"Column {quote(self.name)} holds {noun}s, but also {strays}. Correct those, or "
                f"set its kind in kinds: to {kind} if they are missing, or to categorical.",
                field="kinds",
            )
        if n_read > n_strays:
            self._warn(
                "mixed_column",
                f"is mostly {noun}s, but was read as categories because of {strays}. "
                f"To read those as missing, set its kind to {kind} in kinds.",
            )
        return False

    def _are_codes(self, distinct: Floats, whole: bool) -> bool:
        if self.cells.is_numbers:
            return False
        texts = self.cells.texts
        if whole:
            pattern, reason = _LEADING_ZERO, "leading zeros"
            if np.abs(distinct).max(initial=0) >= LARGEST_EXACT_INTEGER:
                pattern = _LEADING_ZERO + r"|^\s*[0-9]{16,}\s*$"
                reason = "more digits than a number can keep"
            for text in texts.filter(matching(texts, pattern))[:1].to_pylist():
                self._read_as_codes(reason, text)
                return True
        elif len(distinct) < len(texts):
            padded = texts.filter(as_mask(pc.ends_with(texts, "0")))
            padded = padded.filter(matching(padded, r"^\d+\.\d+0$"))
            twins = padded.filter(pc.is_in(pc.utf8_slice_codeunits(padded, 0, -1), texts))
            for text in twins[:1].to_pylist():
                if _NAME_OF_CODES.search(self.name):
                    self._read_as_codes("codes that differ only in a last zero", text)
                    return True
                self._warn(
                    "merged_spellings",
                    f"has both {quote(text[:-1])} and {quote(text)}, which were read as one "
                    "number. If they are codes, set its kind to categorical in kinds.",
                )
        return False

    def _read_as_codes(self, reason: str, example: str) -> None:
        self._warn(
            "read_as_codes",
            f"has {reason}, as in {quote(example)}, so it was read as categories. "
            "If these are amounts, set its kind to numeric in kinds.",
        )

    def _with_strays_as_gaps(self, reading: Reading, unreadable: Mask) -> Reading:
        self._warn(
            "stray_values",
            f"holds {NOUNS[reading.kind]}s, so these were read as missing: "
            f"{strays_of(self.cells, unreadable, self.places)}. "
            "Correct them, or set its kind to categorical in kinds.",
        )
        strays = {fold(text) for text in self.cells.texts_of(np.flatnonzero(unreadable))}
        short = sorted(word for word in strays if len(word) <= _EXAMPLE_LENGTH)
        return replace(reading, gap_words=(*reading.gap_words, *short[:_STRAYS_REMEMBERED]))

    def _in_role(self, column: Column, role: identifiers.Role | None) -> Column:
        if not column.n_distinct:
            self._warn("empty_column", "has no values, so no tree will use it.")
            return replace(column, left_out="has no values")
        if role == "repeating_identifier":
            column = replace(column, may_group=True)
        if role is None or self.told is not None:
            return column
        also = ", and group_column to false" if role == "repeating_identifier" else ""
        self._warn(
            "free_text" if role == "free_text" else "identifier",
            f"{_LEFT_OUT[role]}, so no tree will use it. To keep it, set its kind in kinds{also}.",
        )
        return replace(column, left_out=_LEFT_OUT[role])
