"""The shapes of replies, for mypy and the OpenAPI document. Tests hold real replies to them."""

from mctree_service.shapes.common import ProblemJson
from mctree_service.shapes.datasets import DatasetJson, DatasetPage
from mctree_service.shapes.evidence import CrossValidationJson, VersionTraffic
from mctree_service.shapes.health import About, Health
from mctree_service.shapes.jobs import JobJson, JobPage, ProgressJson
from mctree_service.shapes.models import (
    Model,
    Publication,
    Published,
    VersionDetail,
    VersionJson,
    VersionPage,
)
from mctree_service.shapes.predictions import Predictions
from mctree_service.shapes.trees import (
    Basis,
    CandidatePage,
    DraftJson,
    Features,
    Frontier,
    TreeDetail,
    TreeJson,
)

__all__ = [
    "About",
    "Basis",
    "CandidatePage",
    "CrossValidationJson",
    "DatasetJson",
    "DatasetPage",
    "DraftJson",
    "Features",
    "Frontier",
    "Health",
    "JobJson",
    "JobPage",
    "Model",
    "Predictions",
    "ProblemJson",
    "ProgressJson",
    "Publication",
    "Published",
    "TreeDetail",
    "TreeJson",
    "VersionDetail",
    "VersionJson",
    "VersionPage",
    "VersionTraffic",
]
