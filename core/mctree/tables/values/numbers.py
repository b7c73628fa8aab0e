"""Numbers as people write them. Whatever is not a finite number parses to NaN."""

import math
import re
import unicodedata
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mctree.model.arrays import Floats
from mctree.tables.sheet.cells import matching

DECIMAL_MARKS = (".", ",")
BOUND = re.compile(r"^\s*([<>]=?|[≤≥])|\+\s*$")
LABEL = re.compile(r"\s*(?:[-–=:(]|[.)] )\s*[^\s\d]\D+$")  # of a scale's point: 1 - not at all
NOT_PLAIN = "[^-+0-9., ]"

_LONGEST = 400
_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR"
_CURRENCY = rf"(?:US|[ACR]|NZ|HK)?\$|[€£¥₹₩₽₺₪฿₫₴₦₱]|{_CODES}|kr\.?|zł|Kč"
_SIGNS = str.maketrans({"−": "-", "–": "-", "’": "'"})
_PLAIN = {
    mark: rf"^[-+]?(?:[0-9]+[{mark}]?[0-9]*|[{mark}][0-9]+)(?:[eE][-+]?[0-9]{{1,3}})?$"
    for mark in DECIMAL_MARKS
}
# Plain numbers with the other decimal mark, which need no closer look.
_FOREIGN = {
    mark: rf"^-?[0-9]+[{other}](?:[0-9]{{1,2}}|[0-9]{{4,}})$"
    for mark, other in ((".", ","), (",", "."))
}
_UNIT = re.compile(r"[-+]?[0-9][0-9.,]* ?((?:[^\W\d_]|°)[^\s0-9]{0,11})")
_SIGNS_OF_CODES = {"EUR": "€", "GBP": "£", "USD": "$", "US$": "$"}
_SIGN_OF_SCALE = re.compile(rf"{_CURRENCY}|%")


def _written(decimal: str, group: str) -> re.Pattern[str]:
    thousands = rf"[1-9][0-9]{{0,2}}(?P<group>[{group} '])[0-9]{{3}}(?:(?P=group)[0-9]{{3}})*"
    lakhs = rf"[1-9][0-9]?(?:[{group}][0-9]{{2}})+[{group}][0-9]{{3}}"
    return re.compile(
        rf"(?P<sign>[-+]?) ?(?:(?:{_CURRENCY}) ?(?P<inner_sign>[-+]?))?"
        rf"(?=[{decimal}]?[0-9])(?P<whole>[0-9]*|{thousands}|{lakhs})"
        rf"(?:[{decimal}](?P<fraction>[0-9]*))?(?:[eE](?P<exponent>[-+]?[0-9]{{1,3}}))?"
        rf" ?(?:(?P<percent>%)|{_CURRENCY})?(?P<late_sign>-?)"
    )


_WRITTEN = {".": _written(".", ","), ",": _written(",", ".")}
_GROUP_MARKS = str.maketrans("", "", ".,' ")


def parse_number(text: str, decimal: str, unit: str = "") -> float:
    if len(text) > _LONGEST:
        return math.nan
    text = text.strip().removesuffix(unit)
    # Superscripts would normalise to plain digits, and 10² is not 102.
    if not text.isascii() and not any(c.isdigit() and not c.isdecimal() for c in text):
        text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    text = text.strip(" \0")
    if text.endswith(")") and text.count("(") == 1 and not text[0].isdigit():
        text = "-" + text[:-1].replace("(", "").strip()
    match = _WRITTEN[decimal].fullmatch(text)
    if match is None:
        return math.nan
    sign = match["sign"] + (match["inner_sign"] or "") + match["late_sign"]
    if len(sign) > 1:
        return math.nan
    # Shifting the exponent, unlike dividing by 100, makes 7% the very same float as 0.07.
    exponent = int(match["exponent"] or 0) - (2 if match["percent"] else 0)
    whole = match["whole"].translate(_GROUP_MARKS)
    number = float(f"{sign}0{whole}.{match['fraction'] or 0}e{exponent}")
    return number if math.isfinite(number) else math.nan


def parse_numbers(texts: pa.Array, decimal: str, unit: str = "") -> Floats:
    """`parse_number` of each text; plain ones are parsed in bulk, outside the interpreter."""
    if decimal == "." and (numbers := _all_plain(texts)) is not None:
        return numbers
    trimmed = pc.ascii_trim_whitespace(texts)
    plain = matching(trimmed, _PLAIN[decimal])
    pointed = pc.replace_substring(trimmed, ",", ".") if decimal == "," else trimmed
    numbers = np.full(len(texts), np.nan)
    numbers[plain] = _finite(pointed.filter(plain))
    written = ~plain & ~matching(trimmed, _FOREIGN[decimal])
    rest = texts.filter(written).dictionary_encode()
    parsed = [parse_number(text.as_py(), decimal, unit) for text in rest.dictionary]
    numbers[written] = np.array(parsed, dtype=np.float64)[rest.indices.to_numpy()]
    return numbers


def parse_bound(text: str, decimal: str, unit: str = "") -> float:
    """A number on the right side of a bound: <0.5 is 0.49 and >90 is 90.1, while 90+ is 90."""
    bound = BOUND.search(text[:_LONGEST])
    number = parse_number(BOUND.sub("", text, 1), decimal, unit) if bound else math.nan
    if bound is None or bound[1] not in ("<", ">") or math.isnan(number):
        return number
    exact = Decimal(repr(number).removesuffix(".0"))
    step = Decimal(1).scaleb(min(0, int(exact.as_tuple().exponent)) - 1)
    return float(exact - step if bound[1] == "<" else exact + step)


def unit_of(text: str) -> str:
    """The word after a number, as in 12 kg; "" if there is none."""
    match = _UNIT.fullmatch(text.strip()[:_LONGEST])
    return match[1] if match else ""


def scale_of(text: str) -> str:
    """The currency or percent sign of a number; "" if there is none."""
    match = _SIGN_OF_SCALE.search(text)
    return _SIGNS_OF_CODES.get(match[0], match[0]) if match else ""


def _all_plain(texts: pa.Array) -> Floats | None:
    try:
        texts = pc.if_else(pc.equal(texts, ""), None, texts)
        _finite(texts[:200])  # a cast that fails is slow, so try a few first
        return _finite(texts)
    except pa.ArrowInvalid:
        return None


def _finite(texts: pa.Array) -> Floats:
    numbers = texts.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(numbers), numbers, np.nan)
