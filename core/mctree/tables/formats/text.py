"""A file's bytes as UTF-8, a piece at a time, whatever its compression and encoding."""

import codecs
import gzip
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

from isal import igzip, isal_zlib

from mctree.errors import Malformed, Notice, UnsupportedFormat
from mctree.tables.messages import notice, quote
from mctree.tables.sheet.size import SizeGuard

CHUNK_BYTES = 1 << 21

_MARKS = (  # UTF-32's begins with UTF-16's, so it comes first
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROL = bytes([*range(1, 9), *range(14, 26), 28, 29])
_FOREIGN_WORD = re.compile(rb"[\w\x80-\xff]{0,30}[\x80-\xff][\w\x80-\xff]{0,30}")
_WESTERN = re.compile(r"[\x00-\x7fÀ-ÏÑ-ÜßàáâãäåæçèéêëìíîïñòóôõöøùúûüÿŒœŠšŽž€£§°µ²«»–—‘’“”„…\xa0]*")
_GUESS_BYTES = 20_000


class Content:
    """A file's bytes, gunzipped if need be. It can be read many times over and is never held."""

    def __init__(self, file: BinaryIO, guard: SizeGuard) -> None:
        self._file, self._guard = file, guard
        file.seek(0)
        self.is_gzip = file.read(2) == b"\x1f\x8b"
        if self.is_gzip and file.seek(0, 2) > 18:
            file.seek(-4, 2)  # gzip ends with its size, which spares unpacking an honest giant
            declared = int.from_bytes(file.read(4), "little")
            if guard.limits.max_decompressed_bytes < declared <= file.tell() * 1040:
                raise guard.unpacks_too_far()

    def chunks(self) -> Iterator[bytes]:
        self._file.seek(0)
        # ISA-L unpacks several times as fast as zlib, which decides how soon a bomb is refused.
        stream = igzip.open(self._file) if self.is_gzip else self._file  # type: ignore[no-untyped-call]
        total = 0
        try:
            while chunk := stream.read(CHUNK_BYTES):
                total += len(chunk)
                if self.is_gzip and total > self._guard.limits.max_decompressed_bytes:
                    raise self._guard.unpacks_too_far()
                yield chunk
        except (gzip.BadGzipFile, EOFError, isal_zlib.error):  # type: ignore[misc]
            raise Malformed("The gzip file is damaged or cut short. Send it again.") from None

    def head(self) -> bytes:
        return next(self.chunks(), b"")


class NotUtf8(Exception):
    """The text was taken for UTF-8, but `sample` shows that it is not."""

    def __init__(self, sample: bytes) -> None:
        self.sample = sample


@dataclass(frozen=True)
class Text:
    content: Content
    encoding: str | None  # None: UTF-8, until shown otherwise

    def chunks(self) -> Iterator[bytes]:
        """Valid UTF-8 without a byte-order mark. No character is cut in two."""
        decoder = codecs.getincrementaldecoder(self.encoding or "utf-8")()
        for index, chunk in enumerate(self.content.chunks()):
            if self.encoding is None and chunk.isascii() and not decoder.getstate()[0]:
                yield chunk
            else:
                text = self._decode(decoder, chunk, index)
                yield text.removeprefix(codecs.BOM_UTF8) if index == 0 else text
        if rest := self._decode(decoder, b"", -1):
            yield rest

    def head(self) -> bytes:
        return next(self.chunks(), b"")

    def _decode(self, decoder: codecs.IncrementalDecoder, chunk: bytes, index: int) -> bytes:
        try:
            return decoder.decode(chunk, final=not chunk).encode()
        except UnicodeError as error:
            data, start = getattr(error, "object", chunk), getattr(error, "start", 0)
            if self.encoding is None:
                raise NotUtf8(data[max(0, start - _GUESS_BYTES) :]) from None
            where = f" at line {chunk[:start].count(10) + 1}" if index == 0 else ""
            raise Malformed(
                f"The file is not {self.encoding} text{where}. Set encoding to the one it was "
                "saved in, or save it as UTF-8.",
                field="encoding",
            ) from None


def evident_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32, where a mark or the zero bytes show it."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    sample = head[:4096]
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 4 and min(even, odd) < len(sample) / 40:
        return "utf-16-le" if odd > even else "utf-16-be"
    n_control = len(sample) - len(sample.translate(None, _CONTROL))
    if n_control > len(sample) / 50 and len(set(sample).intersection(_CONTROL)) > 3:
        raise UnsupportedFormat(
            "The file is not a table. Send CSV, TSV, xlsx, JSON records, JSON Lines or Parquet."
        )
    return None


def guess_encoding(sample: bytes) -> tuple[str, Notice]:
    import chardet  # slow to load, and seldom needed

    lines = dict.fromkeys(line for line in sample.splitlines() if not line.isascii())
    foreign = b"\n".join(lines)[:_GUESS_BYTES]
    as_utf8 = foreign.decode("utf-8", "replace")
    n_broken = as_utf8.count("\ufffd")
    if sum(not c.isascii() for c in as_utf8) > 2 * n_broken:
        broken = as_utf8.find("\ufffd")
        raise Malformed(
            f"The file mixes UTF-8 with another encoding, near "
            f"{quote(as_utf8[max(0, broken - 20) : broken + 20])}. Save it again as UTF-8, or set "
            "encoding.",
            field="encoding",
        )
    words = list(dict.fromkeys(_FOREIGN_WORD.findall(foreign)))
    guess = chardet.detect(foreign, prefer_superset=True)
    encoding = guess["encoding"] or "cp1252"
    if _reads_as_western(words) and guess["confidence"] < 0.7:
        encoding = "cp1252"  # a few accented words are too little for statistics
    examples = ", ".join(quote(word.decode(encoding, "replace")) for word in words[:3])
    message = f"The file is not UTF-8, and was read as {encoding}: {examples}. If that looks wrong,"
    return encoding, notice("guessed_encoding", f"{message} set encoding.")


def _reads_as_western(words: list[bytes]) -> bool:
    text = b" ".join(words).decode("cp1252", "replace")
    return bool(_WESTERN.fullmatch(text)) and not re.search(r"[^\x00-\x7f]{3}", text)
