"""Which decimal mark or date order a column uses: by the weight of evidence, or else by asking."""

import itertools
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mctree.errors import Invalid
from mctree.messages import quote
from mctree.model.arrays import Floats, Indexes, Mask
from mctree.model.schema import Kind
from mctree.tables.sheet.cells import TEXT, Cells, matching
from mctree.tables.values.dates import DATE_ORDERS
from mctree.tables.values.numbers import BOUND, DECIMAL_MARKS, LABEL, NOT_PLAIN, unit_of
from mctree.tables.values.reading import Reading

NEARLY_ALL = 0.95
STYLES = {"numeric": DECIMAL_MARKS, "date": DATE_ORDERS}
STYLE_OPTIONS = {"numeric": "decimal", "date": "date_order"}
STYLE_WORDS = {
    ".": "decimal points",
    ",": "decimal commas",
    "dmy": "the day first",
    "mdy": "the month first",
    "ymd": "the year first",
}

_SAMPLE_ROWS = 120
_A_PATTERN = 5  # so many cells are a habit of the file's, and no accident
_DISTINCT_FOR_A_UNIT = 10  # 3G, 4G and 5G are not measurements
_DEPENDS_ON_STYLE = {"numeric": "[.,]", "date": r"^\D*\d\d?[-/.] ?\d\d?[-/.]"}
_A_SLIP = r"^[^.,]*[.,](\d{0,2}|\d{4,})\D*$"  # 68,10 may be a mistyped 68,100
_AN_AMOUNT = r"^\D*(?:[1-9]\d\d|[1-9]\d\d?,\d{3})\D*$"
_A_LIST = r"^\s*[1-9]\d?(,[1-9]\d?)*\s*$"


class Survey(NamedTuple):
    """What a column's own cells say about reading it as one kind.

    A cell is telling if only one style reads it, and doubtful if two read it differently.
    """

    kind: Kind
    share: float  # of a sample of the cells with digits, those that can be read so
    unit: str = ""
    style: str | None = None  # the one that reads the most cells
    n_telling: int = 0  # distinct cells
    firm: bool = False  # the telling cells are too many to be mistakes
    slips: bool = False  # they are few beside the doubtful ones, and look like mistakes
    doubt: str | None = None  # a doubtful cell
    fitting: tuple[str, ...] = ()
    like_thousands: bool = False  # it has 52,000, or 916 beside 1.418
    lists: tuple[tuple[int, ...], ...] = ()  # its cells, if each may be a list such as 1,3


@dataclass(frozen=True)
class Conventions:
    """What a file as a whole says about styles, by kind. Stored with a dataset."""

    delimiter: str | None
    told: dict[str, str]  # by the user's overrides
    shown: dict[str, str]  # by its columns together
    thin: list[str] = field(default_factory=list)  # the kinds whose style few cells show
    encoding: str | None = None  # of text that was not Unicode


def conventions_of(
    delimiter: str | None, told: dict[str, str], surveys: Iterable[Survey]
) -> Conventions:
    votes = {kind: Counter[str]() for kind in STYLES}
    for survey in surveys:
        may_mislead = survey.slips or (survey.lists and delimiter != ";")
        if survey.style and survey.share > 0.5 and not may_mislead:
            votes[survey.kind][survey.style] += survey.n_telling
    shown, thin = {}, []
    for kind, counts in votes.items():
        for style, count in counts.most_common(1):
            # Where commas separate the cells, a few within them do not make a decimal comma.
            against = counts.total() - count + (style == delimiter == ",")
            if count >= _A_PATTERN * against:
                shown[kind] = style
                thin += [kind] * (count < _A_PATTERN)
    return Conventions(delimiter, told, shown, thin)


def survey_column(cells: Cells, kind: Kind, with_digits: Mask | None = None) -> Survey:
    if cells.is_numbers:
        if kind == "numeric" and cells.tags[0] == TEXT:  # written with points
            return Survey(kind, 1.0, style=".", n_telling=_SAMPLE_ROWS, firm=True)
        return Survey(kind, float(kind == "numeric"))
    with_digits = entries_with_digits(cells) if with_digits is None else with_digits
    weights = cells.weights
    rows = np.cumsum(weights * with_digits)
    if not rows[-1]:
        return Survey(kind, 0.0)
    picks = np.linspace(1, rows[-1], min(_SAMPLE_ROWS, rows[-1]))
    entries, counts = np.unique(np.searchsorted(rows, picks), return_counts=True)
    sample = _bare(cells.texts.take(entries), kind)
    has_words = kind == "numeric" and matching(sample, NOT_PLAIN).any()
    unit = _shared_unit(sample.to_pylist()) if has_words else ""
    readings = [Reading(kind, style, unit) for style in STYLES[kind]]
    values = np.array([reading.parse_all(sample) for reading in readings])
    found = Survey(kind, float(counts[~np.isnan(values).all(axis=0)].sum() / counts.sum()), unit)
    if not found.share:
        return found
    written = cells.tags == TEXT  # a typed number has no style
    own = written[entries]
    sampled = _weigh(found, sample.filter(own), values[:, own], counts[own])
    if found.share <= 0.5 or (sampled.firm and sampled.n_telling >= _A_PATTERN):
        found = sampled
    elif (marked := matching(cells.texts, _DEPENDS_ON_STYLE[kind]) & written).any():
        texts = _bare(cells.texts.filter(marked), kind)
        values = np.array([reading.parse_all(texts) for reading in readings])
        found = _weigh(found, texts, values, weights[marked])
        if found.doubt and not found.firm and kind == "numeric":
            found = found._replace(like_thousands=bool(matching(cells.texts, _AN_AMOUNT).any()))
    if found.style == "," and (matching(cells.texts, _A_LIST) | ~with_digits).all():
        texts = cells.texts.filter(with_digits).unique().to_pylist()
        lists = tuple(tuple(map(int, text.split(","))) for text in texts)
        if all(len(set(items)) == len(items) for items in lists):  # no box is ticked twice
            return found._replace(lists=lists)
    return found


