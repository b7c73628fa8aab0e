"""Trees that are ready to predict, so that a prediction needs no database.

A thread keeps them current. While the database is down, they are served as they are.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import structlog

from mctree.errors import NotFound, StoreUnavailable
from mctree.model.disclosure import disclosed
from mctree.model.predictor import Predictor
from mctree.model.schema import Schema
from mctree.model.tree import Tree
from mctree.store import Store
from mctree.store.caches import SizedCache, footprint
from mctree.store.decision_logs import Log
from mctree.store.models import open_version
from mctree.tables import Binder
from mctree.tables.binding.keeping import RecordKeeper, RecordReader
from mctree_service.http.replies import encode

REFRESH_S = 0.25
_MODEL_CACHE_BYTES = 256 << 20
_CANDIDATE_CACHE_BYTES = 64 << 20
# What a predictor adds as it is used: each leaf's wording, and each tested column's spelled values.
_BYTES_A_STEP = 4 << 10
_BYTES_A_TESTED_COLUMN = 80 << 10

ModelKey = tuple[str, int | None]  # a version of None is the served one

log = structlog.get_logger()


class LoadedTree:
    def __init__(
        self,
        tree_id: str,
        tree: Tree,
        schema: Schema,
        model: dict[str, Any] | None = None,
        log: Log | None = None,
    ) -> None:
        tree, schema = disclosed(tree, schema)
        self.tree_id = tree_id
        self.schema = schema
        self.model = model
        self.log = log  # if it is on
        self.binder = Binder(schema, tree, log.id_column if log else None)
        self.keeper, self.reader = RecordKeeper(self.binder), RecordReader(self.binder)
        self.predictor = Predictor(tree, schema)
        empty = encode({"tree_id": tree_id, "model": model, "predictions": []})
        self.json_opening = empty.removesuffix(b"]}\n")
        self.n_tested = len(tree.tested_features)
        self.n_bytes = footprint(self) + _BYTES_A_TESTED_COLUMN * self.n_tested
        self.n_bytes += _BYTES_A_STEP * sum(map(len, tree.paths().values()))


class _Candidate(NamedTuple):
    loaded: LoadedTree
    run: int


@dataclass
class _Version:
    loaded: LoadedTree
    number: int
    all_numbers: list[int]  # of its model


class TreeCache:
    def __init__(self, store: Store) -> None:
        self._store = store
        # Apart, so that browsing candidates never evicts a model.
        self._models: SizedCache[ModelKey, _Version] = SizedCache(_MODEL_CACHE_BYTES, _size)
        self._candidates: SizedCache[str, _Candidate] = SizedCache(_CANDIDATE_CACHE_BYTES, _size)
        self._lock = threading.Lock()
        self._refreshing = threading.Lock()
        threading.Thread(target=self._keep_current, name="tree-cache", daemon=True).start()

    def candidate(self, tree_id: str) -> LoadedTree:
        with self._lock:
            cached = self._candidates.get(tree_id)
        if cached is None:
            stored = self._store.trees.get(tree_id)
            loaded = LoadedTree(tree_id, stored.tree, stored.schema)
            cached = _Candidate(loaded, stored.job.run)
            with self._lock:
                self._candidates[tree_id] = cached
        return cached.loaded

    def model(self, name: str, version: int | None = None) -> LoadedTree:
        return self._version(name, version).loaded

    def versions(self, name: str, version: int | None = None) -> list[int]:
        """All of the model's, without a query if that one is loaded."""
        return self._version(name, version).all_numbers

    def loaded(
        self, tree_id: str | None = None, name: str = "", version: int | None = None
    ) -> LoadedTree | None:
        """The tree that a route's arguments name, if having it takes no query."""
        with self._lock:
            cached = self._candidates.get(tree_id) if tree_id else self._cached(name, version)
        return None if cached is None else cached.loaded

    def refresh(self) -> None:
        """Replace or drop what has changed. Call it after a change, to see that at once."""
        with self._refreshing, suppress(StoreUnavailable):
            with self._lock:
                models, candidates = self._models.snapshot(), self._candidates.snapshot()
            if models:
                self._refresh_models(models)
            if candidates:
                runs = self._store.trees.current_runs(candidates)
                with self._lock:
                    for tree_id, cached in candidates.items():
                        if cached.run != runs.get(tree_id):
                            self._candidates.pop(tree_id, None)

    def _version(self, name: str, version: int | None) -> _Version:
        with self._lock:
            cached = self._cached(name, version)
        return cached or self._load_model((name, version))

    def _cached(self, name: str, version: int | None) -> _Version | None:
        served = self._models.get((name, None))
        if served is not None and version in (None, served.number):
            return served
        return self._models.get((name, version))

    def _refresh_models(self, models: dict[ModelKey, _Version]) -> None:
        names = {name for name, _ in models}
        live, logs = self._store.models.live_versions(names), self._logs(names)
        numbers = _numbers(live)
        for key, cached in models.items():
            cached.all_numbers = numbers[key[0]]
            if live.get(key) != cached.number or logs.get(key[0]) != cached.loaded.log:
                try:
                    self._load_model(key)
                except NotFound:
                    with self._lock:
                        self._models.pop(key, None)

    def _load_model(self, key: ModelKey) -> _Version:
        stored = self._store.models.get(*key)
        model = {"name": stored.name, "version": stored.version}
        its_log = self._logs({stored.name}).get(stored.name)
        loaded = LoadedTree(stored.tree_id, *open_version(stored), model, its_log)
        numbers = _numbers(self._store.models.live_versions({stored.name}))[stored.name]
        with self._lock:
            cached = self._models[key] = _Version(loaded, stored.version, numbers)
        return cached

    def _logs(self, names: set[str]) -> dict[str, Log]:
        logs = self._store.decision_logs.of_models(names)
        return {name: found for name, found in logs.items() if found.is_on}

    def _keep_current(self) -> None:
        while True:
            time.sleep(REFRESH_S)
            try:
                self.refresh()
            except Exception:
                log.exception("refreshing the cached trees failed")


def _size(cached: _Version | _Candidate) -> int:
    return cached.loaded.n_bytes


def _numbers(live: Iterable[ModelKey]) -> dict[str, list[int]]:
    numbers = defaultdict(list)
    for name, version in sorted((name, version) for name, version in live if version):
        numbers[name].append(version)
    return numbers
