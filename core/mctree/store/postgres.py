"""How PostgreSQL is reached: directly, through PgBouncer, or at one of several hosts."""

import re
import time
from typing import Any, TypeVar

import psycopg
import sqlalchemy as sa
from psycopg.abc import PQGen
from psycopg.conninfo import conninfo_to_dict

Result = TypeVar("Result")

_DRIVER = "postgresql+psycopg"
# Without a client encoding, a SQL_ASCII database gives bytes for text.
_DEFAULTS = {"connect_timeout": "3", "tcp_user_timeout": "15000", "client_encoding": "utf8"}
# Several hosts, or a socket's folder in percent-encoding.
_FOR_LIBPQ = re.compile(r"postgres(?:ql)?(?:\+\w+)?(://(?:[^@/]*@)?[^@/?]*[,%][^@/?]*(?:[/?].*)?)")
_SERVER_GRACE_S = 1  # lets a server that is well report its own timeout first


def libpq_url(url: str) -> sa.URL | None:
    """The URL as libpq reads it, if it has a form that SQLAlchemy would misread."""
    match = _FOR_LIBPQ.fullmatch(url)
    if match is None:
        return None
    try:
        parameters = conninfo_to_dict(f"postgresql{match[1]}")
    except psycopg.ProgrammingError:
        return None
    query = {name: str(value) for name, value in parameters.items()}
    if not query.get("port", "").strip(","):
        query.pop("port", None)
    return sa.URL.create(_DRIVER, query=query)


def postgres_engine(url: sa.URL, deadline_s: float | None, **options: Any) -> sa.Engine:
    engine = sa.create_engine(
        url.set(drivername=_DRIVER, query={**_DEFAULTS, **url.query}),
        pool_pre_ping=True,
        # Whatever the server's default is: a write that waited for a lock must see its cause.
        isolation_level="READ COMMITTED",
        # PgBouncer hands each transaction to any server process, which lacks what was prepared.
        connect_args={"prepare_threshold": None},
        **options,
    )

    def connect(_dialect: Any, _record: Any, arguments: Any, parameters: Any) -> Any:
        connection = _WatchedConnection.connect(*arguments, **parameters)
        connection.deadline_s = deadline_s
        return connection

    sa.event.listen(engine, "do_connect", connect)
    return engine


class _WatchedConnection(psycopg.Connection[Any]):
    """Gives up on a silent server. A frozen one keeps no timeout, and its kernel still answers."""

    deadline_s: float | None = None

    def wait(self, gen: PQGen[Result], *arguments: Any, **options: Any) -> Result:
        watched = gen if self.deadline_s is None else self._watch(gen, self.deadline_s)
        return super().wait(watched, *arguments, **options)

    def _watch(self, steps: PQGen[Result], deadline_s: float) -> PQGen[Result]:
        heard_at = time.monotonic()
        try:
            awaited = next(steps)
            while True:
                ready = yield awaited  # nothing is ready after each tenth of a second in silence
                if ready:
                    heard_at = time.monotonic()
                elif time.monotonic() - heard_at > deadline_s + _SERVER_GRACE_S:
                    self.pgconn.finish()
                    raise psycopg.OperationalError(f"no answer in {deadline_s:g} s")
                awaited = steps.send(ready)
        except StopIteration as end:
            result: Result = end.value
            return result
