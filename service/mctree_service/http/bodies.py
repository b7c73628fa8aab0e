"""Reads a request's body, as JSON or as a file, within the limits."""

import hashlib
import io
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple, cast

from flask import Response, g, request
from werkzeug.datastructures import MultiDict
from werkzeug.exceptions import RequestEntityTooLarge

from mctree.errors import Invalid, Malformed, OverLimit, UnsupportedFormat
from mctree.tables import parse_json
from mctree_service.http.fields import Fields
from mctree_service.wiring import parts

_COPY_BYTES = 1 << 20
_FORM_OVERHEAD_BYTES = 1 << 20
_NAME_LENGTH = 200


class SentFile(NamedTuple):
    content: BinaryIO
    name: str | None
    media_type: str | None

    def sha256(self) -> str:
        self.content.seek(0)
        digest = hashlib.file_digest(cast(io.BufferedReader, self.content), "sha256")
        self.content.seek(0)
        return digest.hexdigest()


def close_if_unread(response: Response) -> Response:
    """The server hangs up on a body that was not read. Say so, or the client's next call fails."""
    has_body = request.content_length or "HTTP_TRANSFER_ENCODING" in request.environ
    if has_body and "body_is_read" not in g:
        response.headers["Connection"] = "close"
    return response


def query_fields() -> Fields:
    return MultiDict(request.args)


def body_bytes() -> bytes:
    limit = parts().settings.max_json_bytes
    with _limited(limit, "max_json_bytes", " Send the records as a file, or in several requests."):
        content = request.get_data(cache=False)
        if len(content) > limit:
            raise RequestEntityTooLarge
    return content


def json_object(*, max_records: int | None = None) -> dict[str, Any]:
    """The body of a route that takes only JSON."""
    if not request.is_json:
        raise UnsupportedFormat(
            f"The body must be JSON, not {request.mimetype or 'untyped'}. "
            "Send the header Content-Type: application/json."
        )
    return as_object(json_body(max_records=max_records))


def json_body(*, max_records: int | None = None) -> Any:
    return parse_json(body_bytes(), parts().settings, max_records=max_records)


def as_object(body: Any) -> dict[str, Any]:
    if not isinstance(body, dict):
        raise Invalid("The body must be a JSON object, in braces.", field="body")
    return body


def as_records(records: Any) -> list[Any]:
    if not isinstance(records, list):
        raise Invalid(
            'records must be a list of objects, such as {"records": [{"age": 31}]}.',
            field="records",
        )
    return records


@contextmanager
def sent_file() -> Iterator[tuple[SentFile, Fields]]:
    """The form's `file`, or else the whole body, with the form's and the query's fields."""
    limit, fields = parts().settings.max_upload_bytes, query_fields()
    if request.mimetype == "multipart/form-data":
        with _limited(limit, "max_upload_bytes", spare=_FORM_OVERHEAD_BYTES):
            fields.update(request.form)
            sent = _form_file(fields)
            _check_size(sent, limit)
        yield sent, fields
        return
    with tempfile.TemporaryFile() as spool:
        with _limited(limit, "max_upload_bytes"):
            shutil.copyfileobj(request.stream, spool, _COPY_BYTES)
            sent = SentFile(spool, None, request.content_type)
            _check_size(sent, limit)
        yield sent, fields


def _form_file(fields: Fields) -> SentFile:
    for name, part in request.files.items(multi=True):
        if name != "file" and part.mimetype == "application/json":
            fields.add(name, part.read(_FORM_OVERHEAD_BYTES).decode(errors="replace"))
    files = request.files.getlist("file")
    if len(files) != 1:
        found = f"{len(files)} files" if files else "no file"
        raise Invalid(
            f"The form has {found} in its field `file`, and needs one. "
            "With curl: -F file=@table.csv",
            field="file",
        )
    name = (files[0].filename or "").replace("\\", "/").rpartition("/")[2]
    return SentFile(
        cast(BinaryIO, files[0].stream), name[-_NAME_LENGTH:] or None, files[0].content_type
    )


def _check_size(sent: SentFile, limit: int) -> None:
    size = sent.content.seek(0, 2)
    sent.content.seek(0)
    if size > limit:
        raise RequestEntityTooLarge
    if size == 0:
        raise Malformed("The file is empty. Send a table with a header and some rows.")


@contextmanager
def _limited(limit: int, setting: str, advice: str = "", spare: int = 1) -> Iterator[None]:
    # With a byte to spare, because a chunked body is cut at the maximum without a word.
    request.max_content_length = limit + spare
    try:
        yield
        g.body_is_read = True
    except RequestEntityTooLarge:
        raise OverLimit(
            f"The request is larger than {limit:,} bytes, the limit {setting} "
            f"(MCTREE_{setting.upper()}).{advice}"
        ) from None
