"""Who may call what: keys if there are any, else only this machine's own pages and programs."""

import hashlib
import hmac
import ipaddress
import socket
from collections.abc import Iterable
from urllib.parse import urlsplit

from flask import Flask, Response, g, request

from mctree.settings import Settings
from mctree_service.http.operations import Access, Operation
from mctree_service.http.problems import problem

# Pages, files and probes that no `Operation` declares.
_PUBLIC_BLUEPRINTS = ("documentation", "page")


def guard(app: Flask, settings: Settings, operations: Iterable[Operation], *, public: bool) -> None:
    if settings.has_keys:
        app.before_request(_KeyCheck(settings, operations).check)
    else:
        app.before_request(_OriginCheck(settings, public).check)


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


class _KeyCheck:
    def __init__(self, settings: Settings, operations: Iterable[Operation]) -> None:
        self._needed = {operation.endpoint: operation.access for operation in operations}
        # Digests are all of one length, so comparing them does not tell a key's length either.
        self._keys: list[tuple[bytes, Access]] = [
            *(
                (_digest(key.get_secret_value().encode()), "predict")
                for key in settings.predict_keys
            ),
            *((_digest(key.get_secret_value().encode()), "full") for key in settings.api_keys),
        ]

    def check(self) -> Response | None:
        needed = self._needed.get(request.endpoint or "", "predict")
        if needed == "public" or request.blueprint in _PUBLIC_BLUEPRINTS:
            return None
        scheme, _, key = request.environ.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer":
            return problem(401, "This needs a key. Send the header Authorization: Bearer KEY.")
        offered, granted = _digest(key.strip().encode("latin-1", "replace")), None
        for digest, access in self._keys:
            if hmac.compare_digest(offered, digest):
                granted = access
        if granted is None:
            return problem(401, "The key is not known. Ask the service's operator for one.")
        if needed == "full" and granted != "full":
            return problem(403, "This key may only predict. Use one of MCTREE_API_KEYS.")
        g.access = granted
        return None


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()


class _OriginCheck:
    """Without keys, any web page that the user opens could otherwise reach the service."""

    def __init__(self, settings: Settings, public: bool) -> None:
        self._public = public
        self._names = {name.lower() for name in settings.allowed_hosts}
        if public:
            self._names.add(socket.gethostname().lower())
        self._last_good_host: str | None = None  # nearly every request repeats it

    def check(self) -> Response | None:
        host, origin = request.environ.get("HTTP_HOST", ""), request.environ.get("HTTP_ORIGIN")
        if host != self._last_good_host:
            if not self._is_ours(host):
                return problem(
                    403,
                    f"The Host {host!r} is foreign to a service without keys. "
                    "Set MCTREE_API_KEYS, or name the host in MCTREE_ALLOWED_HOSTS.",
                )
            self._last_good_host = host
        if origin is not None and origin.lower().partition("://")[2] != host.lower():
            return problem(
                403, f"The Origin {origin!r} is foreign to a service without keys: it is not Host."
            )
        return None

    def _is_ours(self, host: str) -> bool:
        try:
            name = "" if "@" in host else urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        # DNS rebinding needs a name, so a bare address is safe where it can reach us at all.
        return is_loopback(name) or name in self._names or (self._public and bool(_address(name)))
