"""The keys that a process accepts, held in memory so that checking one needs no database.

A thread keeps the named ones current. While the database is down, they stay as they are.
"""

import threading
import time
from contextlib import suppress
from typing import NamedTuple

import structlog

from mctree.errors import StoreUnavailable
from mctree.settings import Settings
from mctree.store.keys import Keys, Role, digest_of

_REFRESH_S = 0.25
_START_WAIT_S = 2  # a process must start without its database too

log = structlog.get_logger()


class Caller(NamedTuple):
    name: str | None  # None on a service without keys
    role: Role
    models: tuple[str, ...] | None = None  # None is all


class KeyRing:
    def __init__(self, settings: Settings, stored: Keys) -> None:
        self._stored = stored
        self._given = _environment_keys(settings)
        self.in_environment = sorted(self._given.values())
        self._named: dict[str, Caller] = {}
        self.has_keys = bool(self._given)  # never false again, so that no revocation opens it
        self.read_at: float | None = None  # on the monotonic clock
        self._refreshing = threading.Lock()
        self._tried, self._closed = threading.Event(), threading.Event()
        threading.Thread(target=self._keep_current, name="key-ring", daemon=True).start()
        self._tried.wait(_START_WAIT_S)

    def find(self, secret: bytes) -> Caller | None:
        """By digest, so the time that it takes tells nothing of any secret."""
        digest = digest_of(secret)
        return self._given.get(digest) or self._named.get(digest)

    def refresh(self) -> None:
        """Call it after a change, to see that at once."""
        with self._refreshing, suppress(StoreUnavailable):
            started = time.monotonic()
            self._named = {
                digest: Caller(key.name, key.role, tuple(key.models) if key.models else None)
                for digest, key in self._stored.by_digest().items()
            }
            self.has_keys |= bool(self._named)
            self.read_at = started

    def close(self) -> None:
        self._closed.set()

    def _keep_current(self) -> None:
        while not self._closed.is_set():
            try:
                self.refresh()
            except Exception:
                log.exception("refreshing the keys failed")
            self._tried.set()
            self._closed.wait(_REFRESH_S)


def _environment_keys(settings: Settings) -> dict[str, Caller]:
    """Named by place: even part of a digest would let a reader test guesses at a weak one."""
    granting: list[tuple[str, Role]] = [("predict_keys", "predict"), ("api_keys", "full")]
    return {
        digest_of(key.get_secret_value().encode()): Caller(
            f"MCTREE_{setting.upper()}[{place}]", role
        )
        for setting, role in granting
        for place, key in enumerate(getattr(settings, setting), start=1)
    }
