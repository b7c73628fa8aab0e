"""Takes the port, and keeps the API processes that share it running."""

import ipaddress
import os
import socket
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack, closing

import structlog

from mctree.errors import Conflict, Invalid
from mctree.settings import Settings
from mctree.store import Database
from mctree.store.keys import Keys
from mctree_service.process.supervisor import Part, supervise

_BACKLOG = 2048
# Prometheus maps its files into memory, and a mapped file on a full disk kills its writer.
_MEMORY_FOLDER = "/dev/shm"

log = structlog.get_logger()


def listen(host: str, port: int, settings: Settings, allow_anonymous: bool) -> socket.socket:
    """Call it first: of services that start on one port, one gets it and keeps it."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise Invalid(f"--host {host} is no address of this machine.") from None
    family, _, _, _, place = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    address = ipaddress.ip_address(place[0])
    if not (address.is_loopback or allow_anonymous or _has_keys(settings)):
        raise Invalid(
            f"Without keys, --host {host} would let anyone on the network read and erase your "
            "data. Set MCTREE_API_KEYS, create a key first, or pass --allow-anonymous."
        )
    takes_both = address.version == 6 and address.is_unspecified and socket.has_dualstack_ipv6()
    try:
        return socket.create_server(
            place[:2], family=family, backlog=_BACKLOG, dualstack_ipv6=takes_both
        )
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise Conflict(f"Cannot listen on {host} port {port}: {reason}. Try --port.") from None


def run_api(listener: socket.socket, n_processes: int, others: Iterable[Part] = ()) -> None:
    """Until a signal. While a process starts or restarts, its connections wait for it."""
    address, port = listener.getsockname()[:2]
    url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
    arguments = ["mctree_service.process.api", str(listener.fileno())]
    apis = [Part("api", arguments, listener=listener) for _ in range(n_processes)]
    with ExitStack() as stack:
        os.environ.pop("PROMETHEUS_MULTIPROC_DIR", None)
        if n_processes > 1:
            parent = _MEMORY_FOLDER if os.access(_MEMORY_FOLDER, os.W_OK) else None
            folder = tempfile.TemporaryDirectory(prefix="mctree-metrics-", dir=parent)
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(folder)
        log.info("API listening", url=url, workers=n_processes)
        supervise([*apis, *others])


def _has_keys(settings: Settings) -> bool:
    if settings.api_keys or settings.predict_keys:
        return True
    with closing(Database.of(settings)) as database:
        return Keys(database).exist()
