"""An upload, in whichever format its bytes show, as a sheet."""

import re
import tempfile
from collections.abc import Collection
from typing import BinaryIO, cast

from mctree.errors import Invalid, UnsupportedFormat
from mctree.tables.formats.delimited import read_delimited
from mctree.tables.formats.json_text import refuse_oversize_json, stream_records
from mctree.tables.formats.parquet import read_parquet
from mctree.tables.formats.records import sheet_of_records
from mctree.tables.formats.text import Content, NotUtf8, Text, evident_encoding, guess_encoding
from mctree.tables.formats.workbook import read_workbook
from mctree.tables.messages import over_limit
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.sheet import Sheet
from mctree.tables.sheet.size import SizeGuard

_ZIP, _PARQUET = b"PK\x03\x04", b"PAR1\x15"
_UNREAD = {
    rb"\xd0\xcf\x11\xe0": "an old (xls) or password-protected workbook",
    rb"%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|\x1f\x8b": "an archive",
    rb"(?s:.{257})ustar": "a tar archive",
    rb"\s*```json": "Markdown, with a code fence around its JSON",
    rb"SQLite format 3": "a database",
    rb"(?i:(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table))": "HTML or XML",
}
_JSON_START = re.compile(rb'\s*(\{\s*["}]|\[\s*([{\]]|\[\s*["\d]))')
_JSON_NAME = re.compile(r"\.(json|jsonl|ndjson)(\.gz)?$|[/+-](json|jsonl|ndjson)\b", re.IGNORECASE)


def read_sheet(
    file: BinaryIO,
    options: ReadOptions,
    guard: SizeGuard,
    labels: Collection[str | None],
    known: Collection[str] = (),
) -> Sheet:
    """`labels` is the file's name and media type; `known`, folded names of expected columns."""
    size = file.seek(0, 2)
    if size > guard.limits.max_upload_bytes:
        raise over_limit(guard.limits, "max_upload_bytes", "The file has too many bytes")
    content = Content(file, guard)
    head = content.head()
    if not head:
        raise Invalid("The file is empty. It needs column names and at least one row.")
    for pattern, what in _UNREAD.items():
        if re.match(pattern, head[:1024]):
            raise UnsupportedFormat(f"The file is {what}. Save the table as CSV or xlsx.")
    if not head.startswith((_ZIP, _PARQUET)):
        called_json = any(_JSON_NAME.search(label) for label in labels if label)
        sheet = _read_text(content, head, options, guard, known, called_json=called_json)
    elif content.is_gzip:
        with tempfile.TemporaryFile() as unpacked:
            unpacked.writelines(content.chunks())
            return read_sheet(cast(BinaryIO, unpacked), options, guard, (), known)
    elif head.startswith(_ZIP):
        sheet = read_workbook(file, options, guard, known)
    else:
        sheet = read_parquet(file, guard)
    sheet.check(guard)
    return sheet


def _read_text(
    content: Content,
    head: bytes,
    options: ReadOptions,
    guard: SizeGuard,
    known: Collection[str],
    *,
    called_json: bool,
) -> Sheet:
    def read(encoding: str | None) -> Sheet:
        text = Text(content, encoding)
        start = text.head()[:4096]
        # A name or media type is often wrong, so it only decides what the bytes leave open.
        if _JSON_START.match(start) or (called_json and start.lstrip()[:1] in b"[{/"):
            refuse_oversize_json(text.chunks(), guard.limits, guard.row_limit)
            return sheet_of_records(stream_records(text.chunks(), guard.limits), guard)
        return read_delimited(text, options, guard, known)

    try:
        return read(options.encoding or evident_encoding(head))
    except NotUtf8 as error:
        encoding, warning = guess_encoding(error.sample)
    sheet = read(encoding)
    sheet.warnings.insert(0, warning)
    return sheet
