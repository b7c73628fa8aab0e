"""Reading a column of numbers or dates that may be written otherwise than training's was."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mctree.errors import Invalid, Notice
from mctree.messages import notice, quote
from mctree.model.arrays import Floats, Mask
from mctree.model.schema import Feature, Schema
from mctree.tables.sheet.cells import Cells
from mctree.tables.values.reading import Reading
from mctree.tables.values.styles import (
    STYLE_OPTIONS,
    STYLE_WORDS,
    STYLES,
    Conventions,
    Survey,
    settle_style,
)

_USUAL_MARK = {",": ".", ";": ","}  # by delimiter


class Read(NamedTuple):
    """For each entry of the column."""

    values: Floats
    unreadable: Mask
    warning: Notice | None = None
    affected: Mask | None = None  # the entries that the warning bears on, if not the whole file


def expected_style(feature: Feature, schema: Schema, conventions: Conventions) -> str | None:
    """Training's, unless the file's delimiter or its other columns are of another country."""
    style, shown = feature.reading.get("style"), conventions.shown.get(feature.kind)
    if feature.kind == "numeric":
        style = style or (None if feature.whole else ".")  # typed fractions have no style
        usual = _USUAL_MARK.get(conventions.delimiter or "", style)
        if style != usual and conventions.delimiter != schema.reading.get("delimiter"):
            return None
    if shown in (None, style) or feature.kind in conventions.thin:
        return style
    # Training itself may have had columns of both styles.
    return style if any(other.reading.get("style") == shown for other in schema.features) else None


def read_column(
    name: str,
    cells: Cells,
    trained: Reading,
    gap_words: tuple[str, ...],
    expected: str | None,
    survey: Survey,
    conventions: Conventions,
) -> Read:
    """In the `expected` style, unless the column firmly shows another."""

    def in_style(style: str | None) -> Reading:
        reading = replace(trained, style=style)
        # A word that was a stray in the training file's style may be a value in this one.
        words = [
            w
            for w in trained.gap_words
            if math.isnan(reading.parse(w)) or not math.isnan(trained.parse(w))
        ]
        return replace(reading, gap_words=tuple(words)).with_gaps(gap_words)

    told = conventions.told.get(trained.kind)
    style = told or (survey.style if survey.firm else expected)
    style = style or settle_style(name, survey._replace(lists=()), conventions) or trained.style
    values, unreadable, _ = in_style(style).measure(cells)
    is_settled = survey.style in (None, style) and (survey.doubt is None or style == expected)
    if (
        style is None
        or cells.is_numbers
        or (trained.style in (None, style) and is_settled and not unreadable.any())
    ):
        return Read(values, unreadable)
    one, other = (in_style(known).measure(cells).values for known in STYLES[trained.kind][:2])
    odd = np.flatnonzero(unreadable & ~np.isnan(np.fmax(one, other)))
    if told is None and len(odd) and not survey.slips:
        if survey.doubt and not survey.firm:
            raise Invalid(
                f"Column {quote(name)} has {quote(cells.texts_of(odd[:1])[0])}, which is not "
                f"written with {STYLE_WORDS[style]}, so {quote(survey.doubt)} is unclear. Correct "
                f"it, or set {STYLE_OPTIONS[trained.kind]}.",
                field=STYLE_OPTIONS[trained.kind],
            )
        values[odd] = np.fmax(one, other)[odd]  # the one way in which each can be read
    as_trained = in_style(trained.style).measure(cells).values
    affected = ~np.isnan(values) & ((values != as_trained) | (np.abs(one - other) > 0))
    read = Read(values, unreadable & np.isnan(values))
    if not affected.any() or (told and trained.style in (None, told)):
        return read
    but = "as in training, wherever its cells allow, but may be written otherwise"
    if style != trained.style:
        but = f"but training's had {STYLE_WORDS.get(trained.style or '', 'no such cells')}"
    message = (
        f"Column {quote(name)} was read with {STYLE_WORDS[style]}, {but}. If that is wrong, set "
        f"{STYLE_OPTIONS[trained.kind]}."
    )
    return read._replace(
        warning=notice("other_style", message, name), affected=None if told else affected
    )
