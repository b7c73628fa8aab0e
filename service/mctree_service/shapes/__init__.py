"""The shapes of replies, for mypy and the OpenAPI document. Tests hold real replies to them."""

from mctree_service.shapes.common import Problem
from mctree_service.shapes.datasets import Dataset, DatasetPage
from mctree_service.shapes.evidence import CrossValidation, VersionTraffic
from mctree_service.shapes.health import About, Health
from mctree_service.shapes.jobs import Job, JobPage, Progress
from mctree_service.shapes.models import (
    Model,
    Publication,
    Published,
    Version,
    VersionDetail,
    VersionPage,
)
from mctree_service.shapes.predictions import Predictions
from mctree_service.shapes.trees import (
    Basis,
    CandidatePage,
    Draft,
    Features,
    Frontier,
    Tree,
    TreeDetail,
)

__all__ = [
    "About",
    "Basis",
    "CandidatePage",
    "CrossValidation",
    "Dataset",
    "DatasetPage",
    "Draft",
    "Features",
    "Frontier",
    "Health",
    "Job",
    "JobPage",
    "Model",
    "Predictions",
    "Problem",
    "Progress",
    "Publication",
    "Published",
    "Tree",
    "TreeDetail",
    "Version",
    "VersionDetail",
    "VersionPage",
    "VersionTraffic",
]
