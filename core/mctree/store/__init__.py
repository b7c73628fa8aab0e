"""Everything that is kept: datasets, jobs, candidate trees and model versions."""

from mctree.store.attempts import Attempts
from mctree.store.candidates import Candidates
from mctree.store.database import Database
from mctree.store.datasets import Datasets
from mctree.store.jobs import Jobs
from mctree.store.models import Models
from mctree.store.workers import Workers

__all__ = ["Database", "Store"]


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.datasets = Datasets(database)
        self.jobs = Jobs(database)
        self.attempts = Attempts(database)
        self.candidates = Candidates(database)
        self.models = Models(database)
        self.workers = Workers(database)
