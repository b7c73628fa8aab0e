"""Counts the leaves that served records reach, in memory, so that no prediction waits."""

import secrets
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date, timedelta

import structlog

from mctree.errors import StoreUnavailable
from mctree.model.explain.wording import SECONDS_A_DAY
from mctree.store import Store
from mctree.store.traffic import VersionDay

_SAVE_EVERY_S = 2

Totals = dict[VersionDay, Counter[int]]

log = structlog.get_logger()


class TrafficCounter:
    """A thread saves this process's totals. While the database is down, they wait here."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._writer = secrets.token_hex(10)
        self._fresh: dict[tuple[str, int, float], Counter[int]] = defaultdict(Counter)
        self._totals: Totals = defaultdict(Counter)
        self._unsaved: set[VersionDay] = set()
        self._counting = threading.Lock()
        self._saving = threading.Lock()
        self._closed = threading.Event()
        threading.Thread(target=self._keep_saving, name="traffic", daemon=True).start()

    def count(self, name: str, version: int, leaf_ids: Iterable[int]) -> None:
        with self._counting:
            counts = self._fresh[name, version, time.time() // SECONDS_A_DAY]
            for leaf_id in leaf_ids:
                counts[leaf_id] += 1

    def save(self) -> None:
        with self._saving:
            with self._counting:
                fresh, self._fresh = self._fresh, defaultdict(Counter)
            for (name, version, days), counts in fresh.items():
                key = VersionDay(name, version, _day(days))
                self._totals[key].update(counts)
                self._unsaved.add(key)
            if self._unsaved:
                self._store.traffic.record(
                    self._writer, {k: self._totals[k] for k in self._unsaved}
                )
                self._unsaved.clear()
                self._forget_past_days()

    def close(self) -> None:
        self._closed.set()
        try:
            self.save()
        except StoreUnavailable as error:
            log.warning("the latest traffic counts are lost", reason=error.detail)

    def _forget_past_days(self) -> None:
        """Under a new name, so that no total is replaced by a part if the clock is set back."""
        if len({key.day for key in self._totals}) > 1:
            self._writer = secrets.token_hex(10)
            self._totals.clear()

    def _keep_saving(self) -> None:
        while not self._closed.wait(_SAVE_EVERY_S):
            try:
                self.save()
            except StoreUnavailable:
                continue
            except Exception:
                log.exception("saving the traffic counts failed")


def _day(days_since_1970: float) -> date:
    return date(1970, 1, 1) + timedelta(days_since_1970)
