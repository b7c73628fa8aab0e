"""Who may call what: keys if there are any, else only this machine's own pages and programs."""

import hashlib
import hmac
import ipaddress
import socket
from typing import Literal, NamedTuple, Protocol
from urllib.parse import urlsplit
from wsgiref.types import WSGIEnvironment

from pydantic import SecretStr

from mctree.settings import Settings

Access = Literal["public", "predict", "full"]


class Denial(NamedTuple):
    status: int
    detail: str


class Gate(Protocol):
    def admit(self, environ: WSGIEnvironment, needed: Access) -> Access | Denial:
        """What the caller may do, if that includes what is needed."""


def make_gate(settings: Settings, *, public: bool) -> Gate:
    return _KeyGate(settings) if settings.has_keys else _OriginGate(settings, public)


class _KeyGate:
    def __init__(self, settings: Settings) -> None:
        granting: dict[Access, list[SecretStr]] = {
            "predict": settings.predict_keys,
            "full": settings.api_keys,
        }
        # Digests are all of one length, so comparing them does not tell a key's length either.
        self._digests = [
            (hashlib.sha256(key.get_secret_value().encode()).digest(), access)
            for access, keys in granting.items()
            for key in keys
        ]

    def admit(self, environ: WSGIEnvironment, needed: Access) -> Access | Denial:
        if needed == "public":
            return needed
        scheme, _, key = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer":
            return Denial(401, "This needs a key. Send the header Authorization: Bearer KEY.")
        offered, granted = hashlib.sha256(key.strip().encode("latin-1", "replace")).digest(), None
        for digest, access in self._digests:
            if hmac.compare_digest(offered, digest):
                granted = access
        if granted is None:
            return Denial(401, "The key is not known. Ask the service's operator for one.")
        if needed == "full" and granted != "full":
            return Denial(
                403, "This key may only predict, with published models. Use one of MCTREE_API_KEYS."
            )
        return granted


class _OriginGate:
    """Without keys, any web page that the user opens could otherwise reach the service."""

    def __init__(self, settings: Settings, public: bool) -> None:
        self._public = public
        self._names = {"localhost", *(name.lower() for name in settings.allowed_hosts)}
        if public:
            self._names.add(socket.gethostname().lower())
        self._last_good_host: str | None = None  # nearly every request repeats it

    def admit(self, environ: WSGIEnvironment, needed: Access) -> Access | Denial:
        host, origin = environ.get("HTTP_HOST", ""), environ.get("HTTP_ORIGIN")
        if host != self._last_good_host:
            if not self._is_ours(host):
                return Denial(
                    403,
                    f"The Host {host!r} is foreign to a service without keys. "
                    "Set MCTREE_API_KEYS, or name the host in MCTREE_ALLOWED_HOSTS.",
                )
            self._last_good_host = host
        if origin is not None and origin.lower().partition("://")[2] != host.lower():
            return Denial(403, f"The Origin {origin!r} is foreign to a service without keys.")
        return "full"

    def _is_ours(self, host: str) -> bool:
        try:
            name = "" if "@" in host else urlsplit(f"//{host}").hostname or ""
            # DNS rebinding needs a name, so a bare address is safe where it can reach us at all.
            return name in self._names or ipaddress.ip_address(name).is_loopback or self._public
        except ValueError:
            return False
