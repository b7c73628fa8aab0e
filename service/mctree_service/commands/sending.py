"""Sending a file to predict in pieces, each within the service's limits."""

import io
import json
import secrets
import shutil
import tempfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, BinaryIO

from mctree.errors import MctreeError
from mctree_service.commands.choosing import Route, with_version
from mctree_service.commands.client import NOT_ALLOWED, REFUSED, Api, Failure, Json, form, given
from mctree_service.commands.display import warn
from mctree_service.commands.waiting import progress_bar

if TYPE_CHECKING:
    import httpx

    from mctree.tables.binding.pieces import Piece

ROWS_A_PIECE = 20_000


def send_in_pieces(
    api: Api, route: Route, file: BinaryIO, reading: Json, options: Json, accept: str
) -> Generator["httpx.Response", None, None]:
    """One version answers every piece, even if another is published meanwhile."""
    warned: list[Json] = []
    with _seekable(file) as whole, progress_bar() as update:
        update(0, "reading")
        for piece in _pieces(whole, reading, _kinds(api, route)):
            is_whole = (piece.n_before, piece.share_done) == (0, 1)
            content = io.BytesIO(piece.content)
            content.name = getattr(file, "name", "table") if is_whole else "piece"
            request = form(content, piece.options | options)
            # A piece may be sent again, and a logged model must keep its decisions once.
            headers = {"Accept": accept, "Idempotency-Key": secrets.token_hex(16)}
            try:
                reply = api.call("POST", *route, "predict", headers=headers, **request)
            except Failure as failure:
                if failure.exit_code != REFUSED or not piece.n_before:
                    raise
                place = f"This is in the piece that starts after row {piece.n_before:,}."
                raise Failure(f"{failure.message} {place}") from None
            if route[0] == "models":
                route = [*route[:2], "versions", reply.headers["X-Model-Version"]]
            notices = list(map(dict, piece.warnings))
            notices += json.loads(reply.headers.get("X-Warnings", "[]"))
            warn(notice for notice in notices if notice not in warned)
            warned += notices
            update(piece.share_done, f"{piece.share_done:.0%} predicted")
            yield reply


def _kinds(api: Api, route: Route) -> Json:
    try:
        columns = api.get(*with_version(api, route))["columns"]
    except Failure as failure:
        if failure.exit_code != NOT_ALLOWED or route[0] != "models":
            raise
        # A key that may only predict is told this much. Dates pass as words.
        inputs = api.json("GET", *route, under="v2")["inputs"]
        return {i["name"]: "numeric" if i["datatype"] == "FP64" else "categorical" for i in inputs}
    return {column["name"]: column["kind"] for column in columns}


def _pieces(file: BinaryIO, reading: Json, kinds: Json) -> Iterator["Piece"]:
    from mctree.tables import ReadOptions, file_pieces

    try:
        yield from file_pieces(file, ReadOptions.parse(given(reading)), kinds, ROWS_A_PIECE)
    except MctreeError as error:
        raise Failure(error.detail) from None


@contextmanager
def _seekable(file: BinaryIO) -> Iterator[BinaryIO]:
    if file.seekable():
        yield file
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(file, copy)
        copy.seek(0)
        yield copy
