"""Reads a request's body, as JSON or as a file, whole and within the limits."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO, NamedTuple, cast

from flask import Flask, Response, g, request
from werkzeug.datastructures import MultiDict

from mctree.errors import Invalid, Malformed, OverLimit, UnsupportedFormat
from mctree.tables import parse_json
from mctree_service.http.charsets import known_charset
from mctree_service.http.context import body_limits, current_settings
from mctree_service.http.fields import Fields
from mctree_service.http.forms import read_form
from mctree_service.http.spooling import (
    BODY_FAULT,
    WHOLE_BODY,
    BodyLimit,
    chunks_of,
    fill,
    inflate,
    new_spool,
    size_of,
)
from mctree_service.http.workload import expect

_NAME_LENGTH = 200
_MOST_OPTION_VALUES = 600_000  # every column may list all its levels


class SentFile(NamedTuple):
    content: BinaryIO
    name: str | None
    media_type: str | None

    def sha256(self) -> str:
        self.content.seek(0)
        digest = hashlib.file_digest(cast(io.BufferedReader, self.content), "sha256")
        self.content.seek(0)
        return digest.hexdigest()


def watch_bodies(app: Flask) -> None:
    @app.before_request
    def refuse_what_did_not_arrive() -> None:
        if BODY_FAULT in request.environ:
            raise request.environ.pop(BODY_FAULT)

    @app.after_request
    def close_if_unread(response: Response) -> Response:
        """A server may hang up on an unread body. Say so, or the client's next call fails."""
        has_body = request.content_length or "HTTP_TRANSFER_ENCODING" in request.environ
        if has_body and "body_is_read" not in g:
            response.headers["Connection"] = "close"
        return response


def query_fields() -> Fields:
    return MultiDict(request.args)


@contextmanager
def whole_body(limit: BodyLimit, inflated: BodyLimit) -> Iterator[BinaryIO]:
    """Seekable, and without its Content-Encoding."""
    with ExitStack() as spools:
        body = request.environ.get(WHOLE_BODY)
        if body is None:  # under a WSGI server, without the edge
            limit.check(request.content_length or 0)
            body = fill(spools.enter_context(new_spool()), chunks_of(_stream()), limit)
        size = size_of(body)
        limit.check(size)
        if size < (request.content_length or 0):
            raise Malformed("The body ended before its Content-Length. Send it again.")
        g.body_is_read = True
        coding = (request.content_encoding or "identity").strip().lower()
        # Some clients name their character set in this header, which does no harm.
        if coding != "identity" and not known_charset(f"text/plain; charset={coding}"):
            chunks = inflate(chunks_of(body), coding)
            body = fill(spools.enter_context(new_spool()), _expected(chunks), inflated)
        yield body


def _expected(chunks: Iterator[bytes]) -> Iterator[bytes]:
    size = 0
    for chunk in chunks:
        size += len(chunk)
        expect(body_bytes=size)
        yield chunk


def body_bytes() -> bytes:
    limit = body_limits().json
    with whole_body(limit, limit) as body:
        return body.read()


def json_object(*, max_records: int | None = None, optional: bool = False) -> dict[str, Any]:
    """The body of a route that takes only JSON. An `optional` one may be empty."""
    content = body_bytes()
    if optional and not content:
        return {}
    if not request.is_json:
        raise UnsupportedFormat(
            f"The body must be JSON, not {request.mimetype or 'untyped'}. "
            "Send the header Content-Type: application/json."
        )
    body = as_object(parsed_json(content, max_records=max_records))
    _refuse_bulky_options(body)
    return body


def _refuse_bulky_options(body: dict[str, Any]) -> None:
    """Validating options takes many times their memory. Records have limits of their own."""
    pending, count = [value for name, value in body.items() if name != "records"], 0
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            if (count := count + len(value)) > _MOST_OPTION_VALUES:
                raise OverLimit(f"The options hold more than {_MOST_OPTION_VALUES:,} values.")
            pending += value.values() if isinstance(value, dict) else value


def parsed_json(content: bytes, *, max_records: int | None = None) -> Any:
    charset = known_charset(request.content_type)
    if charset not in (None, "utf-8", "ascii"):
        try:
            content = content.decode(charset or "").encode()
        except UnicodeError:
            raise Malformed(f"The JSON is not {charset}, as its Content-Type says.") from None
    return parse_json(content, current_settings(), max_records=max_records)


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
    limits, fields = body_limits(), query_fields()
    with ExitStack() as spools:
        if request.mimetype == "multipart/form-data":
            file = spools.enter_context(new_spool())
            with whole_body(limits.form, limits.inflated) as body:
                sent = _form_file(body, file, fields)
            limits.file.check(size_of(file))
        else:
            body = spools.enter_context(whole_body(limits.file, limits.inflated))
            sent = SentFile(body, None, request.content_type)
        if size_of(sent.content) == 0:
            raise Malformed("The file is empty. Send a table with a header and some rows.")
        yield sent, fields


def _form_file(body: BinaryIO, file: BinaryIO, fields: Fields) -> SentFile:
    most_parts = 2 * current_settings().max_columns  # `ignore` repeats its key
    part, texts = read_form(body, request.mimetype_params.get("boundary", ""), file, most_parts)
    # A form's box that was left empty is still sent, by browsers and by /docs.
    fields.update((name, text) for name, text in texts.items(multi=True) if text)
    name = part.filename.replace("\\", "/").rpartition("/")[2]
    return SentFile(file, name[-_NAME_LENGTH:] or None, part.headers.get("Content-Type"))


def _stream() -> BinaryIO:
    return cast(BinaryIO, request.stream)
