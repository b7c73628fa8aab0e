"""Runs the API on granian, a production WSGI server."""

import ctypes
import gc
import ipaddress
import os
import platform
import socket
import tempfile
from functools import partial
from typing import TYPE_CHECKING

import structlog
from granian import Granian
from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels

from mctree.errors import Conflict, Invalid
from mctree.logs import configure_logs
from mctree.settings import Settings, load_settings
from mctree.supervised import stop_with_parent

if TYPE_CHECKING:
    from flask import Flask

# Enough that a few slow uploads leave room for predictions; more would only contend for the GIL.
_THREADS = 8
_DRAIN_S = 10
_ALLOCATIONS_A_COLLECTION = 200_000
_M_ARENA_MAX = -8  # from malloc.h

log = structlog.get_logger()


def resolve_address(host: str, port: int, settings: Settings, allow_anonymous: bool) -> str:
    """The address to listen on, once it is known to be allowed and free."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise Invalid(f"--host {host} is no address of this machine.") from None
    family, _, _, _, place = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    address = str(place[0])
    if not (ipaddress.ip_address(address).is_loopback or settings.has_keys or allow_anonymous):
        raise Invalid(
            f"Without keys, --host {host} would let anyone on the network read and erase your "
            "data. Set MCTREE_API_KEYS, or pass --allow-anonymous."
        )
    try:
        # granian shares a port that is in use, and would then get only some of the requests.
        socket.create_server(place[:2], family=family).close()
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise Conflict(f"Cannot listen on {host} port {port}: {reason}. Try --port.") from None
    return address


def spare_address_space() -> None:
    """Call before NumPy and Arrow load. Their allocators would reserve 2 GB that they never use."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if platform.libc_ver()[0] == "glibc" and "MALLOC_ARENA_MAX" not in os.environ:
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)


def run_api(address: str, port: int, workers: int) -> None:
    server = Granian(
        "mctree_service.app",
        address=address,
        port=port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        websockets=False,
        workers=workers,
        blocking_threads=_THREADS,
        respawn_failed_workers=True,
        respawn_interval=1,
        workers_kill_timeout=_DRAIN_S,
        log_level=LogLevels.error,
        log_dictconfig={"loggers": {"_granian": {"propagate": True}}},
    )
    public = not ipaddress.ip_address(address).is_loopback
    with tempfile.TemporaryDirectory(prefix="mctree-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        log.info("API listening", url=url_of(address, port), workers=workers)
        server.serve(target_loader=partial(_load_app, public, os.getpid()), wrap_loader=False)


def url_of(address: str, port: int) -> str:
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"


def _load_app(public: bool, parent: int) -> "Flask":
    # Imported in each process, after the metrics folder is named.
    from mctree_service.app import create_app

    stop_with_parent(parent)
    settings = load_settings()
    configure_logs(settings.log_level)
    app = create_app(settings, public=public)
    # The collector need never look at what start-up made, nor keep rescanning a large reply.
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_A_COLLECTION)
    return app
