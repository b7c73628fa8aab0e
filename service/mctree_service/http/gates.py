"""Who may call what: keys if there are any, else only this machine's own pages and programs."""

import ipaddress
import socket
from typing import Literal, NamedTuple, get_args
from urllib.parse import urlsplit
from wsgiref.types import WSGIEnvironment

from mctree.settings import Settings
from mctree.store.keys import Role
from mctree_service.key_ring import Caller, KeyRing

Access = Literal["public", Role]  # the least role that a route needs

_RANKS = {role: rank for rank, role in enumerate(get_args(Role))}
_RIGHTS = {
    "predict": "predict with published models",
    "read": "read, evaluate and predict",
    "train": "read, predict, upload, train and edit",
}
_ANYONE = Caller(None, "full")
_STRANGER = Caller(None, "predict", ())


class Denial(NamedTuple):
    status: int
    detail: str


UNKNOWN_KEY = Denial(401, "The key is not known, or was revoked. Ask the operator for one.")
_UNCHECKED = Denial(
    503, "The database is unavailable, so keys cannot be checked. Try again shortly."
)


class Gate:
    def __init__(self, settings: Settings, keys: KeyRing, *, public: bool) -> None:
        self._keys = keys
        self._without_keys = _OriginGate(settings, public)

    def admit(self, environ: WSGIEnvironment, needed: Access, model: str | None) -> Caller | Denial:
        """Who calls, if they may. `model` is the `name` in the route, if it has one."""
        # Until the database has been read, it may hold keys, so the service is not open.
        is_read = self._keys.read_at is not None
        if is_read and not self._keys.has_keys:
            return self._without_keys.admit(environ)
        if needed == "public":
            return _STRANGER
        if not (is_read or self._keys.has_keys):
            return _UNCHECKED
        scheme, _, secret = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer":
            return Denial(401, "This needs a key. Send the header Authorization: Bearer KEY.")
        caller = self._keys.find(secret.strip().encode("latin-1", "replace"))
        if caller is None:
            return UNKNOWN_KEY if is_read else _UNCHECKED
        if _RANKS[caller.role] < _RANKS[needed]:
            return Denial(
                403,
                f"This needs a key with the role {needed}. Yours has the role {caller.role}, "
                f"which may only {_RIGHTS[caller.role]}.",
            )
        if not (model is None or caller.models is None or model in caller.models):
            return Denial(403, f"This key may only predict with {', '.join(caller.models)}.")
        return caller


class _OriginGate:
    """Without keys, any web page that the user opens could otherwise reach the service."""

    def __init__(self, settings: Settings, public: bool) -> None:
        self._public = public
        self._names = {"localhost", *(name.lower() for name in settings.allowed_hosts)}
        if public:
            self._names.add(socket.gethostname().lower())
        self._last_good_host: str | None = None  # nearly every request repeats it

    def admit(self, environ: WSGIEnvironment) -> Caller | Denial:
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
        return _ANYONE

    def _is_ours(self, host: str) -> bool:
        try:
            name = "" if "@" in host else urlsplit(f"//{host}").hostname or ""
            # DNS rebinding needs a name, so a bare address is safe where it can reach us at all.
            return name in self._names or ipaddress.ip_address(name).is_loopback or self._public
        except ValueError:
            return False
