"""A file's bytes as UTF-8, a piece at a time, whatever its encoding."""

import codecs
import itertools
import re
from collections.abc import Iterator
from typing import BinaryIO

import chardetng_py
import webencodings

from mctree.errors import Malformed, Notice, UnsupportedFormat
from mctree.messages import notice, quote_all

CHUNK_BYTES = 1 << 21

_JUDGED_BYTES = 1 << 17  # the detector reads only a few megabytes a second
_POUND = re.compile(rb"(?<![A-Za-z\x80-\xff])\xa3(?![.A-Za-z\x80-\xff])")
_CONTROL = re.compile(r"[\x00-\x06\x0e-\x19]")
_FOREIGN_WORD = re.compile(r"(?<!\w)[A-Za-z]{0,30}+[^\x00-\x7f]\w{0,30}")


def chunks_of(file: BinaryIO, size: int | None = None) -> Iterator[bytes]:
    file.seek(0)
    return iter(lambda: file.read(size or CHUNK_BYTES), b"")


class Text:
    """It can be read many times over, and is never held whole."""

    def __init__(self, file: BinaryIO, encoding: str | None, trained: str | None = None) -> None:
        """`trained` is the encoding of a model's training file, which outranks any guess."""
        self._file, self._head = file, b""
        self.warnings: list[Notice] = []
        self._codec = codecs.lookup(encoding).name if encoding else self._detect(trained)
        start = next(chunks_of(file, 1024), b"").decode(self._codec or "ascii", "replace")
        if not encoding and len(_CONTROL.findall(start)) > len(start) / 20:
            raise UnsupportedFormat(
                "The file is not a table in a format that is read, such as CSV, xlsx, JSON, "
                "Parquet, SPSS, Stata or SAS. If it is text, set encoding, as to utf-16-le."
            )

    @property
    def encoding(self) -> str | None:
        """None for Unicode, which says nothing of how its owner's other files are saved."""
        return None if self._codec is None or self._codec.startswith("utf") else self._codec

    def chunks(self) -> Iterator[bytes]:
        """Valid UTF-8 without a byte-order mark. No character is cut in two."""
        if self._codec is None:
            yield from chunks_of(self._file)
            return
        decoder, index, chunk = codecs.getincrementaldecoder(self._codec)(), 0, b""
        try:
            for index, chunk in enumerate(chunks_of(self._file)):
                yield decoder.decode(chunk).removeprefix("" if index else "\ufeff").encode()
            decoder.decode(b"", final=True)
        except UnicodeError as error:
            line = chunk[: getattr(error, "start", 0)].count(b"\n") + 1
            raise Malformed(
                f"The file is not {self._codec} text{'' if index else f' at line {line}'}. "
                "Set encoding to the one it was saved in, or save it as UTF-8.",
                field="encoding",
            ) from None

    def head(self) -> bytes:
        self._head = self._head or next(self.chunks(), b"")
        return self._head

    def _detect(self, trained: str | None) -> str | None:
        """None for ASCII."""
        rest = itertools.dropwhile(bytes.isascii, chunks_of(self._file, _JUDGED_BYTES))
        if not (judged := b"".join(itertools.islice(rest, 2))):
            return None
        detector = chardetng_py.EncodingDetector()
        detector.feed(judged, last=not next(rest, b""))
        # Unless it is told the country, the detector takes £5 for the Polish Ł5.
        label = detector.guess(tld=b"uk" if _POUND.search(judged) else None, allow_utf8=True)
        label = label.replace("cp874", "windows-874")  # the web's name for it
        mark = next(chunks_of(self._file, 4))
        codec: str = webencodings.decode(mark, label)[1].codec_info.name
        if codec.startswith("utf"):
            return codec
        if trained is None:
            words = _FOREIGN_WORD.findall(judged.decode(codec, "replace"))
            message = (
                f"The file is not UTF-8, and was read as {codec}: "
                f"{quote_all(list(dict.fromkeys(words))[:3])}. If that looks wrong, set encoding."
            )
            self.warnings.append(notice("guessed_encoding", message))
        return trained or codec
