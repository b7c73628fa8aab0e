"""Where a tree came from, as far as the caller knows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from mctree.errors import Notice
from mctree.model.alternatives import Alternatives


@dataclass(frozen=True)
class Provenance:
    options: Mapping[str, Any]  # the job's, resolved
    software_version: str  # that trained the tree
    name: str | None = None  # the report's heading, such as "loans, version 3"
    note: str | None = None  # the publisher's
    job_id: str | None = None
    trained_at: str | None = None
    stop_reason: str | None = None
    dataset_name: str | None = None
    dataset_sha256: str | None = None
    dataset_overrides: Mapping[str, Any] = field(default_factory=dict)
    warnings: Sequence[Notice] = ()  # the dataset's and the job's
    test_from: str | float | None = None  # the first value of `order_column` in the test rows
    alternatives: Alternatives | None = None
