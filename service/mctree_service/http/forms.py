"""Reads a multipart form. werkzeug's own reader bounds each field, but not all of them together."""

from collections.abc import Iterator
from typing import BinaryIO

from werkzeug.datastructures import MultiDict
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.http import parse_options_header
from werkzeug.sansio import multipart

from mctree.errors import Invalid, Malformed, OverLimit
from mctree_service.http.charsets import known_charset
from mctree_service.http.fields import Fields
from mctree_service.http.spooling import FORM_FIELDS_BYTES, IN_MEMORY_BYTES, chunks_of

_LARGEST_BUFFER = 4 * IN_MEMORY_BYTES  # a chunk, and a part's headers

Part = multipart.Field | multipart.File


def read_form(
    body: BinaryIO, boundary: str, file: BinaryIO, most_parts: int
) -> tuple[multipart.File, Fields]:
    """Writes the content of the field `file` to `file`; returns its headers and the rest."""
    files: list[multipart.File] = []
    texts: list[tuple[Part, bytearray]] = []
    text_size, is_text, is_file = 0, False, False
    for event in _events(body, boundary, most_parts):
        if isinstance(event, multipart.Field | multipart.File):
            is_file = isinstance(event, multipart.File) and event.name == "file"
            is_text = not is_file and _is_text(event)
            if isinstance(event, multipart.File) and is_file:
                files.append(event)
            elif is_text:
                texts.append((event, bytearray()))
        elif isinstance(event, multipart.Data) and is_file:
            file.write(event.data)
        elif isinstance(event, multipart.Data) and is_text:
            texts[-1][1].extend(event.data)
            if (text_size := text_size + len(event.data)) > FORM_FIELDS_BYTES:
                raise _too_much_text(texts[-1][0])
    if len(files) != 1:
        found = f"{len(files)} files" if files else "no file"
        raise Invalid(
            f"The form has {found} in its field `file`, and needs one. "
            "With curl: -F file=@table.csv",
            field="file",
        )
    return files[0], MultiDict((part.name or "", _decoded(part, text)) for part, text in texts)


def _events(body: BinaryIO, boundary: str, most_parts: int) -> Iterator[multipart.Event]:
    decoder = multipart.MultipartDecoder(boundary.encode(), _LARGEST_BUFFER, max_parts=most_parts)
    chunks = chunks_of(body)
    try:
        while not isinstance(event := decoder.next_event(), multipart.Epilogue):
            if isinstance(event, multipart.NeedData):
                decoder.receive_data(next(chunks, None))
            else:
                yield event
    except ValueError:
        raise Malformed(
            "The form is cut short, or its parts do not match the boundary in its Content-Type. "
            "With curl: -F file=@table.csv"
        ) from None
    except RequestEntityTooLarge:
        raise OverLimit(
            f"The form has more than {most_parts:,} fields (twice MCTREE_MAX_COLUMNS), or lacks "
            "the boundary that its Content-Type names."
        ) from None


def _is_text(part: Part) -> bool:
    """Some clients send a nested option as a file of JSON."""
    media_type, _ = parse_options_header(part.headers.get("Content-Type"))
    return isinstance(part, multipart.Field) or media_type == "application/json"


def _decoded(part: Part, text: bytearray) -> str:
    return text.decode(known_charset(part.headers.get("Content-Type")) or "utf-8", "replace")


def _too_much_text(part: Part) -> OverLimit:
    return OverLimit(
        f"At the field {(part.name or '')[:100]!r}, the form's fields are together larger than "
        f"{FORM_FIELDS_BYTES:,} bytes. Send a table as a file: -F file=@table.csv"
    )
