"""Strict JSON, measured before it is parsed. Bodies and files share the one parser."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NoReturn

import numpy as np

from mctree.errors import Invalid, Malformed
from mctree.limits import Limits, over_limit
from mctree.messages import quote
from mctree.options import MAX_DEPTH
from mctree.tables.formats.text import Text
from mctree.tables.sheet.sheet import SizeGuard

_PIECE_BYTES = 1 << 21
_SPARE_OBJECTS = 5000  # those of a request's options
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{},'))
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_SPACE = re.compile(r"[ \t\r\n]*")
_LOOK_AHEAD = 200


def parse_json(data: bytes, limits: Limits, *, max_records: int | None = None) -> Any:
    """Parse a request's body. Far more objects than `max_records` are refused unread."""
    if len(data) > _PIECE_BYTES or data.count(b"[") + data.count(b"{") > limits.max_json_depth:
        pieces = (data[at : at + _PIECE_BYTES] for at in range(0, len(data), _PIECE_BYTES))
        if max_records is None:
            # A tree nests once for each test on a path.
            _refuse_oversize(pieces, limits, "max_rows", MAX_DEPTH * (b'tree"' in data))
        else:
            capped = limits.model_copy(update={"max_records": max_records})
            _refuse_oversize(pieces, capped, "max_records")
    try:
        text = data.decode().removeprefix("\ufeff")
        return _without_surrogates(_FOR_BODIES.decode(text), text, 0, len(text))
    except (ValueError, RecursionError) as error:
        raise _malformed(error) from None


