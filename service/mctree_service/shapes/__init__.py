"""The shapes of replies, for the OpenAPI document. Tests hold real replies to them."""

from mctree_service.shapes.common import Problem
from mctree_service.shapes.datasets import Dataset, DatasetPage
from mctree_service.shapes.evidence import Evaluation
from mctree_service.shapes.health import About, Health
from mctree_service.shapes.jobs import Job, JobPage
from mctree_service.shapes.models import Model, Version, VersionDetail, VersionPage
from mctree_service.shapes.predictions import Predictions
from mctree_service.shapes.trees import CandidatePage, Frontier, Tree

__all__ = [
    "About",
    "CandidatePage",
    "Dataset",
    "DatasetPage",
    "Evaluation",
    "Frontier",
    "Health",
    "Job",
    "JobPage",
    "Model",
    "Predictions",
    "Problem",
    "Tree",
    "Version",
    "VersionDetail",
    "VersionPage",
]
