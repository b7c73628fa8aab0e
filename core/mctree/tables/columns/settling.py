"""What only a column's values can settle of its reading. What they leave open is refused."""

import datetime
import math
import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from mctree.errors import Invalid
from mctree.messages import quote, quote_all
from mctree.model.arrays import Floats
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.cells import Cells, matching
from mctree.tables.values.dates import has_short_year, offsets_of, zone_of
from mctree.tables.values.numbers import LABEL, NOT_PLAIN, scale_of
from mctree.tables.values.reading import Measured, Reading

_SAMPLE = 200
_NAME_OF_BIRTHS = re.compile(r"(?i)birth|born|dob|geb|naiss|nacim")
_SECONDS_A_YEAR = 365.25 * 86_400
_YEARS_AHEAD = 10  # a short year that is further off may as well be of the last century


def settle_dates(
    name: str, cells: Cells, reading: Reading, options: ReadOptions
) -> tuple[Reading, Measured]:
    """The zone of times, and the century of two-digit years."""
    entries = np.arange(0, len(cells.entries), len(cells.entries) // _SAMPLE + 1)
    sample = cells.texts_of(entries)
    offsets = offsets_of(sample) if options.utc_offset is None else (options.utc_offset,)
    if not offsets:
        examples = [t for zone, t in {zone_of(t): t for t in sample}.items() if zone is not None]
        raise Invalid(
            f"Column {quote(name)} has times whose zone is unclear, as in {quote_all(examples)}. "
            "Set utc_offset to their hours ahead of UTC, such as -6 or 8.",
            field="utc_offset",
        )
    latest_year = options.latest_year or reading.latest_year
    reading = replace(reading, offsets=offsets, latest_year=latest_year)
    measured = reading.measure(cells)
    years = 1970 + measured.values[entries] / _SECONDS_A_YEAR
    short = {y: t for y, t in zip(years, sample, strict=True) if y > 0 and has_short_year(t)}
    if options.latest_year or not short:
        return reading, measured
    today, first, last = datetime.date.today().year, min(short), max(short)
    # Years that run across the usual century's two ends have wrapped around.
    if _NAME_OF_BIRTHS.search(name) or (last - first > 90 and np.nanmedian(years) < today):
        reading = replace(reading, latest_year=today)
        return reading, reading.measure(cells)
    if last > today + _YEARS_AHEAD:
        raise Invalid(
            f"Column {quote(name)} has {quote(short[last])}, whose century is unclear. Set "
            f"latest_year to the latest that two digits can mean, such as {today}.",
            field="latest_year",
        )
    return reading, measured


def settle_numbers(cells: Cells, reading: Reading) -> tuple[Reading, Measured]:
    """The number that stands for infinity, and the labelled points of a scale."""
    measured = replace(reading, infinity=math.inf).measure(cells)
    settled, values = reading, measured.values
    if (infinite := np.isinf(values)).any():
        largest = np.nanmax(np.abs(values[~infinite]), initial=1)
        settled = replace(settled, infinity=10.0 ** min(int(math.log10(largest)) + 2, 308))
    if measured.unreadable.any() and np.isfinite(values).any():
        texts = cells.texts.filter(measured.unreadable).unique()
        labelled = texts.filter(matching(texts, LABEL.pattern))[:_SAMPLE].to_pylist()
        points = [reading.parse(LABEL.sub("", text)) for text in labelled]
        settled = replace(settled, labelled=_on_the_scale(points, values[np.isfinite(values)]))
    return settled, measured if settled == reading else settled.measure(cells)


def are_percentages(name: str, cells: Cells, values: Floats, *, may_mix: bool) -> bool:
    """Refuses $5 beside €6, and 5% beside 7, unless the column `may_mix` them."""
    read = np.flatnonzero(np.abs(values) > 0)
    if not matching(cells.texts.take(read[:: len(read) // _SAMPLE + 1]), NOT_PLAIN).any():
        return False
    shapes = pc.replace_substring_regex(cells.texts.take(read), "[0-9]+", "0").dictionary_encode()
    examples = read[np.unique(shapes.indices.to_numpy(), return_index=True)[1]]
    by_scale = {scale_of(text): text for text in cells.texts_of(examples)}
    if not may_mix and (len(by_scale.keys() - {""}) > 1 or by_scale.keys() == {"", "%"}):
        raise Invalid(
            f"Column {quote(name)} mixes {quote_all(list(by_scale.values()))}. Currencies are not "
            "converted, and 5% is 0.05. Write them all one way, or set its kind in kinds.",
            field="kinds",
        )
    return "%" in by_scale


def _on_the_scale(points: list[float], plain: Floats) -> tuple[float, ...]:
    """The span of those among the plain numbers, or next to them. "99 - refused" is neither."""
    low, high, reach = plain.min(), plain.max(), max(2, np.ptp(plain) / 4)
    low = max((point for point in points if low - reach <= point < low), default=low)
    high = min((point for point in points if high < point <= high + reach), default=high)
    kept = [point for point in points if low <= point <= high]
    return (min(kept), max(kept)) if kept else ()
