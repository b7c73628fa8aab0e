"""From a sheet to a table: each column's kind, and what its owner should be told."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from mctree.errors import Invalid, Notice
from mctree.model.schema import Kind, Label
from mctree.tables.columns.identifiers import (
    Role,
    look_like_serial_codes,
    role_of_numbers,
    role_of_texts,
)
from mctree.tables.columns.table import Column, Table, find_column
from mctree.tables.messages import counted, listing, notice, quote, quote_all
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.cells import LARGEST_EXACT_INTEGER, Cells, Floats, Mask, as_given, as_mask
from mctree.tables.sheet.sheet import Places, Sheet
from mctree.tables.threads import map_ahead
from mctree.tables.values.dates import FIRST_SHORT_YEAR, has_short_year, iso_date
from mctree.tables.values.numbers import scale_of
from mctree.tables.values.reading import GAP, Categorised, Measured, Reading, commonest_entries
from mctree.tables.values.spelling import LIKELY_GAPS, fold, outline
from mctree.tables.values.styles import (
    NEARLY_ALL,
    Conventions,
    Survey,
    entries_with_digits,
    settle_style,
    styles_shown,
    survey_column,
)

NOUNS = {"numeric": "number", "date": "date"}

_EXAMPLES = 5
_EXAMPLE_LENGTH = 100
_MANY_CATEGORIES = 200
_ROWS_FOR_THREADS = 50_000
_STRAYS_REMEMBERED = 200
_CODE = r"^\s*0[0-9]+\s*$"
_LEFT_OUT: dict[Role, str] = {
    "identifier": "looks like an identifier",
    "repeating_identifier": "looks like an identifier that repeats",
    "free_text": "looks like free text",
}


def infer_table(sheet: Sheet, options: ReadOptions) -> Table:
    told = {find_column(sheet.names, name, "kinds"): kind for name, kind in options.kinds.items()}
    missing_values = tuple(sorted({fold(word) for word in options.missing_values}))
    surveys = [_likely_kind(c, told.get(i), missing_values) for i, c in enumerate(sheet.columns)]
    conventions = conventions_of(sheet, options, [survey for survey in surveys if survey])
    as_text = Reading("categorical", None, "", missing_values, options.merge_spellings)

    def judged(index: int) -> tuple[Column, list[Notice]]:
        name, cells, survey = sheet.names[index], sheet.columns[index], surveys[index]
        judge = _Judge(name, cells, told.get(index), as_text, sheet.places, [])
        column = survey and judge.as_measured(survey, conventions)
        return column or judge.as_categories(), judge.warnings

    each = map_ahead if sheet.n_rows >= _ROWS_FOR_THREADS else map
    judgements = list(each(judged, range(len(surveys))))
    columns = [column for column, _ in judgements]
    warnings = sheet.warnings + [warning for _, found in judgements for warning in found]
    load_cells = sheet.columns.__getitem__
    return Table(
        sheet.n_rows, columns, warnings, sheet.typed, conventions, missing_values, load_cells
    )


def conventions_of(sheet: Sheet, options: ReadOptions, surveys: list[Survey]) -> Conventions:
    told = {"numeric": options.decimal, "date": options.date_order}
    return Conventions(
        sheet.delimiter,
        {kind: style for kind, style in told.items() if style},
        styles_shown(survey for survey in surveys if survey.share >= NEARLY_ALL),
    )


def strays_of(cells: Cells, unreadable: Mask, places: Places) -> str:
    """The first few cells that could not be read, each with its row."""
    rows = np.flatnonzero(cells.spread(unreadable))
    texts = cells.texts_of(cells.entry_of(rows[:5]))
    found = [
        f"{quote(text)} ({places.name(int(row))})" for text, row in zip(texts, rows, strict=False)
    ]
    return listing(found, len(rows))


def _likely_kind(cells: Cells, told: Kind | None, missing_values: tuple[str, ...]) -> Survey | None:
    if told is not None:
        return None if told == "categorical" else survey_column(cells, told)
    with_digits = entries_with_digits(cells)
    if not with_digits.any():
        return None
    if not with_digits.all():
        weights = cells.weights
        words = ~Reading("numeric", gap_words=missing_values).are_gaps(
            cells.entries.filter(~with_digits)
        )
        if weights[~with_digits][words].sum() >= weights[with_digits].sum():
            return None
    survey = survey_column(cells, "numeric", with_digits)
    if survey.share <= 0.5:
        survey = survey_column(cells, "date", with_digits)
    return survey if survey.share > 0.5 else None


@dataclass
class _Judge:
    """Describes one column, adding to `warnings`."""

    name: str
    cells: Cells
    told: Kind | None
    as_text: Reading
    places: Places
    warnings: list[Notice]

    def as_measured(self, survey: Survey, conventions: Conventions) -> Column | None:
        """The column as numbers or dates; None if it is not that after all."""
        style, assumptions = settle_style(self.name, survey, conventions)
        reading = replace(self.as_text, kind=survey.kind, style=style, unit=survey.unit)
        measured = reading.measure(self.cells)
        if not self._mostly_readable(measured, survey.kind):
            return None
        levels = measured.values[~np.isnan(measured.values)]
        whole = survey.kind == "numeric" and bool((levels == np.floor(levels)).all())
        if whole and self.told is None and self._are_codes(levels):
            return None
        self.warnings += assumptions
        self._note_spellings(reading, measured.values)
        if measured.unreadable.any():
            reading = self._with_strays_as_gaps(reading, measured.unreadable)
        ordered = np.sort(levels)
        n_distinct = int(np.count_nonzero(ordered[1:] != ordered[:-1])) + bool(len(levels))
        first = list(dict.fromkeys(levels[:1000].tolist()))[:_EXAMPLES]
        examples = [iso_date(v) if survey.kind == "date" else _plain(v) for v in first]
        n_missing = int(self.cells.weights[np.isnan(measured.values)].sum())
        column = Column(self.name, reading, n_missing, n_distinct, examples)
        role = None
        if whole:
            values = self.cells.spread(measured.values)
            role = role_of_numbers(self.name, values[~np.isnan(values)], n_distinct)
        return self._in_role(column, role)

    def as_categories(self) -> Column:
        column = self.as_text.categorise(self.cells)
        weights = column.cells.weights
        n_present = int(weights[column.key_of_entry != GAP].sum())
        role = role_of_texts(self.name, column.keys, n_present)
        shown = commonest_entries(column, weights * (column.key_of_entry < _EXAMPLES)).values()
        examples = [
            as_given(column.spellings[entry][:_EXAMPLE_LENGTH], column.cells.tags[entry])
            for entry in shown
        ]
        described = Column(
            self.name,
            self.as_text,
            len(self.cells) - n_present,
            len(column.keys),
            examples,
            may_group=role is None and look_like_serial_codes(column.keys, n_present),
        )
        described = self._in_role(described, role)
        if described.left_out is None:
            self._note_categories(column)
        return described

    def _warn(self, code: str, finding: str) -> None:
        self.warnings.append(notice(code, f"Column {quote(self.name)} {finding}", self.name))

    def _mostly_readable(self, measured: Measured, kind: Kind) -> bool:
        weights = self.cells.weights
        n_read = int(weights[~np.isnan(measured.values)].sum())
        n_strays = int(weights[measured.unreadable].sum())
        if n_read >= NEARLY_ALL * (n_read + n_strays) or (self.told and n_read):
            return True
        noun, strays = NOUNS[kind], strays_of(self.cells, measured.unreadable, self.places)
        if self.told:
            detail = f"kinds: Column {quote(self.name)} holds no {noun}s, but {strays}."
            raise Invalid(detail, field="kinds")
        if n_read > n_strays:
            self._warn(
                "mixed_column",
                f"is mostly {noun}s, but was read as categories because of {strays}. "
                f"To read those as gaps, set its kind to {kind} in kinds.",
            )
        return False

    def _are_codes(self, present: Floats) -> bool:
        if self.cells.is_numbers:
            return False
        pattern, reason = _CODE, "leading zeros"
        if np.abs(present).max(initial=0) >= LARGEST_EXACT_INTEGER:
            pattern, reason = _CODE + r"|^\s*[0-9]{16,}\s*$", "more digits than a number can keep"
        codes = as_mask(pc.match_substring_regex(self.cells.texts, pattern))
        if codes.any():
            example = quote(self.cells.texts[int(codes.argmax())].as_py())
            self._warn(
                "read_as_codes",
                f"has {reason}, as in {example}, so it was read as categories. "
                "If these are amounts, set its kind to numeric in kinds.",
            )
        return bool(codes.any())

    def _with_strays_as_gaps(self, reading: Reading, unreadable: Mask) -> Reading:
        self._warn(
            "stray_values",
            f"holds {NOUNS[reading.kind]}s, so these were read as gaps: "
            f"{strays_of(self.cells, unreadable, self.places)}. "
            "Correct them, or set its kind to categorical in kinds.",
        )
        strays = {fold(text) for text in self.cells.texts_of(np.flatnonzero(unreadable))}
        short = sorted(word for word in strays if len(word) <= _EXAMPLE_LENGTH)
        return replace(reading, gap_words=(*reading.gap_words, *short[:_STRAYS_REMEMBERED]))

    def _note_spellings(self, reading: Reading, values: Floats) -> None:
        if self.cells.is_numbers:
            return
        read = np.flatnonzero(~np.isnan(values) & (values != 0))
        sample = self.cells.texts_of(read[:: len(read) // 200 + 1])
        if reading.kind == "date":
            if short := [text for text in sample if has_short_year(text)]:
                self._warn(
                    "short_years",
                    f"has two-digit years, as in {quote(short[0])}. They were read as "
                    f"{FIRST_SHORT_YEAR} to {FIRST_SHORT_YEAR + 99}; if wrongly, write them out.",
                )
            return
        by_scale = {scale_of(text): text for text in sample}
        if len(by_scale.keys() - {""}) > 1 or by_scale.keys() == {"", "%"}:
            self._warn(
                "mixed_units",
                f"mixes {quote_all(list(by_scale.values()))}. Currencies are not converted, "
                "and 5% is 0.05. Write them all one way.",
            )
        elif reading.unit and not any(by_scale):
            self._warn(
                "unit_in_cells",
                f"was read as numbers, without the {quote(reading.unit)} after each. "
                "If these are names, set its kind to categorical in kinds.",
            )

    def _note_categories(self, column: Categorised) -> None:
        spellings: dict[int, set[str]] = {}
        for key, spelling in zip(column.key_of_entry.tolist(), column.spellings, strict=True):
            spellings.setdefault(key, set()).add(spelling)
        spellings.pop(GAP, None)
        merged = [" = ".join(map(quote, sorted(s)[:4])) for s in spellings.values() if len(s) > 1]
        if not merged and self.as_text.merge_spellings:
            merged = _differing_in_spaces(column)
        if merged:
            self._warn(
                "merged_spellings",
                f"has spellings that were read as one value: {listing(merged)}. "
                "To keep them apart, set merge_spellings to false.",
            )
        alike = _nearly_the_same(column.keys[:_MANY_CATEGORIES])
        if alike and self.as_text.merge_spellings:
            pairs = [" and ".join(quote(min(spellings[key])) for key in keys) for keys in alike]
            self._warn(
                "similar_spellings",
                f"has values that differ only in punctuation or form: {listing(pairs)}. "
                "They were kept apart; if they are the same, spell them alike.",
            )
        if gaps := [min(spellings[i]) for i, key in enumerate(column.keys) if key in LIKELY_GAPS]:
            self._warn(
                "possible_gaps",
                f"holds text, so {quote_all(gaps)} was read as a value. "
                "If it marks a gap, add it to missing_values.",
            )
        if len(column.keys) >= _MANY_CATEGORIES:
            self._warn(
                "many_categories",
                f"has {counted(len(column.keys), 'distinct value')}. Tests on it will be hard to "
                "read and may fit noise. Group its values, or name it in ignore.",
            )

    def _in_role(self, column: Column, role: Role | None) -> Column:
        if not column.n_distinct:
            self._warn("empty_column", "has no values, so no tree will use it.")
            return replace(column, left_out="has no values")
        if role == "repeating_identifier":
            column = replace(column, may_group=True)
        if role is None or self.told is not None:
            return column
        self._warn(
            "free_text" if role == "free_text" else "identifier",
            f"{_LEFT_OUT[role]}, so no tree will use it. To keep it, name it in kinds.",
        )
        return replace(column, left_out=_LEFT_OUT[role])


def _differing_in_spaces(column: Categorised) -> list[str]:
    first: dict[int, str] = {}
    pairs = {}
    for key, text in zip(column.key_of_entry.tolist(), column.cells.texts.to_pylist(), strict=True):
        if key != GAP and first.setdefault(key, text) != text:
            pairs[key] = f"{quote(first[key])} = {quote(text)}"
    return list(pairs.values())


def _nearly_the_same(keys: list[str]) -> list[list[int]]:
    by_outline: dict[str, list[int]] = {}
    for index, key in enumerate(keys):
        by_outline.setdefault(outline(key), []).append(index)
    return [indexes[:3] for shape, indexes in by_outline.items() if shape and len(indexes) > 1]


def _plain(number: float) -> Label:
    return int(number) if number.is_integer() and abs(number) <= LARGEST_EXACT_INTEGER else number