class JsonFile:
    """An array of records, an object that holds one, or JSON Lines. It is never held whole."""

    def __init__(self, text: Text, guard: SizeGuard) -> None:
        _refuse_oversize(text.chunks(), guard.limits, guard.row_limit)
        self._chunks, self._limits = text.chunks(), guard.limits
        self._text, self._at, self._lines_before = "", 0, 0
        self.members: dict[str, Any] = {}  # those beside the records, once these have been read

    def records(self) -> Iterator[Any]:
        holder = None
        if self._take("["):
            yield from self._items()
        elif self._take("{"):
            for _ in self._entries("}"):
                name = self._value()
                if not isinstance(name, str) or not self._take(":"):
                    raise self._fault("Expecting a name and a colon")
                if name in self.members or name == holder:
                    raise _malformed(_repeated(name))
                ahead = "".join(self._ahead(_LOOK_AHEAD).split())
                is_list = ahead.startswith("[" if name == "records" else "[{")
                if is_list and holder not in (None, "records"):
                    raise Invalid(f"Both {quote(holder)} and {quote(name)} hold records. Send one.")
                if is_list and holder is None and self._take("["):
                    holder = name
                    yield from self._items()
                else:
                    self.members[name] = self._value()
            if holder is None:
                yield self.members
                self.members = {}
                self._take(",")
                while self._ahead():
                    yield self._value()
                    self._take(",")
        if self._ahead():
            raise self._fault("Extra data" if self._at else "Expecting records")

    def _items(self) -> Iterator[Any]:
        return (self._value() for _ in self._entries("]"))

    def _entries(self, closing: str) -> Iterator[None]:
        """Stop before each entry of an array or object."""
        first = True
        while not self._take(closing):
            if not first and not self._take(","):
                raise self._fault("Expecting one comma between two entries")
            first = False
            yield

    def _ahead(self, length: int = 1) -> str:
        """What follows the next white space."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at + length <= len(self._text) or not self._read_on():
                return self._text[self._at : self._at + length]

    def _take(self, mark: str) -> bool:
        found = self._ahead() == mark
        self._at += found
        return found

    def _value(self) -> Any:
        self._ahead(_LOOK_AHEAD)  # so that no number is cut in two
        while True:
            try:
                start, (value, self._at) = self._at, _FOR_FILES.raw_decode(self._text, self._at)
                return _without_surrogates(value, self._text, start, self._at)
            except json.JSONDecodeError as error:
                in_string = error.msg.startswith("Unterminated string")
                unread = len(self._text) - error.pos
                if in_string and unread > 12 * self._limits.max_cell_length:
                    what = "A JSON string has too many characters"
                    raise over_limit(self._limits, "max_cell_length", what) from None
                if not ((in_string or unread < 20) and self._read_on()):
                    raise _malformed(error, self._lines_before) from None
            except (ValueError, RecursionError) as error:
                raise _malformed(error) from None

    def _fault(self, message: str) -> Malformed:
        return _malformed(json.JSONDecodeError(message, self._text, self._at), self._lines_before)

    def _read_on(self) -> bool:
        """At least double the unread text, so that one long value is parsed only a few times."""
        rest, more = self._text[self._at :], ""
        while len(more) <= len(rest) and (chunk := next(self._chunks, None)) is not None:
            more += chunk.decode()
        if more:
            self._lines_before += self._text.count("\n", 0, self._at)
            self._text, self._at = rest + more, 0
        return bool(more)


def _refuse_oversize(
    pieces: Iterable[bytes], limits: Limits, row_limit: str, room: int = 0
) -> None:
    depth = n_quotes = n_objects = n_in_a_row = 0
    escape = b""
    for piece in pieces:
        if escape or b"\\" in piece:
            piece = (escape + piece).replace(b"\\\\", b"").replace(b'\\"', b"")
            escape = b"\\" if piece.endswith(b"\\") else b""
        structure = piece.translate(None, _NOT_STRUCTURE).replace(b'""', b"")
        marks = np.frombuffer(structure, dtype=np.uint8)
        is_quote = marks == ord('"')
        marks = marks[~is_quote & ((np.cumsum(is_quote) + n_quotes) % 2 == 0)]
        n_quotes += int(is_quote.sum())
        places = np.flatnonzero(marks != ord(","))
        runs = np.diff(places, prepend=-1 - n_in_a_row, append=len(marks)) - 1
        brackets, n_in_a_row = marks[places], int(runs[-1])
        if runs.max() > max(getattr(limits, row_limit), limits.max_columns) + _SPARE_OBJECTS:
            raise over_limit(limits, row_limit, "A JSON array or object has too many values")
        opens = (brackets == ord("[")) | (brackets == ord("{"))
        depths = depth + np.cumsum(np.where(opens, 1, -1))
        if depths.max(initial=0) > limits.max_json_depth + room:
            raise over_limit(limits, "max_json_depth", "The JSON is nested too deeply")
        depth = int(depths[-1]) if len(depths) else depth
        n_objects += int(opens.sum())
        if n_objects > getattr(limits, row_limit) + _SPARE_OBJECTS:
            raise over_limit(limits, row_limit, "The JSON has too many records")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Being Python, this also lets other threads run during a long parse."""
    members = dict(pairs)
    if len(members) < len(pairs):
        raise _repeated(Counter(name for name, _ in pairs).most_common(1)[0][0])
    return members


def _repeated(name: str) -> ValueError:
    return ValueError(f"an object has the key {quote(name)} twice")


def _constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value; write null for a missing value")


def _whole(text: str) -> int:
    """Likewise, in a long array of numbers."""
    return int(text)


def _finite(text: str) -> float:
    if math.isinf(number := float(text)):
        raise ValueError(f"the number {quote(text)} is too large")
    return number


_FOR_FILES = json.JSONDecoder(object_pairs_hook=_object, parse_constant=_constant)
_FOR_BODIES = json.JSONDecoder(
    object_pairs_hook=_object, parse_constant=_constant, parse_float=_finite, parse_int=_whole
)


def _without_surrogates(value: Any, text: str, start: int, end: int) -> Any:
    if _SURROGATE.search(text, start, end):
        json.dumps(value, ensure_ascii=False).encode()
    return value


def _malformed(error: Exception, lines_before: int = 0) -> Malformed:
    if isinstance(error, json.JSONDecodeError):
        place = f"line {lines_before + error.lineno}, column {error.colno}"
        return Malformed(f"This is not valid JSON at {place}: {error.msg.removesuffix(' at')}.")
    cause = str(error).partition(": value has")[0]  # Python's advice on long integers
    if isinstance(error, UnicodeError):
        half = isinstance(error, UnicodeEncodeError)
        cause = "a \\u escape is half of a surrogate pair" if half else "it is not UTF-8"
    return Malformed(f"This is not valid JSON: {cause}.")
