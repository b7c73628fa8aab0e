"""The parts of one API process, joined in one place."""

from flask import current_app

from mctree.broker import make_celery
from mctree.settings import Settings
from mctree.store import Database, Store
from mctree_service.decision_writer import DecisionWriter
from mctree_service.http.gates import Gate
from mctree_service.http.spooling import BodyLimits
from mctree_service.key_ring import KeyRing
from mctree_service.readiness import Readiness
from mctree_service.traffic import TrafficCounter
from mctree_service.tree_cache import TreeCache
from mctree_service.waker import Waker


class Wiring:
    def __init__(self, settings: Settings, *, public: bool) -> None:
        self.settings = settings
        self.body_limits = BodyLimits(settings)
        self.store = Store(Database.of(settings))
        self.keys = KeyRing(settings, self.store.keys)
        self.gate = Gate(settings, self.keys, public=public)
        celery = make_celery(settings.broker())
        self.waker = Waker(celery)
        self.trees = TreeCache(self.store)
        self.traffic = TrafficCounter(self.store)
        self.decision_writer = DecisionWriter(self.store.decisions)
        self.readiness = Readiness(self.store, celery)

    def close(self) -> None:
        self.keys.close()
        self.traffic.close()
        self.store.database.close()


def parts() -> Wiring:
    found: Wiring = current_app.extensions["mctree"]
    return found
