"""One column as it was uploaded, before any of it is interpreted.

Datasets are stored in this form, so that a table can be read again as another table's schema asks.
"""

import datetime
import decimal
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mctree.messages import LARGEST_EXACT_INTEGER, json_number, refuse_unknown_format
from mctree.model.arrays import Indexes, Mask
from mctree.model.rows import Label
from mctree.model.schema import Kind

_Scalar = TypeVar("_Scalar", bound=np.generic)

# What the file's format said that a cell was. The numbers are stored.
TEXT, INTEGER, REAL, BOOLEAN = 0, 1, 2, 3

_PACKED_FORMAT = 2  # format 1 has no twin
_SIGNATURE = b"MCC"  # the format's digit follows
_MAGIC = b"%s%d" % (_SIGNATURE, _PACKED_FORMAT)
_SAMPLE = 20_000


class NotACell(TypeError):
    """A list, an object or the like stands where one value belongs."""

    def __init__(self, row: int, value: Any) -> None:
        super().__init__(
            f"Each cell of the argument must be a string or a number, not {type(value).__name__}."
        )
        self.row = row


@dataclass(frozen=True)
class Cells:
    """Row r holds `entries[codes[r]]`, so work on a repetitive column is done once per spelling."""

    entries: pa.Array  # strings ("" if empty), or float64 (NaN if empty) if all are numbers
    tags: NDArray[np.uint8]  # one for each entry
    codes: Indexes | None = None  # None: an entry for each row
    # What the format says of the column. It bears on the column's kind, and is not stored here.
    declared: Kind | None = None
    levels: tuple[str, ...] = ()  # an ordered scale, lowest first
    # A file may give a column both as codes and as words for them. The twin is the other form.
    twin: "Cells | None" = None
    labels: tuple[str, ...] | None = None  # in the words: all that the file lists, used or not

    @classmethod
    def of_texts(cls, texts: pa.Array | pa.ChunkedArray, tag: int = TEXT) -> Self:
        texts = texts.fill_null("") if texts.null_count else texts
        texts = texts if isinstance(texts, pa.ChunkedArray) else pa.chunked_array([texts])
        if len(texts[:_SAMPLE].unique()) >= 0.9 * min(len(texts), _SAMPLE):
            return cls(texts.combine_chunks(), np.full(len(texts), tag, dtype=np.uint8))
        encoded = texts.dictionary_encode().chunks  # which share one dictionary
        codes = np.concatenate([chunk.indices.to_numpy() for chunk in encoded])
        entries = encoded[-1].dictionary
        return cls(entries, np.full(len(entries), tag, dtype=np.uint8), codes)

    @classmethod
    def of_numbers(cls, numbers: NDArray[Any], tag: int = REAL) -> Self:
        entries = pa.array(np.ascontiguousarray(numbers, dtype=np.float64))
        return cls(entries, np.broadcast_to(np.uint8(tag), len(numbers)))  # takes no memory

    @classmethod
    def of_values(cls, values: Sequence[Any]) -> Self:
        """From Python values of any mixture of types."""
        types = set(map(type, values)) - {type(None)}
        if types == {str}:
            return cls.of_texts(pa.array(values, pa.string()))
        if types <= {int, float}:
            try:
                numbers = pa.array(values, pa.float64()).fill_null(math.nan)
            except (pa.ArrowInvalid, OverflowError):
                pass  # an integer that a float cannot hold is kept as text
            else:
                tags = [INTEGER if type(value) is int else REAL for value in values]
                return cls(numbers, np.array(tags, dtype=np.uint8))
        seen: dict[tuple[str, int], int] = {}
        codes = [seen.setdefault(spell(value, row), len(seen)) for row, value in enumerate(values)]
        return cls(
            pa.array([text for text, _ in seen], pa.string()),
            np.array([tag for _, tag in seen], dtype=np.uint8),
            np.array(codes, dtype=np.int32),
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        tags = np.concatenate([part.spread(part.tags) for part in parts])
        if all(part.is_numbers for part in parts):
            return cls(pa.concat_arrays([part.entries for part in parts]), tags)
        texts = pa.concat_arrays([part.row_texts() for part in parts])
        used = np.unique(tags[as_mask(pc.not_equal(texts, ""))])
        return cls.of_texts(texts, int(used[0])) if len(used) == 1 else cls(texts, tags)

    def __len__(self) -> int:
        return len(self.entries if self.codes is None else self.codes)

    @property
    def is_numbers(self) -> bool:
        return bool(pa.types.is_floating(self.entries.type))

    @cached_property
    def texts(self) -> pa.Array:
        """The entries as text; a whole number has no decimal point."""
        if not self.is_numbers:
            return self.entries
        numbers = self.entries.to_numpy()
        whole = (np.abs(numbers) <= LARGEST_EXACT_INTEGER) & (numbers == np.floor(numbers))
        integers = pa.array(np.where(whole, numbers, 0).astype(np.int64)).cast(pa.string())
        texts = pc.if_else(whole, integers, self.entries.cast(pa.string()))
        return pc.if_else(np.isnan(numbers), "", texts)

    @cached_property
    def weights(self) -> Indexes:
        """How many rows hold each entry."""
        if self.codes is None:
            return np.broadcast_to(np.int64(1), len(self.entries))
        return np.bincount(self.codes, minlength=len(self.entries))

    def spread(self, per_entry: NDArray[_Scalar]) -> NDArray[_Scalar]:
        return per_entry if self.codes is None else per_entry[self.codes]

    def row_texts(self) -> pa.Array:
        return self.texts if self.codes is None else self.texts.take(self.codes)

    def entry_of(self, rows: Indexes) -> Indexes:
        return rows if self.codes is None else self.codes[rows]

    def texts_of(self, entries: Indexes) -> list[str]:
        texts: list[str] = Cells(self.entries.take(entries), self.tags[entries]).texts.to_pylist()
        return texts

    def take(self, rows: Indexes | Mask | slice) -> "Cells":
        if self.codes is None:
            taken = Cells(self.entries.take(np.arange(len(self))[rows]), self.tags[rows])
        else:
            taken = Cells(self.entries, self.tags, self.codes[rows]).only_used()
        twin = None if self.twin is None else self.twin.take(rows)
        return replace(taken, twin=twin, labels=self.labels)

    def with_words(self, words: "Cells", labels: tuple[str, ...] = ()) -> "Cells":
        return replace(self, twin=replace(words, labels=labels))

    def as_codes(self) -> "Cells":
        return self if self.labels is None else self._turned()

    def as_words(self, is_known: Callable[[str], bool] | None = None) -> "Cells":
        """But as codes, if none of the labels `is_known`."""
        words = self._turned() if self.labels is None else self
        if is_known is None or self.twin is None:
            return words
        labels = words.labels or words.texts.unique().to_pylist()
        return words if any(map(is_known, labels)) else self.as_codes()

    def _turned(self) -> "Cells":
        return self if self.twin is None else replace(self.twin, twin=replace(self, twin=None))

    def only_used(self) -> "Cells":
        used = self.weights > 0
        renumbered = (np.cumsum(used) - 1).astype(np.int32)
        return Cells(self.entries.filter(used), self.tags[used], self.spread(renumbered))

    def distinct(self) -> "Cells":
        """The same cells, with no entry twice."""
        if self.codes is not None:
            return self
        encoded = self.texts.dictionary_encode()
        pairs = encoded.indices.to_numpy().astype(np.int64) * (BOOLEAN + 1) + self.tags
        _, first, codes = np.unique(pairs, return_index=True, return_inverse=True)
        return Cells(self.texts.take(first), self.tags[first], codes.astype(np.int32))

    def pack(self) -> bytes:
        codes = np.zeros(0, np.uint8) if self.codes is None else self.codes
        narrow = codes.astype(np.min_scalar_type(len(self.entries)))
        arrays = {"entries": self.entries, "tags": pa.array(self.tags), "codes": pa.array(narrow)}
        if self.twin is not None:
            arrays["twin"] = pa.array([self.twin.pack()], pa.large_binary())
        if self.labels is not None:
            arrays["labels"] = pa.array(self.labels, pa.string())
        batch = pa.record_batch(
            {name: pa.ListArray.from_arrays([0, len(a)], a) for name, a in arrays.items()}
        )
        sink = pa.BufferOutputStream()
        sink.write(_MAGIC)
        options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        with pa.ipc.new_stream(sink, batch.schema, options=options) as writer:
            writer.write_batch(batch)
        return bytes(sink.getvalue().to_pybytes())

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        stored = packed[len(_SIGNATURE)] - ord("0") if packed.startswith(_SIGNATURE) else 0
        refuse_unknown_format("column", stored, _PACKED_FORMAT)
        options = pa.ipc.IpcReadOptions(use_threads=False)
        stream = pa.ipc.open_stream(pa.py_buffer(packed)[len(_MAGIC) :], options=options)
        batch = stream.read_next_batch()
        entries, tags, codes = (column.values for column in batch.columns[:3])
        more = batch.select(range(3, batch.num_columns)).to_pydict()
        twin = cls.unpack(more["twin"][0][0]) if "twin" in more else None
        labels = tuple(more["labels"][0]) if "labels" in more else None
        rows = codes.to_numpy().astype(np.int32) if len(codes) else None
        return cls(entries, tags.to_numpy(), rows, twin=twin, labels=labels)


def as_mask(booleans: pa.Array | pa.ChunkedArray) -> Mask:
    return np.asarray(booleans.to_numpy(zero_copy_only=False), dtype=np.bool_)


def matching(texts: pa.Array, pattern: str) -> Mask:
    return as_mask(pc.match_substring_regex(texts, pattern))


def as_list(texts: pa.Array) -> list[str]:
    """In slices, between which other threads can run."""
    slices = (texts[start : start + _SAMPLE] for start in range(0, len(texts), _SAMPLE))
    return [text for part in slices for text in part.to_numpy(zero_copy_only=False).tolist()]


def spell(value: Any, row: int = 0) -> tuple[str, int]:
    """A Python value's text and tag."""
    if isinstance(value, str):
        return value, TEXT
    if isinstance(value, bool | np.bool_):
        return ("true" if value else "false"), BOOLEAN
    if isinstance(value, int | np.integer):
        return str(value), INTEGER
    if isinstance(value, decimal.Decimal) and value.is_finite() and value == round(value):
        return str(int(value)), INTEGER
    if isinstance(value, float | np.floating | decimal.Decimal):
        return ("" if math.isnan(value) else repr(json_number(float(value)))), REAL
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return "", TEXT
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat(), TEXT
    if isinstance(value, np.datetime64):
        return ("" if np.isnat(value) else str(value)), TEXT
    if isinstance(value, datetime.timedelta):
        return spell(value.total_seconds())
    if type(value).__name__ in ("UUID", "Interval"):
        return str(value), TEXT
    if type(value).__name__ == "Period":
        return spell(value.start_time)
    raise NotACell(row, value)


def as_given(text: str, tag: int) -> Label:
    """The value that `spell` was given."""
    if tag == BOOLEAN:
        return text == "true"
    if tag == INTEGER:
        return int(text)
    return float(text) if tag == REAL and math.isfinite(float(text)) else text
