"""A file's bytes as UTF-8, a piece at a time, whatever its encoding."""

import codecs
import re
from collections.abc import Iterator
from typing import BinaryIO

from mctree.errors import Malformed, Notice, UnsupportedFormat
from mctree.messages import notice, quote_all

CHUNK_BYTES = 1 << 21

_PAGE_BYTES = 4096
_FOREIGN_WORD = re.compile(r"\w{0,30}[^\x00-\x7f]\w{0,30}")


def chunks_of(file: BinaryIO, size: int | None = None) -> Iterator[bytes]:
    file.seek(0)
    return iter(lambda: file.read(size or CHUNK_BYTES), b"")


class Text:
    """It can be read many times over, and is never held whole."""

    def __init__(self, file: BinaryIO, encoding: str | None) -> None:
        self._file, self._head, self._is_ascii = file, b"", False
        self.warnings: list[Notice] = []
        self._encoding = encoding or self._detect()

    def chunks(self) -> Iterator[bytes]:
        """Valid UTF-8 without a byte-order mark. No character is cut in two."""
        if self._is_ascii:
            yield from chunks_of(self._file)
            return
        decoder, index, chunk = codecs.getincrementaldecoder(self._encoding)(), 0, b""
        try:
            for index, chunk in enumerate(chunks_of(self._file)):
                yield decoder.decode(chunk).removeprefix("" if index else "\ufeff").encode()
            decoder.decode(b"", final=True)
        except UnicodeError as error:
            line = chunk[: getattr(error, "start", 0)].count(b"\n") + 1
            raise Malformed(
                f"The file is not {self._encoding} text{'' if index else f' at line {line}'}. "
                "Set encoding to the one it was saved in, or save it as UTF-8.",
                field="encoding",
            ) from None

    def head(self) -> bytes:
        self._head = self._head or next(self.chunks(), b"")
        return self._head

    def _detect(self) -> str:
        import chardet  # slow to load

        # Only the start of a sample is judged, so it starts where the file stops being ASCII.
        pages = (
            chunk[at:]
            for chunk in chunks_of(self._file)
            if not chunk.isascii()
            for at in range(0, len(chunk), _PAGE_BYTES)
            if not chunk[at : at + _PAGE_BYTES].isascii()
        )
        sample = next(pages, b"") or next(chunks_of(self._file, _PAGE_BYTES))
        # chardet would take a first column BMI for a bitmap's signature, and a few of a
        # terminal's control characters (bell, backspace, end of file, escape) for binary data.
        shown = re.sub(rb"\A[A-Z]|[\a\x08\x1a]|\x1b(?![$(])", b"x", sample)
        era = chardet.EncodingEra.MODERN_WEB
        found = chardet.detect(shown, encoding_era=era, prefer_superset=True, compat_names=False)
        encoding = found["encoding"]
        if encoding is None:
            raise UnsupportedFormat(
                "The file is not a table in a format that is read, such as CSV, xlsx, JSON, "
                "Parquet, SPSS, Stata or SAS. If it is text, set encoding."
            )
        self._is_ascii = encoding == "cp1252" and sample.isascii()
        if not encoding.startswith("utf") and not sample.isascii():
            words = _FOREIGN_WORD.findall(sample[: 8 * _PAGE_BYTES].decode(encoding, "replace"))
            message = (
                f"The file is not UTF-8, and was read as {encoding}: "
                f"{quote_all(list(dict.fromkeys(words))[:3])}. If that looks wrong, set encoding."
            )
            self.warnings.append(notice("guessed_encoding", message))
        return encoding
