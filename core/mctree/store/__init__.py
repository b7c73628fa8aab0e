"""Everything that is kept: datasets, jobs, their trees and evidence, and model versions."""

from mctree.store.attempts import Attempts
from mctree.store.candidates import Candidates
from mctree.store.cross_validations import CrossValidations
from mctree.store.database import Database
from mctree.store.datasets import Datasets
from mctree.store.decision_logs import DecisionLogs
from mctree.store.decisions import Decisions
from mctree.store.events import Events
from mctree.store.jobs import Jobs
from mctree.store.keys import Keys
from mctree.store.models import Models
from mctree.store.traffic import TrafficCounts
from mctree.store.trees import Trees
from mctree.store.user_trees import UserTrees
from mctree.store.workers import Workers

__all__ = ["Database", "Store"]


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.datasets = Datasets(database)
        self.jobs = Jobs(database)
        self.attempts = Attempts(database)
        self.candidates = Candidates(database)
        self.user_trees = UserTrees(database)
        self.trees = Trees(database, self.candidates, self.user_trees)
        self.cross_validations = CrossValidations(database)
        self.traffic = TrafficCounts(database)
        self.models = Models(database)
        self.decision_logs = DecisionLogs(database)
        self.decisions = Decisions(database)
        self.keys = Keys(database)
        self.events = Events(database)
        self.workers = Workers(database)
