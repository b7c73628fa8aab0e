"""An upload, in whichever format its bytes show, as a sheet."""

import codecs
import gzip
import re
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from email.message import Message
from functools import partial
from typing import BinaryIO, cast

from isal import igzip, isal_zlib

from mctree.errors import Invalid, Malformed, UnsupportedFormat
from mctree.limits import over_limit
from mctree.tables.formats.arff import ARFF_START, Arff
from mctree.tables.formats.delimited import Delimited
from mctree.tables.formats.isolation import Reader, read_apart
from mctree.tables.formats.json_text import JsonFile
from mctree.tables.formats.parquet import read_parquet
from mctree.tables.formats.records import sheet_of_records
from mctree.tables.formats.statistical import read_statistical
from mctree.tables.formats.text import CHUNK_BYTES, Text, chunks_of
from mctree.tables.formats.workbook import read_workbook
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.sheet import Sheet, SizeGuard

_GZIP = b"\x1f\x8b"
_BEST_GZIP_RATIO = 1040
_READERS: dict[bytes, tuple[str, Reader]] = {  # by how the file starts
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": ("workbook", read_workbook),
    rb"PAR1\x15": ("Parquet file", read_parquet),
    rb"\$FL[23]@": ("SPSS file", partial(read_statistical, "sav")),
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00": ("Stata file", partial(read_statistical, "dta")),
    rb"\x00{12}\xc2\xea\x81\x60": ("SAS file", partial(read_statistical, "sas7bdat")),
    rb"HEADER RECORD\*{7}LIB": ("SAS file", partial(read_statistical, "xport")),
}
_UNREAD = {
    rb"%PDF-|\{\\rtf": "a PDF or RTF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|<svg": "an image",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|\x1f\x8b": "an archive",
    rb"(?s:.{257})ustar": "a tar archive",
    rb"\s*```json": "Markdown, with a code fence around its JSON",
    rb"SQLite format 3": "a database",
    rb"(?i:(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table))": "HTML or XML",
}
_JSON_START = re.compile(rb'(?:\s*+//.*+)*+\s*(\{\s*["}]|\[\s*([{\]]|\[\s*["\d]))')
_JSON_NAME = re.compile(r"\.(json|jsonl|ndjson)(\.gz)?$|[/+-](json|jsonl|ndjson)\b", re.IGNORECASE)


def read_sheet(
    file: BinaryIO,
    options: ReadOptions,
    guard: SizeGuard,
    name: str | None = None,
    media_type: str | None = None,
    known: Collection[str] = (),
    trained_encoding: str | None = None,
) -> Sheet:
    """`known` is the folded names of the columns that are expected, in a file to predict."""
    with unpacked(file, guard) as content:
        opened = open_content(content, options, guard, name, media_type, known, trained_encoding)
        sheet = opened.read() if isinstance(opened, Delimited) else opened
    sheet.check(guard)
    return sheet


def open_content(
    content: BinaryIO,
    options: ReadOptions,
    guard: SizeGuard,
    name: str | None = None,
    media_type: str | None = None,
    known: Collection[str] = (),
    trained_encoding: str | None = None,
) -> Sheet | Delimited:
    """Delimited text is left unread, since it can be read in pieces."""
    head = next(chunks_of(content, 1024), b"")
    if not head:
        raise Invalid("The file is empty. It needs column names and at least one row.")
    for start, (what, read) in _READERS.items():
        if re.match(start, head):
            return read_apart(what, read, content, options, guard, known)
    for start, what in _UNREAD.items():
        if re.match(start, head):
            raise UnsupportedFormat(f"The file is {what}. Save the table as CSV or xlsx.")
    text = Text(content, options.encoding or _charset(media_type), trained_encoding)
    start = text.head()[:4096]
    # A name or media type is often wrong, so it only decides what the bytes leave open.
    called_json = any(_JSON_NAME.search(label) for label in (name, media_type) if label)
    if _JSON_START.match(start) or (called_json and start.lstrip()[:1] in b"[{/"):
        sheet = sheet_of_records(JsonFile(text, guard).records(), guard)
        sheet.warnings[:0], sheet.encoding = text.warnings, text.encoding
        return sheet
    return (Arff if ARFF_START.match(text.head()) else Delimited)(text, options, guard, known)


@contextmanager
def unpacked(file: BinaryIO, guard: SizeGuard) -> Iterator[BinaryIO]:
    """The file itself or, if it is gzipped, its content."""
    size, limit = file.seek(0, 2), guard.limits.max_decompressed_bytes
    if size > guard.limits.max_upload_bytes:
        raise over_limit(guard.limits, "max_upload_bytes", "The file has too many bytes")
    if next(chunks_of(file, 2), b"") != _GZIP:
        yield file
        return
    file.seek(max(0, size - 4))  # gzip ends with its size, which spares unpacking an honest giant
    if limit < int.from_bytes(file.read(4), "little") <= size * _BEST_GZIP_RATIO:
        raise guard.unpacks_too_far()
    file.seek(0)
    with tempfile.SpooledTemporaryFile(CHUNK_BYTES) as content:
        # ISA-L unpacks several times as fast as zlib, which decides how soon a bomb is refused.
        stream = igzip.open(file)  # type: ignore[no-untyped-call]
        try:
            while chunk := stream.read(CHUNK_BYTES):
                if content.tell() + len(chunk) > limit:
                    raise guard.unpacks_too_far()
                content.write(chunk)
        except (gzip.BadGzipFile, EOFError, isal_zlib.error):  # type: ignore[misc]
            raise Malformed("The gzip file is damaged or cut short. Send it again.") from None
        yield cast(BinaryIO, content)


def _charset(media_type: str | None) -> str | None:
    """Many clients declare UTF-8 or ASCII for any file. Text that is either is recognised."""
    header = Message()
    header["Content-Type"] = media_type or ""
    with suppress(LookupError, ValueError):
        charset = ReadOptions(encoding=header.get_content_charset("utf-8")).encoding
        name = codecs.lookup(charset or "").name
        # As in browsers, Latin-1 stands for its superset.
        return {"utf-8": None, "ascii": None, "iso8859-1": "cp1252"}.get(name, name)
    return None
