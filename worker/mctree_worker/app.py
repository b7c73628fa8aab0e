"""Wires Celery to the training run and the sweeper."""

import os
import secrets
import signal
import socket
import threading
from contextlib import suppress
from functools import cache
from typing import Any

import structlog
from celery import bootsteps, shared_task, signals

from mctree.broker import WAKE_TASK, make_celery
from mctree.logs import configure_logs
from mctree.settings import Settings, load_settings
from mctree.store import Database, Store
from mctree_migrations import require_current_schema
from mctree_worker.compiling import compile_learner
from mctree_worker.queue import drain_queue
from mctree_worker.sweeper import Sweeper

# In the environment, because a child that is spawned, not forked, inherits nothing else.
_NAME_VARIABLE = "MCTREE_WORKER_NAME"
_STOP_SIGNAL = signal.SIGURG  # Celery takes the usual ones, and this is harmless if it comes early
_CHILD_MEMORY_KIB = 1 << 20  # a child that has grown past this is replaced once it is idle

log = structlog.get_logger()
_stopping = threading.Event()


def run_worker(concurrency: int, name: str | None) -> int:
    settings = load_settings()
    configure_logs(settings.log_level)
    name = os.environ[_NAME_VARIABLE] = name or f"{socket.gethostname()}-{secrets.token_hex(4)}"
    celery = make_celery(settings.broker())
    celery.conf.update(worker_redirect_stdouts=False, worker_proc_alive_timeout=60)
    # Unpooled, because a SQLite connection must not be open across a fork.
    store = Store(Database.of(settings, pooled=False))
    require_current_schema(store.database)
    compile_learner(store, name)

    def children() -> list[int]:
        return list(worker.pool.info["processes"])

    sweeper = Sweeper(store, celery, name, concurrency, lambda pid: pid in children())

    class Sweeping(bootsteps.StartStopStep):  # type: ignore[misc]
        requires = ("celery.worker.components:Pool",)

        def create(self, _worker: Any) -> Sweeper:
            return sweeper

        def terminate(self, _worker: Any) -> None:
            sweeper.stop()

    celery.steps["worker"].add(Sweeping)
    worker = celery.Worker(
        hostname=f"mctree@{name}",
        concurrency=concurrency,
        max_memory_per_child=_CHILD_MEMORY_KIB,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        quiet=True,
    )

    @signals.worker_shutting_down.connect(weak=False)  # type: ignore[untyped-decorator]
    def hand_jobs_back(**_: Any) -> None:
        _stopping.set()  # inherited by any child that is forked from now on
        for pid in children():
            with suppress(ProcessLookupError):
                os.kill(pid, _STOP_SIGNAL)

    log.info("worker ready", worker=name, concurrency=concurrency)
    worker.start()
    return int(worker.exitcode or 0)


@signals.setup_logging.connect  # type: ignore[untyped-decorator]
def _keep_our_logs(**_: Any) -> None:
    configure_logs(load_settings().log_level)


@signals.worker_process_init.connect  # type: ignore[untyped-decorator]
def _listen_for_stop(**_: Any) -> None:
    signal.signal(_STOP_SIGNAL, lambda *_: _stopping.set())


@cache
def _child_context() -> tuple[Store, Settings]:
    settings = load_settings()
    return Store(Database.of(settings)), settings


@shared_task(name=WAKE_TASK)  # type: ignore[untyped-decorator]
def wake() -> None:
    # An init system may send SIGTERM to every process of the worker, not just the first.
    terminated = threading.Event()
    usual = signal.signal(signal.SIGTERM, lambda *_: terminated.set())
    try:
        drain_queue(
            *_child_context(),
            worker=os.environ[_NAME_VARIABLE],
            is_stopping=lambda: _stopping.is_set() or terminated.is_set(),
        )
    finally:
        signal.signal(signal.SIGTERM, usual)
