"""Strict JSON replies."""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, overload

import orjson
from flask import Response
from pydantic import Field

from mctree.store.paging import Page
from mctree.validation import StrictModel

_WHOLE_REPLY_BYTES = 256 << 10


class Paging(StrictModel):
    limit: int = Field(50, ge=1, le=1000)
    cursor: str | None = Field(None, description="The next_cursor of the page before.")


def encode(body: Any) -> bytes:
    try:
        return orjson.dumps(body, option=orjson.OPT_APPEND_NEWLINE)
    except orjson.JSONEncodeError:
        # It takes neither whole numbers past 64 bits nor half a surrogate pair; users' data may.
        return json.dumps(body, allow_nan=False).encode() + b"\n"


def array_items(pieces: Iterable[list[Any]]) -> Iterator[bytes]:
    """What stands between the brackets of one array that holds the items of all the pieces."""
    separator = b""
    for piece in pieces:
        if piece:
            yield separator + encode(piece)[1:-2]
            separator = b","


def reply(
    body: Any,
    status: int = 200,
    headers: dict[str, str] | None = None,
    media_type: str = "application/json",
) -> Response:
    return Response(encode(body), status, headers, content_type=media_type)


def reply_in_pieces(pieces: Iterator[bytes], media_type: str) -> Response:
    """The start is made now, so that its errors are refusals and a short reply has a length."""
    start = bytearray()
    for piece in pieces:
        start += piece
        if len(start) > _WHOLE_REPLY_BYTES:
            return Response(itertools.chain([bytes(start)], pieces), mimetype=media_type)
    return Response(bytes(start), mimetype=media_type)


def page_reply(page: Page[Any], show: Callable[[Any], object]) -> Response:
    return reply({"items": [show(item) for item in page.items], "next_cursor": page.next_cursor})


def no_content() -> Response:
    response = Response(status=204)
    del response.headers["Content-Type"]
    return response


@overload
def timestamp(seconds: float) -> str: ...
@overload
def timestamp(seconds: None) -> None: ...
def timestamp(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    moment = datetime.fromtimestamp(seconds, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
