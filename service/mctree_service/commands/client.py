"""Calls to the service, with its failures turned into messages and exit codes."""

import json
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, BinaryIO
from urllib.parse import quote, urlsplit

import click

if TYPE_CHECKING:
    import httpx

Json = dict[str, Any]

REFUSED, UNREACHABLE, NOT_ALLOWED, WORSE, INTERRUPTED = 1, 3, 4, 5, 130
NOT_FOUND = 404
UNFINISHED = ("queued", "running")

_CONNECT_S = 5
_REPLY_S = 900  # a large upload is read before it is answered
_RETRIES, _LONGEST_PAUSE_S = 3, 30
_LARGEST_PAGE = 1000
_POSTS_THAT_STORE_NOTHING = ("predict", "evaluate", "count")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# Control characters, and those that reorder text on the screen.
_UNPRINTABLE = re.compile("[\0-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    """Text that a terminal will show and not obey."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


class Failure(click.ClickException):
    def __init__(self, message: str, exit_code: int = REFUSED, status: int | None = None) -> None:
        super().__init__(printable(message))
        self.exit_code = exit_code  # type: ignore[misc]
        self.status = status


class Api:
    def __init__(self, url: str, key: str | None) -> None:
        import httpx

        url = url if "://" in url else f"http://{url}"
        self.url = url.rstrip("/").removesuffix("/api/v1")
        key = (key or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise click.BadParameter("A key is printable ASCII.", param_hint="--api-key")
        try:
            self._http = httpx.Client(
                base_url=self.url,
                headers={"Authorization": f"Bearer {key}"} if key else {},
                timeout=httpx.Timeout(_REPLY_S, connect=_CONNECT_S),
                trust_env=urlsplit(url).hostname not in _LOOPBACK,  # no proxy reaches our loopback
            )
        except (httpx.InvalidURL, ValueError) as error:
            raise click.BadParameter(printable(error), param_hint="--url") from None

    def close(self) -> None:
        self._http.close()

    def get(self, *path: object, **query: Any) -> Json:
        return self.json("GET", *path, params=given(query))

    def listing(self, *path: object, most: int, **query: Any) -> Json:
        """The first items of a list, as one page however many the service gives at a time."""
        items: list[Json] = []
        cursor = None
        while True:
            limit = min(most - len(items), _LARGEST_PAGE)
            page = self.get(*path, limit=limit, cursor=cursor, **query)
            items, cursor = items + page["items"], page["next_cursor"]
            if cursor is None or len(items) >= most:
                return page | {"items": items}

    def json(self, method: str, *path: object, **request: Any) -> Json:
        reply = self.call(method, *path, **request)
        try:
            return dict(reply.json())
        except (ValueError, TypeError):
            raise self._not_mctree(reply) from None

    def call(
        self, method: str, *path: object, under: str = "api/v1", **request: Any
    ) -> "httpx.Response":
        """A successful reply. A busy service is asked again when it says."""
        route = "/".join([under, *(quote(str(part), safe="") for part in path)])
        stores_nothing = method == "GET" or (
            method == "POST" and path[-1] in _POSTS_THAT_STORE_NOTHING
        )
        reply = self._send(method, route, request)
        for _ in range(_RETRIES):
            if (pause_s := _pause_s(reply, stores_nothing)) is None:
                break
            click.echo(f"The service cannot answer yet. Trying again in {pause_s} s.", err=True)
            time.sleep(pause_s)
            reply = self._send(method, route, request)
        if not reply.is_success:
            raise self._failure(reply)
        return reply

    def _send(self, method: str, route: str, request: Json) -> "httpx.Response":
        import httpx

        try:
            return self._http.request(method, route, **request)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.UnsupportedProtocol) as error:
            raise Failure(
                f"No service answers at {self.url} ({error}).\nStart one with `mctree serve` in "
                "another terminal, or give its address with --url or MCTREE_URL.",
                UNREACHABLE,
            ) from None
        except httpx.TransportError as error:
            message = f"The connection to {self.url} broke: {error or type(error).__name__}"
            raise Failure(message, UNREACHABLE) from None

    def export(self, tree_id: str, **query: str | None) -> "httpx.Response":
        return self.call("GET", "trees", tree_id, "export", params=given(query))

    @contextmanager
    def dataset(
        self, file: BinaryIO | None, reading: Json, logged: Json | None = None
    ) -> Iterator[str | None]:
        """The id of a file's rows or of `logged` cases, erased afterwards unless a job uses it."""
        if file is not None and logged:
            raise click.UsageError("Give either FILE or --log.")
        if file is None and not logged:
            yield None
            return
        request = {"json": logged} if file is None else form(file, reading)
        dataset_id = self.json("POST", "datasets", **request)["id"]
        try:
            yield dataset_id
        finally:
            with suppress(Failure):
                self.call("DELETE", "datasets", dataset_id)

    def job(self, job_id: str | None) -> Json:
        """The job of this id, or else the newest."""
        if job_id is not None:
            return self.get("jobs", job_id)
        newest = self.get("jobs", limit=1)["items"]
        if not newest:
            raise Failure("There are no jobs yet. Run `mctree train FILE --target COLUMN`.")
        return dict(newest[0])

    def _failure(self, reply: "httpx.Response") -> Failure:
        try:
            detail = reply.json()["detail"]
        except (ValueError, KeyError, TypeError):
            return self._not_mctree(reply)
        if reply.status_code == 401:
            return Failure(f"{detail}\nSet MCTREE_API_KEY, or pass --api-key.", NOT_ALLOWED)
        codes = {403: NOT_ALLOWED, 429: UNREACHABLE, 503: UNREACHABLE}
        return Failure(detail, codes.get(reply.status_code, REFUSED), reply.status_code)

    def _not_mctree(self, reply: "httpx.Response") -> Failure:
        status = f"{reply.status_code} {reply.reason_phrase}"
        message = f"{self.url} answered {status}, but not as mctree does. Check --url."
        return Failure(message, UNREACHABLE)


def _pause_s(reply: "httpx.Response", stores_nothing: bool) -> int | None:
    """A 429 means that nothing was done. A 503 may come after a write, which must not repeat."""
    may_repeat = reply.status_code == 429 or (reply.status_code == 503 and stores_nothing)
    after = reply.headers.get("Retry-After", "")
    is_soon = after.isdecimal() and int(after) <= _LONGEST_PAUSE_S
    return int(after) if may_repeat and is_soon else None


def given(values: Mapping[str, Any]) -> Json:
    """The options that the user gave; the service has the defaults."""
    return {name: value for name, value in values.items() if value not in (None, (), [])}


def form(file: BinaryIO, fields: Mapping[str, Any]) -> Json:
    """The arguments of a request that sends a file."""
    name = click.format_filename(str(getattr(file, "name", "table")), shorten=True)
    # A pipe has no length to announce.
    return {
        "files": {"file": (name, file if file.seekable() else file.read())},
        "data": {
            field: json.dumps(value) if isinstance(value, dict) else value
            for field, value in given(fields).items()
        },
    }
