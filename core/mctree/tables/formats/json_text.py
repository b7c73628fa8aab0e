"""Strict JSON, measured before it is parsed."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NoReturn

import numpy as np
import orjson

from mctree.errors import Malformed, OverLimit
from mctree.limits import Limits
from mctree.tables.messages import over_limit, quote

_QUICK_BYTES = 8 << 20  # orjson keeps the interpreter's lock throughout, so only for this much
_PIECE_BYTES = 1 << 21
_SPARE_OBJECTS = 5000  # those of a request's options
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_SEPARATORS = re.compile(r"[ \t\r\n]*(,?)[ \t\r\n]*")
_ARRAY_START = re.compile(r'\s*(\{\s*"records"\s*:\s*)?\[')


def parse_json(data: bytes, limits: Limits, *, max_records: int | None = None) -> Any:
    """Parse a request's body. Far more objects than `max_records` are refused unread."""
    data = data.removeprefix(b"\xef\xbb\xbf")
    if len(data) > _PIECE_BYTES or data.count(b"[") + data.count(b"{") > limits.max_json_depth:
        pieces = (data[at : at + _PIECE_BYTES] for at in range(0, len(data), _PIECE_BYTES))
        if max_records is None:
            refuse_oversize_json(pieces, limits, "max_rows")
        else:
            capped = limits.model_copy(update={"max_records": max_records})
            refuse_oversize_json(pieces, capped, "max_records")
    if len(data) <= _QUICK_BYTES:
        try:
            parsed = orjson.loads(data)
            if orjson.dumps(parsed).count(b'":') >= data.count(b'":'):  # or a key was repeated
                return parsed
        except orjson.JSONDecodeError as error:
            _parse_in_steps(data)  # which words most faults better
            raise _malformed(error) from None
        except orjson.JSONEncodeError:
            pass
    return _parse_in_steps(data)


def _parse_in_steps(data: bytes) -> Any:
    try:
        text = data.decode()
        parsed = _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        raise _malformed(error) from None
    _refuse_surrogates(parsed, text, 0, len(text))
    return parsed


def refuse_oversize_json(pieces: Iterable[bytes], limits: Limits, row_limit: str) -> None:
    depth = n_quotes = n_objects = 0
    escape = b""
    for piece in pieces:
        if escape or b"\\" in piece:
            piece = (escape + piece).replace(b"\\\\", b"").replace(b'\\"', b"")
            escape = b"\\" if piece.endswith(b"\\") else b""
        structure = piece.translate(None, _NOT_STRUCTURE).replace(b'""', b"")
        marks = np.frombuffer(structure, dtype=np.uint8)
        is_quote = marks == ord('"')
        brackets = marks[~is_quote & ((np.cumsum(is_quote) + n_quotes) % 2 == 0)]
        n_quotes += int(is_quote.sum())
        opens = (brackets == ord("[")) | (brackets == ord("{"))
        depths = depth + np.cumsum(np.where(opens, 1, -1))
        if depths.max(initial=0) > limits.max_json_depth:
            raise over_limit(limits, "max_json_depth", "The JSON is nested too deeply")
        depth = int(depths[-1]) if len(depths) else depth
        n_objects += int(opens.sum())
        if n_objects > getattr(limits, row_limit) + _SPARE_OBJECTS:
            raise over_limit(limits, row_limit, "The JSON has too many records")


def stream_records(chunks: Iterator[bytes], limits: Limits) -> Iterator[Any]:
    """The items of an array, of {"records": [...]} or of JSON Lines, without holding them all."""
    stream = _Stream(chunks, limits)
    start = _ARRAY_START.match(stream.text)
    if start is None:
        first = stream.value()
        if not stream.skip_separator()[1]:
            yield from _unwrapped(first)
            return
        yield first
        while stream.skip_separator()[1]:
            yield stream.value()
        return
    stream.at = start.end()
    n_items = 0
    while (ahead := stream.skip_separator()) != (False, "]"):
        if ahead[0] != bool(n_items):
            raise stream.fault("Expecting one comma between two records")
        yield stream.value()
        n_items += 1
    stream.at += 1
    if start[1]:  # the other members of the enclosing object are checked, and not used
        stream.text, stream.at = '{"records":0' + stream.text[stream.at :], 0
        stream.value()
    if stream.skip_separator() != (False, ""):
        raise stream.fault("Extra data after the records")


class _Stream:
    def __init__(self, chunks: Iterator[bytes], limits: Limits) -> None:
        self._chunks, self._limits = chunks, limits
        self.text, self.at, self._lines_before = "", 0, 0
        self._read_on()

    def skip_separator(self) -> tuple[bool, str]:
        """Whether a comma was passed, and the next character."""
        while True:
            match = _SEPARATORS.match(self.text, self.at)
            assert match is not None
            if match.end() < len(self.text) or not self._read_on():
                self.at = match.end()
                return bool(match[1]), self.text[self.at : self.at + 1]

    def value(self) -> Any:
        self.skip_separator()
        while True:
            try:
                value, end = _DECODER.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                in_string = error.msg.startswith("Unterminated string")
                unread = len(self.text) - error.pos
                if in_string and unread > 12 * self._limits.max_cell_length:
                    raise self._long_string() from None
                if not ((in_string or unread < 20) and self._read_on()):
                    raise _malformed(error, self._lines_before) from None
            except (ValueError, RecursionError) as error:
                raise _malformed(error) from None
            else:
                _refuse_surrogates(value, self.text, self.at, end)
                self.at = end
                return value

    def fault(self, message: str) -> Malformed:
        return _malformed(json.JSONDecodeError(message, self.text, self.at), self._lines_before)

    def _long_string(self) -> OverLimit:
        return over_limit(self._limits, "max_cell_length", "A JSON string has too many characters")

    def _read_on(self) -> bool:
        """At least double the unread text, so that one long value is parsed only a few times."""
        rest = self.text[self.at :]
        more, size = [], 0
        for chunk in self._chunks:
            more.append(chunk.decode())
            size += len(more[-1])
            if size > len(rest):
                break
        if size:
            self._lines_before += self.text.count("\n", 0, self.at)
            self.text, self.at = "".join([rest, *more]), 0
        return bool(size)


def _unwrapped(only: Any) -> list[Any]:
    """The records of a file that is one object: its one list of objects, or else itself."""
    members = only.values() if isinstance(only, dict) else ()
    lists = [item for item in members if isinstance(item, list) and item]
    lists = [items for items in lists if isinstance(items[0], dict)]
    return lists[0] if len(lists) == 1 else [only]


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Being Python, this also lets other threads run during a long parse."""
    members = dict(pairs)
    if len(members) < len(pairs):
        seen: set[str] = set()
        for name, _ in pairs:
            if name in seen:
                raise ValueError(f"an object has the key {quote(name)} twice")
            seen.add(name)
    return members


def _constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value; write null for a gap")


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_constant=_constant)


def _refuse_surrogates(value: Any, text: str, start: int, end: int) -> None:
    if _SURROGATE.search(text, start, end):
        try:
            json.dumps(value, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise _malformed(ValueError("a \\u escape is half of a surrogate pair")) from None


def _malformed(error: Exception, lines_before: int = 0) -> Malformed:
    if isinstance(error, json.JSONDecodeError):
        place = f"line {lines_before + error.lineno}, column {error.colno}"
        return Malformed(f"This is not valid JSON at {place}: {error.msg.removesuffix(' at')}.")
    cause = "it is not UTF-8" if isinstance(error, UnicodeError) else str(error).partition(":")[0]
    return Malformed(f"This is not valid JSON: {cause}.")
