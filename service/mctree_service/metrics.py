"""Prometheus metrics.

Request counts are summed over the processes of one `mctree api`, through files in a folder that
it makes. Figures about jobs come from the database, so every API process reports the same.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from mctree.errors import StoreUnavailable
from mctree.store import Store
from mctree.store.records import Status
from mctree.store.work import UNFINISHED

_THIS_PROCESS = CollectorRegistry()

REQUESTS = Counter(
    "mctree_http_requests",
    "Requests answered.",
    ["method", "route", "status"],
    registry=_THIS_PROCESS,
)
REQUEST_SECONDS = Histogram(
    "mctree_http_request_duration_seconds",
    "Time taken to answer.",
    ["method", "route"],
    buckets=(0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30),
    registry=_THIS_PROCESS,
)
PREDICTIONS = Counter(
    "mctree_predictions",
    "Records predicted. Both labels are empty for a tree that is called by its id.",
    ["model", "version"],
    registry=_THIS_PROCESS,
)


def exposition(store: Store | None) -> bytes:
    """`store` is None while it is known to be down."""
    registry = CollectorRegistry()
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(_THIS_PROCESS)
    registry.register(_StoreCollector(store))
    return generate_latest(registry)


class _StoreCollector(Collector):
    def __init__(self, store: Store | None) -> None:
        self._store = store

    def collect(self) -> Iterator[Metric]:
        queues = None
        if (store := self._store) is not None:
            with suppress(StoreUnavailable):
                workers = store.workers.count()
                queues = {"job": store.jobs.census(), "fold": store.cross_validations.census()}
        yield GaugeMetricFamily("mctree_database_up", "1 if it answers.", queues is not None)
        if queues is None:
            return
        for (work, census), statuses in zip(
            queues.items(), (get_args(Status), UNFINISHED), strict=True
        ):
            counts = GaugeMetricFamily(f"mctree_{work}s", "By status.", labels=["status"])
            for status in statuses:
                counts.add_metric([status], census.get(status, (0, 0))[0])
            yield counts
            waited = census.get("queued", (0, 0))[1]
            yield GaugeMetricFamily(f"mctree_oldest_queued_{work}_seconds", "Its age.", waited)
        yield GaugeMetricFamily("mctree_workers", "Workers seen in the last 30 s.", workers)
