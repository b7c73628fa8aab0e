"""The Celery factory. A message only wakes a worker; the job's row is the truth."""

import json
from contextlib import suppress
from queue import Empty
from typing import Any
from urllib.parse import parse_qsl, urlencode

from celery import Celery
from celery.loaders.base import BaseLoader
from kombu.transport import TRANSPORT_ALIASES
from kombu.transport import sqlalchemy as sql_transport
from sqlalchemy import Engine, create_engine, delete, select
from sqlalchemy.exc import IntegrityError, OperationalError

from mctree.errors import Invalid

WAKE_TASK = "mctree.wake"

_QUEUE = "mctree"
_TIMEOUT_S = 2.0
_POLL_S = 0.05
_CERTIFICATE_RULES = ("required", "optional", "none", "CERT_REQUIRED", "CERT_OPTIONAL", "CERT_NONE")


class BrokerUnavailable(Exception):
    pass


class _Celery(Celery):  # type: ignore[misc]
    """Deaf to CELERY_* variables, which outrank settings and may be meant for another program."""

    backend_cls = "disabled"

    def connection_for_read(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_read(self.conf.mctree_broker_url, **options)

    def connection_for_write(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_write(self.conf.mctree_broker_url, **options)


class _NoConfiguration(BaseLoader):  # type: ignore[misc]
    def read_configuration(self, env: str = "") -> dict[str, Any]:
        return {}


def make_celery(url: str) -> Celery:
    if not url.startswith(("redis://", "rediss://", "redis+socket://", "sqla+")):
        raise Invalid("MCTREE_BROKER_URL must start with redis://, rediss:// or sqla+sqlite://.")
    app = _Celery("mctree", set_as_current=False, loader=_NoConfiguration)
    app.conf.update(
        mctree_broker_url=";".join(map(_verifying, url.split(";"))),  # kombu tries them in turn
        broker_connection_timeout=_TIMEOUT_S,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        task_default_queue=_QUEUE,
        # Early acknowledgement: the lease recovers jobs, and redelivery would only repeat it.
        task_acks_late=False,
        task_ignore_result=True,
        worker_prefetch_multiplier=1,
        # It needs Redis's channels, which a user may be denied, and nothing of ours uses it.
        worker_enable_remote_control=False,
    )
    if not url.startswith("sqla+"):
        app.conf.update(
            worker_disable_prefetch=True,
            # Without these, publishing to a frozen Redis blocks for most of a minute.
            broker_transport_options={
                "socket_timeout": _TIMEOUT_S,
                "socket_connect_timeout": _TIMEOUT_S,
                "socket_keepalive": True,
            },
        )
    return app


def _verifying(url: str) -> str:
    """kombu accepts any certificate unless the URL asks otherwise."""
    if not url.startswith("rediss://"):
        return url
    address, _, query = url.partition("?")
    options = {"ssl_cert_reqs": "required", **dict(parse_qsl(query))}
    if options["ssl_cert_reqs"] not in _CERTIFICATE_RULES:  # kombu reads a slip as `none`
        raise Invalid("ssl_cert_reqs in MCTREE_BROKER_URL must be required, optional or none.")
    return f"{address}?{urlencode(options)}"


def wake_worker(app: Celery) -> None:
    """Tell one worker that a job is waiting."""
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
            app.send_task(WAKE_TASK, connection=connection, retry=False)
    except Exception as error:
        raise BrokerUnavailable(type(error).__name__) from error


def declare_queue(app: Celery) -> None:
    """Make the queue if it is absent, which also shows that the broker answers."""
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
            connection.default_channel.queue_declare(_QUEUE, durable=True, auto_delete=False)
    except Exception as error:
        raise BrokerUnavailable(type(error).__name__) from error


class _EmbeddedChannel(sql_transport.Channel):
    """Unlike kombu's, it deletes what it delivers and takes no write lock while it is empty."""

    def _engine_from_config(self) -> Engine:
        return create_engine(self.connection.client.hostname)

    def _open(self) -> Any:
        # Processes that start together race to make the tables; the loser finds them made.
        for _table in range(2):
            with suppress(OperationalError):
                return super()._open()
        return super()._open()

    def _get_or_create(self, queue: str) -> Any:
        try:
            return super()._get_or_create(queue)
        except IntegrityError:
            self.session.rollback()
            return super()._get_or_create(queue)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        message = self.message_cls
        oldest = select(message.id, message.payload).order_by(message.id).limit(1)
        try:
            row = self.session.execute(
                oldest.where(message.queue_id == self._get_or_create(queue).id)
            ).first()
            if row and self.session.execute(delete(message).where(message.id == row.id)).rowcount:
                return json.loads(row.payload)
            raise Empty
        finally:
            self.session.commit()

    def close(self) -> None:
        super().close()
        if self._session is not None:
            self._session.close()


class EmbeddedTransport(sql_transport.Transport):
    """Polled from the worker's event loop, so that Celery gives each child a pipe of its own.

    Otherwise the children share one pipe and its lock, which an idle child that is killed keeps.
    """

    Channel = _EmbeddedChannel
    implements = sql_transport.Transport.implements.extend(asynchronous=True)

    def register_with_event_loop(self, connection: Any, loop: Any) -> None:
        loop.call_repeatedly(_POLL_S, self._deliver_waiting)

    def _deliver_waiting(self) -> None:
        # A locked file or a full disk passes, and the next poll tries again.
        with suppress(Empty, OperationalError):
            self.cycle.get(self._deliver)  # type: ignore[union-attr]


TRANSPORT_ALIASES["sqla"] = f"{__name__}:EmbeddedTransport"
