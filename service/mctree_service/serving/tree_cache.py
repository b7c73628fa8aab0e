"""Trees that are ready to predict, so that a prediction needs no database.

A thread keeps them current. While the database is down, they are served as they are.
"""

import threading
import time
from contextlib import suppress
from typing import Any, NamedTuple

import structlog
from cachetools import LRUCache

from mctree.errors import NotFound, StoreUnavailable
from mctree.model.predictor import Predictor
from mctree.model.schema import Schema
from mctree.model.tree import Tree
from mctree.store import Store
from mctree.store.models import open_version
from mctree.tables import Binder
from mctree_service.http.replies import encode

_REFRESH_S = 0.25
_MODELS_CACHED = 256
_CANDIDATES_CACHED = 64

ModelKey = tuple[str, int | None]  # a version of None is the served one

log = structlog.get_logger()


class LoadedTree:
    def __init__(
        self, tree_id: str, tree: Tree, schema: Schema, model: dict[str, Any] | None = None
    ) -> None:
        self.tree_id = tree_id
        self.schema = schema
        self.model = model
        self.binder = Binder(schema, tree.tested_features)
        self.predictor = Predictor(tree, schema)
        empty = encode({"tree_id": tree_id, "model": model, "predictions": []})
        self.json_opening = empty.removesuffix(b"]}\n")


class _Candidate(NamedTuple):
    loaded: LoadedTree
    run: int


class _Version(NamedTuple):
    loaded: LoadedTree
    number: int


class TreeCache:
    def __init__(self, store: Store) -> None:
        self._store = store
        # Apart, so that browsing candidates never evicts a model.
        self._models: LRUCache[ModelKey, _Version] = LRUCache(_MODELS_CACHED)
        self._candidates: LRUCache[str, _Candidate] = LRUCache(_CANDIDATES_CACHED)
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
        with self._lock:
            cached = self._models.get((name, version))
        return (cached or self._load_model((name, version))).loaded

    def loaded(
        self, tree_id: str | None = None, name: str = "", version: int | None = None
    ) -> LoadedTree | None:
        """The tree that a route's arguments name, if having it takes no query."""
        with self._lock:
            cached = self._candidates.get(tree_id) if tree_id else self._models.get((name, version))
        return cached and cached.loaded

    def refresh(self) -> None:
        """Replace or drop what has changed. Call it after a change, to see that at once."""
        with self._refreshing, suppress(StoreUnavailable):
            with self._lock:
                models, candidates = dict(self._models), dict(self._candidates)
            if models:
                self._refresh_models(models)
            if candidates:
                runs = self._store.trees.current_runs(candidates)
                with self._lock:
                    for tree_id, cached in candidates.items():
                        if cached.run != runs.get(tree_id):
                            self._candidates.pop(tree_id, None)

    def _refresh_models(self, models: dict[ModelKey, _Version]) -> None:
        live = self._store.models.live_versions({name for name, _ in models})
        for key, cached in models.items():
            if live.get(key) != cached.number:
                try:
                    self._load_model(key)
                except NotFound:
                    with self._lock:
                        self._models.pop(key, None)

    def _load_model(self, key: ModelKey) -> _Version:
        stored = self._store.models.get(*key)
        model = {"name": stored.name, "version": stored.version}
        loaded = LoadedTree(stored.tree_id, *open_version(stored), model)
        with self._lock:
            cached = self._models[key] = _Version(loaded, stored.version)
        return cached

    def _keep_current(self) -> None:
        while True:
            time.sleep(_REFRESH_S)
            try:
                self.refresh()
            except Exception:
                log.exception("refreshing the cached trees failed")
