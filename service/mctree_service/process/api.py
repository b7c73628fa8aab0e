"""One API process: `python -m mctree_service.process.api FD`, where FD is the listening socket."""

import ctypes
import gc
import ipaddress
import math
import os
import platform
import resource
import signal
import socket
import sys
import threading
from contextlib import suppress

from mctree.supervised import stop_with_supervisor

_DRAIN_S = 10
_ALLOCATIONS_A_COLLECTION = 200_000
_M_ARENA_MAX = -8  # from malloc.h
_THREAD_STACK_BYTES = 2 << 20
# How long the event loop waits for a thread that computes, each time that it needs the interpreter.
_SWITCH_S = 0.001
_MOST_OPEN_FILES = 16_384


def main() -> None:
    listener = socket.socket(fileno=int(sys.argv[1]))
    _spare_address_space()
    _allow_many_connections()
    # The terminal's signals reach the supervisor too, which then asks this process to stop.
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    stop_with_supervisor()
    _serve(listener)
    # A thread that is still computing, or waiting for the database, would hold up the exit.
    os._exit(0)


def _serve(listener: socket.socket) -> None:
    import uvicorn

    from mctree.logs import configure_logs
    from mctree.settings import load_settings
    from mctree_service.app import create_app
    from mctree_service.edge.application import Edge
    from mctree_service.edge.connection import Connection

    settings = load_settings()
    configure_logs(settings.log_level)
    is_public = not ipaddress.ip_address(listener.getsockname()[0]).is_loopback
    app = create_app(settings, public=is_public)
    edge = Edge(app)

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            edge.job_watch.close()
            await super().shutdown(sockets)

    config = uvicorn.Config(
        edge,
        http=Connection,
        loop="uvloop",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=math.ceil(settings.idle_timeout_s),
        timeout_graceful_shutdown=_DRAIN_S,
    )
    # The collector need never look at what start-up made, nor keep rescanning a large request.
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_A_COLLECTION)
    sys.setswitchinterval(_SWITCH_S)
    server = Server(config)
    # uvicorn raises the signal again once it has stopped, and there is more to do.
    signal.signal(signal.SIGTERM, server.handle_exit)
    server.run([listener])
    app.extensions["mctree"].close()


def _spare_address_space() -> None:
    """Call before NumPy and Arrow load. Their allocators would reserve 2 GB that they never use."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    threading.stack_size(_THREAD_STACK_BYTES)
    if platform.libc_ver()[0] == "glibc" and "MALLOC_ARENA_MAX" not in os.environ:
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)


def _allow_many_connections() -> None:
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _MOST_OPEN_FILES if most == resource.RLIM_INFINITY else min(most, _MOST_OPEN_FILES)
    if 0 <= allowed < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))


if __name__ == "__main__":
    main()
