"""The raw values that an export must recognise, so that it reads a column as training did."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from mctree.messages import json_number
from mctree.model.explain import wording
from mctree.model.rows import Label, label_key
from mctree.model.schema import Feature

ValueType = Literal["boolean", "integer", "double", "string"]

# It goes into SQL's comment, so it has nothing that a driver takes for a parameter.
CLEANING = (
    "Values are compared as given; cleaning them is left to the caller. Give numbers as plain "
    "numbers (0.05 for five per cent), dates in UTC, and categories in a spelling that is listed "
    "here, in case and spaces too. Any other category takes the branch for all other values. Turn "
    "any unlisted text that means missing (an empty text, n/a) into a missing value."
)

_TRUTHS = {"true": True, "false": False}
_ANSWERS = _TRUTHS | {"t": True, "f": False, "yes": True, "no": False, "y": True, "n": False}
_HOLDS = {"boolean": (), "integer": ("integer",), "double": ("integer", "double")}
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,14})?")
# XML holds none of these, and SQL no NUL.
UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def common_type(values: Sequence[Label]) -> ValueType:
    """A column has one type, so values of mixed types all count as text."""
    if all(isinstance(value, bool) for value in values) and values:
        return "boolean"
    if any(isinstance(value, str | bool) for value in values) or not values:
        return "string"
    if all(isinstance(value, int) for value in values):
        return "integer" if max(abs(int(value)) for value in values) < 2**63 else "string"
    return "double"


def of_one_type(values: Sequence[Label], among: Sequence[Label] = ()) -> list[Label]:
    """`among` is all that their column may hold, if that is more."""
    is_text = common_type(among or values) == "string"
    return [label_key(v) for v in values] if is_text else list(values)


def category_values(feature: Feature, codes: Collection[int]) -> list[Label]:
    """These categories, and then the other spellings that training merged into them."""
    categories = of_one_type(feature.categories)
    values = [categories[code] for code in sorted(codes)]
    if common_type(categories) == "string":
        values += [text for text, code in _spellings(feature) if code in codes]
    return values


def gap_values(feature: Feature) -> list[Label]:
    """What training read as a gap although it is a value: "?" among texts, -999 among numbers."""
    texts = [text for text, code in _spellings(feature) if code is None]
    if feature.kind != "categorical":
        return [json_number(float(text)) for text in texts]
    if (kind := common_type(feature.categories)) == "string":
        return list(texts)
    return [value for value in map(_typed, texts) if common_type([value]) in _HOLDS[kind]]


def is_boolean(feature: Feature) -> bool:
    """Whether a database may hold the column as booleans, however its file spelled them."""
    return any(_truth(feature, category) is not None for category in feature.categories)


def as_texts(feature: Feature, values: Iterable[Label]) -> list[str]:
    """Each value, and what it becomes when a column of booleans or doubles is turned into text."""
    taken = {*map(label_key, feature.categories), *feature.spellings}
    texts = []
    for value in values:
        others = [f"{value}.0"] if type(_typed(label_key(value))) is int else []
        if (truth := _truth(feature, value)) is not None:
            others = [label_key(truth), str(truth), str(truth).upper(), str(int(truth))]
        texts += [label_key(value), *(text for text in others if text not in taken)]
    return list(dict.fromkeys(texts))


def with_twins(feature: Feature, values: Iterable[Label]) -> list[Label]:
    """Each value, and its like of another type: in a record, 2 finds "2" and "true" finds True."""
    twinned = {}
    for value in values:
        twinned[repr(value)] = value
        twin = _typed(value) if isinstance(value, str) else label_key(value)
        for other in (twin, str(value)):
            if other not in feature.categories:
                twinned[repr(other)] = other
    return list(twinned.values())


def sortable_date(seconds: float) -> str:
    """ISO text that sorts no later than any other spelling of its moment."""
    text = wording.date_text(seconds)
    return text.rstrip("0") if "." in text else text.removesuffix(":00")


def _truth(feature: Feature, value: Label) -> bool | None:
    """A word such as "no" or "F" counts only among its like."""
    all_answers = all(label_key(c).casefold() in _ANSWERS for c in feature.categories)
    return (_ANSWERS if all_answers else _TRUTHS).get(label_key(value).casefold())


def _typed(text: str) -> Label:
    if text.casefold() in _TRUTHS:
        return _TRUTHS[text.casefold()]
    if not _PLAIN_NUMBER.fullmatch(text):
        return text
    return int(float(text)) if float(text).is_integer() else float(text)


def _spellings(feature: Feature) -> list[tuple[str, int | None]]:
    return [item for item in feature.spellings.items() if not UNPRINTABLE.search(item[0])]


def free_name(wanted: str, taken: Collection[str]) -> str:
    """For formats in which columns and results share one set of names."""
    while wanted in taken:
        wanted += "_"
    return wanted