def entries_with_digits(cells: Cells) -> Mask:
    """Those that may be values: spreadsheet errors such as #DIV/0! and 0000-00-00 are not."""
    if cells.is_numbers:
        return np.asarray(~np.isnan(cells.entries.to_numpy()))
    return matching(cells.texts, "^[^#1-9１-９]*[1-9１-９]|^[^#0/]*0[^-/]*$")


def are_lists(survey: Survey, conventions: Conventions) -> bool:
    """Whether 1,3 is two ticked boxes rather than a number."""
    if not survey.lists or "numeric" in conventions.told:
        return False
    several = [items for items in survey.lists if len(items) > 1]
    in_order = len(several) < len(survey.lists) and all(a < b for a, b, *_ in several)
    return (
        max(map(len, several), default=0) > 2
        or (conventions.shown.get("numeric") == "." and conventions.delimiter != ";")
        or (conventions.delimiter == "," and in_order and len({b for _, b, *_ in several}) > 1)
    )


def settle_style(name: str, survey: Survey, conventions: Conventions) -> str | None:
    """The style to read a column in; refuses if the file leaves that open."""
    kind, doubt, delimiter = survey.kind, survey.doubt, conventions.delimiter
    if kind in conventions.told:
        return conventions.told[kind]
    shown = conventions.shown.get(kind)
    if survey.lists and delimiter != ";" and shown != "," and min(map(len, survey.lists)) == 1:
        raise Invalid(
            f"Column {quote(name)} has cells such as 1,3, which may be numbers or lists. Set "
            "decimal to ',', or set its kind to categorical in kinds.",
            field="decimal",
        )
    if doubt is None or survey.firm:
        return survey.style or shown
    is_money = "," in doubt and any(sign in doubt for sign in "$£")
    if "," in doubt:
        points_are_usual = is_money or (delimiter == "," and survey.like_thousands)
    else:
        is_grouped = survey.like_thousands and survey.style != "."
        points_are_usual = delimiter in (",", " ", None) and not is_grouped
    usual = "." if kind == "numeric" and points_are_usual else None
    for style in (None if survey.slips else survey.style, None if is_money else shown, usual):
        if style in survey.fitting:
            return style
    cause = "whose mark may separate either decimals or thousands. Set decimal to '.' or ','."
    if kind == "date":
        orders = " or ".join(survey.fitting if len(survey.fitting) > 1 else DATE_ORDERS[:2])
        cause = (
            "and its dates do not settle the order of day, month and year. "
            f"Set date_order to {orders}."
        )
    raise Invalid(f"Column {quote(name)} has {quote(doubt)}, {cause}", field=STYLE_OPTIONS[kind])


def _weigh(survey: Survey, texts: pa.Array, values: Floats, weights: Indexes) -> Survey:
    """`values` is [style, text]."""
    styles = STYLES[survey.kind]
    readable = ~np.isnan(values)
    counts = readable @ weights
    best, rival = np.argsort(-counts, kind="stable")[:2]
    telling, against = readable[best] & ~readable[rival], readable[rival] & ~readable[best]
    doubtful = readable[best] & readable[rival] & (values[best] != values[rival])
    n_for, n_against, n_doubtful = (weights[c].sum() for c in (telling, against, doubtful))
    is_date = survey.kind == "date"
    if is_date and n_against and max(best, rival) < 2:  # both orders occur
        return survey._replace(doubt=texts[int(against.argmax())].as_py())
    n_telling = len(texts.filter(telling).unique()) if n_for > n_against else 0
    are_few = n_for < (1 - NEARLY_ALL) * n_doubtful
    firm = n_for > 2 * n_against and (
        (n_telling >= 2 and n_for > n_doubtful) or (n_telling >= 3 and not are_few)
    )
    slips = not firm and n_doubtful >= max(_A_PATTERN, n_for)
    like_slips = are_few if is_date else matching(texts.filter(telling), _A_SLIP).all()
    fits = counts >= counts[best if is_date else rival]
    return survey._replace(
        style=styles[best] if n_telling else None,
        n_telling=n_telling,
        firm=bool(firm),
        slips=bool(slips and like_slips),
        doubt=texts[int(doubtful.argmax())].as_py() if n_doubtful else None,
        fitting=tuple(itertools.compress(styles, fits)),
    )


def _bare(texts: pa.Array, kind: Kind) -> pa.Array:
    """Without bounds, labels or the names of zones, which have no bearing on a style."""
    pattern = f"{BOUND.pattern}|{LABEL.pattern}" if kind == "numeric" else " [A-Za-z]{2,3}[Tt]$"
    return pc.replace_substring_regex(texts, pattern, "")


def _shared_unit(texts: list[str]) -> str:
    unit, count = Counter(map(unit_of, texts)).most_common(1)[0]
    spaced = any(f" {unit}" in text for text in texts)
    if count >= 0.8 * len(texts) and (spaced or count >= _DISTINCT_FOR_A_UNIT):
        return unit
    return ""
