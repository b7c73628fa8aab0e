"""The limits on a body, and its copy in memory or the temporary folder, whole and uncompressed."""

import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, cast

from isal import isal_zlib

from mctree.errors import Malformed, OverLimit, UnsupportedFormat
from mctree.settings import Settings

if TYPE_CHECKING:
    from mctree_service.http.operations import Operation

# What the edge leaves in the WSGI environment: the body, or why there is none.
WHOLE_BODY = "mctree.whole_body"
BODY_FAULT = "mctree.body_fault"

SMALL_BODY = 64 << 10  # a prediction this small waits behind no large request
IN_MEMORY_BYTES = 256 << 10
FORM_FIELDS_BYTES = 8 << 20

_WINDOW_BITS = {"gzip": 31, "x-gzip": 31, "deflate": 15}  # zlib's way to name the container


class BodyLimit(NamedTuple):
    size: int
    detail: str

    def check(self, size: int) -> None:
        if size > self.size:
            raise OverLimit(self.detail)


class BodyLimits:
    def __init__(self, settings: Settings) -> None:
        def limit(setting: str, subject: str = "The request is") -> BodyLimit:
            size = getattr(settings, setting)
            name = f"{setting} (MCTREE_{setting.upper()})"
            return BodyLimit(size, f"{subject} larger than {size:,} bytes, the limit {name}.")

        json = limit("max_json_bytes")
        advice = " Send the records as a file, or in several requests."
        self.json = json._replace(detail=json.detail + advice)
        self.file = limit("max_upload_bytes")
        self.form = self.file._replace(size=self.file.size + FORM_FIELDS_BYTES)
        self.inflated = limit("max_decompressed_bytes", "Decompressed, the request is")
        both = BodyLimit(json.size, f"{json.detail} {self.file.detail}")
        self.json_or_file = self.file if self.file.size >= json.size else both

    def of(self, operation: "Operation", content_type: str) -> BodyLimit:
        media_type = content_type.partition(";")[0].strip().lower()
        if media_type == "application/json" or media_type.endswith("+json"):
            return self.json_or_file if operation.long_json else self.json
        if operation.form is None:
            return self.json
        return self.form if media_type == "multipart/form-data" else self.file


def new_spool() -> BinaryIO:
    return cast(BinaryIO, tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES))


def chunks_of(stream: BinaryIO) -> Iterator[bytes]:
    return iter(partial(stream.read, IN_MEMORY_BYTES), b"")


def fill(spool: BinaryIO, chunks: Iterable[bytes], limit: BodyLimit) -> BinaryIO:
    for chunk in chunks:
        limit.check(spool.tell() + len(chunk))
        spool.write(chunk)
    spool.seek(0)
    return spool


def size_of(spool: BinaryIO) -> int:
    size = spool.seek(0, 2)
    spool.seek(0)
    return size


def inflate(chunks: Iterable[bytes], coding: str) -> Iterator[bytes]:
    if coding not in _WINDOW_BITS:
        raise UnsupportedFormat(
            f"The Content-Encoding {coding[:40]!r} is not read. Use gzip or deflate, or send none."
        )
    inflater = isal_zlib.decompressobj(_WINDOW_BITS[coding])
    try:
        for chunk in chunks:
            while chunk:
                if inflater.eof:  # gzip may have several members
                    inflater = isal_zlib.decompressobj(_WINDOW_BITS[coding])
                yield inflater.decompress(chunk, IN_MEMORY_BYTES)
                chunk = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
        yield inflater.flush()
    except isal_zlib.error:  # type: ignore[misc]
        raise Malformed(f"The body is not {coding}, as its Content-Encoding says.") from None
    if not inflater.eof:
        raise Malformed(f"The {coding} body is cut short. Send it again.")
