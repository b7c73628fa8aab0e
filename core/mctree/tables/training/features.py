"""One column as a feature: what the training rows say of it, and every row's coded value."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mctree.errors import Notice, suggest
from mctree.messages import notice, quote, quote_all, refused
from mctree.model.arrays import Floats, Indexes
from mctree.model.explain.wording import SECONDS_A_DAY
from mctree.model.rows import Label, label_key
from mctree.model.schema import Feature
from mctree.options import MAX_LEVELS, FeatureOptions
from mctree.tables.binding.coding import FeatureCoder, Unseen
from mctree.tables.columns.table import Column, Table
from mctree.tables.sheet.cells import BOOLEAN, TEXT, Cells, as_given
from mctree.tables.training.spellings import category_spellings, gap_numbers
from mctree.tables.values.reading import GAP, Reading, commonest_entries
from mctree.tables.values.spelling import natural_order


class Coded(NamedTuple):
    feature: Feature
    values: Floats  # for every row of the table
    unseen: tuple[Label, ...] = ()  # categories that no training row has
    warnings: Sequence[Notice] = ()


def with_own_levels(column: Column, about: FeatureOptions) -> FeatureOptions:
    """The file's order of the categories stands in for levels that are not given."""
    if about.levels or not 2 <= len(column.levels) <= MAX_LEVELS:
        return about
    return about.model_copy(update={"levels": list(column.levels)})


def code_alone(table: Table, index: int, rows: Indexes) -> Coded:
    """A column outside any job, as its file and these rows describe it."""
    return code_feature(table, index, with_own_levels(table.columns[index], FeatureOptions()), rows)


def bare_feature(column: Column, about: FeatureOptions) -> Feature:
    """All that is known of a feature without loading its cells."""
    kind, field = column.reading.kind, f"features.{column.name}"
    if about.levels and kind != "categorical":
        finding = f"The column is {kind}, so it has an order already. Drop the levels, or set its"
        raise refused(f"{field}.levels", f"{finding} kind to categorical in kinds.")
    if about.monotone and kind == "categorical" and not about.levels:
        finding = "The column's categories have no order. Give them in levels, lowest first."
        raise refused(f"{field}.monotone", finding)
    said = about.model_dump(exclude={"levels"})
    return Feature(column.name, kind, reading=column.reading.to_json(), **said)


def code_feature(table: Table, index: int, about: FeatureOptions, train_rows: Indexes) -> Coded:
    column, cells = table.columns[index], table.load_cells(index)
    feature, reading = bare_feature(column, about), column.reading
    if feature.kind == "categorical":
        cells = cells.distinct()
        values, labels, n_seen = _code_categories(cells, reading, train_rows, table.typed)
        if about.levels:
            coded = _in_level_order(replace(feature, categories=labels), values, about.levels)
        else:
            coded = Coded(replace(feature, categories=labels[:n_seen]), values, labels[n_seen:])
        spellings = category_spellings(coded.feature, cells, coded.values, train_rows)
    else:
        strays = tuple(word for word in reading.gap_words if np.isnan(reading.parse(word)))
        feature = replace(feature, strays=strays)
        coded = Coded(feature, cells.spread(reading.measure(cells).values) + 0.0)  # -0 becomes 0
        spellings = gap_numbers(reading)
    feature = replace(coded.feature, spellings=spellings)
    return coded._replace(feature=_with_range(feature, coded.values[train_rows]))


def _in_level_order(feature: Feature, values: Floats, levels: Sequence[Label]) -> Coded:
    """Recode by level. A level is matched to a category as a record's value would be."""
    field, found = f"features.{feature.name}.levels", feature.categories
    coder, unseen = FeatureCoder(feature), Unseen()
    codes: list[int] = []
    for level in levels:
        code = coder.value(level, unseen)
        if np.isnan(code):
            raise refused(field, f"{quote(level)} is read as missing, which has no order.")
        if code in codes:
            raise refused(field, f"It names {quote(level)} twice.")
        codes.append(int(code))
    absent = [level for level, code in zip(levels, codes, strict=True) if code >= len(found)]
    if unlisted := [label for code, label in enumerate(found) if code not in codes]:
        finding = f"The column has {quote_all(unlisted)}, which the levels leave out."
        if absent:
            advice = suggest(label_key(absent[0]), map(label_key, unlisted))
            finding += f" No row has {quote_all(absent)}.{advice}"
        raise refused(field, finding)
    ordered = tuple(
        found[code] if code < len(found) else level
        for level, code in zip(levels, codes, strict=True)
    )
    level_of_code = np.append(np.argsort(codes), np.nan)  # its last place answers for a gap
    message = f"No row has the level {quote_all(absent)} of column {quote(feature.name)}."
    return Coded(
        replace(feature, categories=ordered, ordered=True),
        level_of_code[np.nan_to_num(values, nan=-1).astype(np.intp)],
        warnings=[notice("unused_levels", message, feature.name)] if absent else [],
    )


def _code_categories(
    cells: Cells, reading: Reading, train_rows: Indexes, typed: bool
) -> tuple[Floats, tuple[Label, ...], int]:
    """Each row's code; the categories, commonest in training first; and how many it has."""
    column = reading.categorise(cells)
    tags = column.cells.tags
    in_training = np.bincount(column.cells.entry_of(train_rows), minlength=len(tags))
    seen = commonest_entries(column, in_training)
    entries = commonest_entries(column, column.cells.weights) | seen
    counts = np.bincount(column.key_of_entry - GAP, in_training)[-GAP:]
    order = sorted(entries, key=lambda key: (-counts[key], natural_order(column.keys[key])))
    # A column of booleans, or of numbers, keeps its type; any mixture is text, as in a CSV file.
    used = set(tags[(in_training > 0) & (column.key_of_entry != GAP)].tolist())
    keeps_type = typed and (used == {BOOLEAN} or not used & {TEXT, BOOLEAN})
    labels = tuple(
        as_given(column.spellings[entries[key]], tags[entries[key]] if keeps_type else TEXT)
        for key in order
    )
    codes = np.full(len(column.keys) + 1, np.nan)  # its last place answers for GAP
    codes[order] = np.arange(len(order))
    return codes[column.key_of_row()], labels, len(seen)


def _with_range(feature: Feature, values: Floats) -> Feature:
    present = values[~np.isnan(values)]
    feature = replace(feature, had_gaps=len(present) < len(values))
    if feature.kind == "categorical" or not len(present):
        return feature
    steps = present / SECONDS_A_DAY if feature.kind == "date" else present
    whole = bool((steps == np.floor(steps)).all())
    return replace(feature, low=float(present.min()), high=float(present.max()), whole=whole)
