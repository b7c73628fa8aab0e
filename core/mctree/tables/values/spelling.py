"""When two texts are the same value, and when a text is no value at all."""

import re
import unicodedata
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

# In folded form. The first set is gaps everywhere, the second only among numbers and dates.
ALWAYS_GAPS = frozenset(
    {"", "?", "\\n", "<na>", "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
LIKELY_GAPS = frozenset({"na", "n/a", "n.a.", "nan", "null"})
GAPS_AMONG_NUMBERS = (
    ALWAYS_GAPS
    | LIKELY_GAPS
    | {"n.a", "#na", "#nv", "nat", "none", "nil", "missing", "(null)", "(blank)", "-nan"}
    | {".", "..", "-", "--", "---", "–", "—"}
    | {f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz_"}  # Stata's and SAS's
    | {"0000-00-00", "0000-00-00 00:00:00", "00/00/0000", "00.00.0000", "00-00-0000"}
)

_OUTER = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\0\ufeff\u200b"
_OUTER_ASCII = "".join(filter(str.isascii, _OUTER))
_PLAIN = str.maketrans("‘’“”–—", "''\"\"--")
_SEPARATORS = re.compile(r"(?<=[^\W\d])[-_\s]+(?=\w)")
_DIGIT_RUN = re.compile(r"([0-9]{1,18})")


def tidy(text: str) -> str:
    """Without outer spaces, and with accents and no-break spaces in their usual form."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ")
    return text.strip(_OUTER)


def fold(text: str) -> str:
    return tidy(text).casefold()


def tidy_all(texts: pa.Array) -> pa.Array:
    return _in_bulk(texts, pc.ascii_trim(texts, _OUTER_ASCII), tidy)


def fold_all(texts: pa.Array) -> pa.Array:
    return _in_bulk(texts, pc.ascii_lower(pc.ascii_trim(texts, _OUTER_ASCII)), fold)


def _in_bulk(texts: pa.Array, if_ascii: pa.Array, one: Callable[[str], str]) -> pa.Array:
    """Arrow's Unicode rules are not Python's, so it is trusted with ASCII alone."""
    foreign = pc.invert(pc.string_is_ascii(texts))
    others = [one(text.as_py()) for text in texts.filter(foreign)]
    return pc.replace_with_mask(if_ascii, foreign, pa.array(others, pa.string()))


def outline(folded: str) -> str:
    """What is left of a text once typing habits are taken out: a hint of sameness, not proof."""
    return _SEPARATORS.sub(" ", unicodedata.normalize("NFKC", folded).translate(_PLAIN)).rstrip(
        ". "
    )


def natural_order(text: str) -> tuple[list[str | int], str]:
    """A sort key that ignores case and puts x2 before x10."""
    parts = _DIGIT_RUN.split(text.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], text
