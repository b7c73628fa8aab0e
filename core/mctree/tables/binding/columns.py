"""Binding whole columns, of a file, a frame or a dataset, to a schema's features."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mctree.errors import Invalid, Notice, suggest
from mctree.messages import quote, quote_all
from mctree.model.arrays import Indexes
from mctree.model.rows import Rows
from mctree.model.schema import Schema
from mctree.model.withheld import is_withheld
from mctree.tables.binding.coding import (
    AS_A_PERCENTAGE,
    SURELY_PERCENT,
    FeatureCoder,
    Unseen,
    unseen_spellings,
)
from mctree.tables.binding.other_locale import Read, expected_style, read_column
from mctree.tables.columns.inference import NOUNS, strays_of
from mctree.tables.columns.table import Table
from mctree.tables.sheet.cells import Cells, matching
from mctree.tables.sheet.sheet import Places
from mctree.tables.values.dates import Offsets
from mctree.tables.values.numbers import parse_number
from mctree.tables.values.spelling import fold
from mctree.tables.values.styles import Conventions, Survey, survey_column


class Source(NamedTuple):
    """The columns of a sheet or a table, and what it says of how to read them."""

    load_cells: Callable[[int], Cells]
    n_rows: int
    conventions: Conventions
    gap_words: Sequence[tuple[str, ...]]  # by column
    places: Places
    surveys: Mapping[int, Survey]  # by column: those that have been made already
    latest_year: int | None = None
    zones: Sequence[Offsets] = ()  # by column: what outranks training's zone, if anything

    @classmethod
    def of_table(cls, table: Table, rows: Indexes) -> "Source":
        return cls(
            lambda index: table.load_cells(index).take(rows),
            len(rows),
            table.conventions,
            [table.missing_values_of(index) for index in range(len(table.columns))],
            Places(numbers=rows + 1),
            {},
            zones=[c.reading.offsets if any(c.reading.offsets) else () for c in table.columns],
        )


class Strays(NamedTuple):
    """Cells that are not of their feature's kind, and that were coded as gaps."""

    column: str
    share: float
    finding: str


class Columns(NamedTuple):
    rows: Rows
    strays: list[Strays]
    style_warnings: dict[int, tuple[Notice, Indexes]]  # by feature, each with the rows it concerns


def match_columns(names: Sequence[str], known: Collection[str]) -> dict[str, int]:
    """Each known name's column: of that very name, or else of it in another case."""
    found = {name: index for index, name in enumerate(names) if name in known}
    wanted: dict[str, list[str]] = defaultdict(list)
    for name in set(known) - found.keys():
        wanted[fold(name)].append(name)
    for index, name in enumerate(names):
        if name not in known and len(wanted[fold(name)]) == 1:
            found.setdefault(wanted[fold(name)][0], index)
    return found


def find_columns(schema: Schema, table: Table) -> dict[str, int]:
    """Where the table has the columns of the one that was trained on."""
    features = (feature.name for feature in schema.features)
    return match_columns(table.names, {schema.target, *schema.other_columns, *features})


def code_columns(
    schema: Schema, coders: Mapping[int, FeatureCoder], source: Source, found: Mapping[str, int]
) -> Columns:
    """Only the features of `coders`. The others stay zero, which takes no memory."""
    values = np.zeros((len(schema.features), source.n_rows))
    unseen: dict[int, Unseen] = defaultdict(dict)
    strays, style_warnings = [], dict[int, tuple[Notice, Indexes]]()
    for index, coder in coders.items():
        name, kind = coder.feature.name, coder.feature.kind
        if name not in found:
            values[index] = np.nan
            continue
        at = found[name]
        if kind == "categorical":
            cells = source.load_cells(at)
            values[index] = coder.categories(cells, source.gap_words[at], unseen[index])
            continue
        cells, coded = read_measurements(schema, coder, source, at)
        values[index] = cells.spread(coded.values)
        if coded.warning:
            affected = () if coded.affected is None else cells.spread(coded.affected)
            style_warnings[index] = coded.warning, np.flatnonzero(affected)
        if coded.unreadable.any():
            first = cells.texts_of(np.flatnonzero(coded.unreadable)[:1])[0]
            if coder.lacks_zone(first):
                raise Invalid(
                    f"Column {quote(name)} has {quote(first)}, whose zone training leaves unclear. "
                    "Write the offset after each time, or set utc_offset.",
                    field="utc_offset",
                )
            n_strays = int(cells.spread(coded.unreadable).sum())
            share = n_strays / (n_strays + int(np.count_nonzero(~np.isnan(values[index]))))
            examples = strays_of(cells, coded.unreadable, source.places)
            finding = f"Column {quote(name)} held {NOUNS[kind]}s in training, but has {examples}"
            strays.append(Strays(name, share, finding))
    return Columns(Rows(values, unseen=unseen_spellings(unseen)), strays, style_warnings)


def read_measurements(
    schema: Schema, coder: FeatureCoder, source: Source, at: int
) -> tuple[Cells, Read]:
    """The source's column `at`, as numbers or dates."""
    feature, conventions = coder.feature, source.conventions
    cells = coder.as_trained(source.load_cells(at))
    survey = source.surveys.get(at) or survey_column(cells, feature.kind)
    zone = source.zones[at] if source.zones else ()
    trained = replace(
        coder.reading,
        latest_year=source.latest_year or coder.reading.latest_year,
        offsets=zone or coder.reading.offsets,
    )
    if feature.withheld:
        odd = map(fold, cells.texts.filter(trained.measure(cells).unreadable).unique().tolist())
        words = (word for word in odd if is_withheld(feature, word))
        trained = replace(trained, gap_words=(*trained.gap_words, *words))
    expected, gap_words = expected_style(feature, schema, conventions), source.gap_words[at]
    read = read_column(feature.name, cells, trained, gap_words, expected, survey, conventions)
    if trained.largest_share:
        read = _with_percent_signs(coder, cells, read, source.places)
    if read.warning is None and any(trained.offsets) and not zone:
        unsure = ~matching(cells.texts, r":\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)$|^[^:.]*$")
        unsure[unsure] = [trained.assumes_zone(t.as_py()) for t in cells.texts.filter(unsure)]
        if (unsure := unsure & ~np.isnan(read.values)).any():
            read = read._replace(warning=coder.assumed_zone(), affected=unsure)
    return cells, read


def _with_percent_signs(coder: FeatureCoder, cells: Cells, read: Read, places: Places) -> Read:
    """In a column of percentages, one bare 45 shows that all its bare numbers lack their signs."""
    bare = (np.abs(read.values) > 0) & ~matching(cells.texts, "%")
    times = np.where(bare, np.abs(read.values), 0) / coder.reading.largest_share
    if not (times > 1).any():
        return read
    if times.max() <= SURELY_PERCENT:
        name, examples = coder.feature.name, strays_of(cells, times > 1, places)
        detail = f"Column {quote(name)} has {examples}, but must be {AS_A_PERCENTAGE}."
        raise Invalid(detail, field=name)
    read.values[bare] = [parse_number(f"{n}%", ".") for n in read.values[bare].tolist()]
    return read._replace(warning=coder.assumed_percent(), affected=bare)


def no_column(schema: Schema, what: str, names: Sequence[str], field: str | None = None) -> Invalid:
    features = [feature.name for feature in schema.features]
    given = f" It has {quote_all(names)}.{suggest(names[0], features)}" if names else ""
    detail = f"{what} names no column of the training data, such as {quote_all(features)}.{given}"
    return Invalid(detail, field=field)
