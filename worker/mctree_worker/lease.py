"""Keeps a claim alive while its work runs, and tells the work when to stop."""

import threading
import time
from collections.abc import Callable
from types import TracebackType
from typing import ParamSpec, Self, TypeVar

from mctree.errors import DiskFull, StoreUnavailable
from mctree.store.attempts import Attempts, Claim, LeaseLost, Orders
from mctree.store.work import LOADING

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_BEAT_S = 0.25  # also how soon progress shows and a cancellation is seen
_RETRY_S = 0.5


class HandBack(Exception):
    """The attempt ends with nothing to keep: its worker is needed elsewhere, or it is cancelled."""


class Lease:
    def __init__(
        self, attempts: Attempts, claim: Claim, lease_s: float, is_stopping: Callable[[], bool]
    ) -> None:
        self.progress = LOADING
        self.orders = Orders()
        self._attempts = attempts
        self._claim = claim
        self._lease_s = lease_s
        self._is_stopping = is_stopping
        self._lost = False
        self._released = threading.Event()
        self._heartbeat = threading.Thread(target=self._beat, name="heartbeat", daemon=True)

    def __enter__(self) -> Self:
        self._heartbeat.start()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        self._released.set()
        self._heartbeat.join(self._lease_s)

    def check(self) -> None:
        """Raise if the attempt must be abandoned."""
        if self._lost:
            raise LeaseLost
        if self._is_stopping() or self.orders.give_way:
            raise HandBack

    def check_uncancelled(self) -> None:
        """For a stage that has no use for half its result."""
        self.check()
        if self.orders.cancel:
            raise HandBack

    def patiently(
        self,
        action: Callable[Arguments, Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Do `action`, waiting out a database that is down for up to a lease."""
        deadline = None
        while True:
            try:
                return action(*args, **kwargs)
            except DiskFull:
                raise
            except StoreUnavailable:
                deadline = deadline or time.monotonic() + self._lease_s
                if time.monotonic() > deadline:
                    raise
            self.check()
            time.sleep(_RETRY_S)

    def _beat(self) -> None:
        while not self._released.wait(_BEAT_S):
            try:
                self.orders = self._attempts.renew(self._claim, self.progress)
            except StoreUnavailable:
                continue
            except LeaseLost:
                self._lost = True
                return
