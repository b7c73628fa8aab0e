"""A tree in full, from its job or from a model's version, and the copy that a version keeps."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, cast

from mctree.editing import broken_constraints
from mctree.errors import NotFound
from mctree.messages import notice
from mctree.model.baseline import baseline_warnings
from mctree.model.quality.description import Description, describe_tree
from mctree.model.storage.schemas import schema_to_stored
from mctree.model.storage.stored import tree_to_stored
from mctree.store.models import open_version
from mctree.store.records import (
    Candidate,
    Job,
    Json,
    ModelContent,
    StoredTree,
    TreeFacts,
    WholeVersion,
)
from mctree_service import shapes
from mctree_service.alternatives import alternatives_of
from mctree_service.wiring import parts

# They may rest on the test rows, which a version does not keep.
_AS_PUBLISHED = ("metrics", "risk_table", "tariff", "curves", "calibration", "warnings")
# A version has its own author, and is drawn anew whenever it is shown.
_NOT_KEPT = ("created_by", "panels", "looks", "branches")
_UNGROUPED = notice(
    "ungrouped_intervals",
    "This version's job is gone, so only the intervals that were published with it "
    "resample groups. The others take its rows as independent, and may be too narrow.",
)


def describe(stored: StoredTree) -> shapes.TreeJson:
    job, tree, schema = stored.job, stored.tree, stored.schema
    description = _description(stored)
    if stored.summary["origin"] == "user":
        description["warnings"] += broken_constraints(tree, schema, job.options)
    elif stored.summary["origin"] == "baseline":
        description["warnings"] += baseline_warnings(schema, job.options.start_tree is not None)
    return {
        "id": stored.summary["id"],
        "created_by": stored.created_by,
        **facts(stored.summary),
        "target": schema.target,
        **description,
    }


def describe_version(version: WholeVersion) -> shapes.TreeDetail:
    """Described anew, so that an old version has all that a new one has."""
    (tree, schema), published = open_version(version), version.content["description"]
    described: Any = {**facts(version.summary), "target": schema.target}
    described |= describe_tree(tree, schema)
    kept = {name: published[name] for name in _AS_PUBLISHED if name in published}
    if "outcome" in published:
        described |= kept
    else:  # an earlier release published it, with fewer figures
        is_grouped, has_job = schema.group_column is not None, job_of(version) is not None
        if is_grouped and has_job:  # its test rows are coded for its own copy of the tree
            of_job = _description(parts().store.trees.get(version.tree_id))
            described |= {**of_job, "columns": described["columns"]}
        described = _overlaid(described, kept)
        if is_grouped and not has_job:
            described["warnings"] = [*described["warnings"], _UNGROUPED]
    described["panels"] = schema.outcome.scorer(tree, schema).panels(described)
    return cast(shapes.TreeDetail, described)


def facts(summary: Candidate) -> TreeFacts:
    return cast(TreeFacts, {k: v for k, v in summary.items() if k in TreeFacts.__annotations__})


def job_of(version: WholeVersion) -> Job | None:
    with suppress(NotFound):
        return parts().store.jobs.get(version.summary["job_id"])
    return None


def content_of(stored: StoredTree) -> ModelContent:
    job = stored.job
    return {
        "tree": tree_to_stored(stored.tree),
        "schema": schema_to_stored(stored.schema),
        "description": {k: v for k, v in describe(stored).items() if k not in _NOT_KEPT},
        "options": job.options.model_dump(mode="json"),
        "dataset_sha256": parts().store.datasets.get(job.dataset_id).sha256,
        "software_version": job.software_version,
        "history": job.history(),
        "alternatives": cast(Json | None, alternatives_of(stored)),
    }


def _description(stored: StoredTree) -> Description:
    test_rows = parts().store.candidates.test_rows(stored.job)
    return describe_tree(stored.tree, stored.schema, test_rows)


def _overlaid(new: Any, old: Any) -> Any:
    if (
        isinstance(old, list)
        and new
        and old
        and isinstance(old[0], Mapping)
        and "leaf_id" in old[0]
    ):
        by_leaf = {row["leaf_id"]: row for row in new}
        return [_overlaid(by_leaf[row["leaf_id"]], row) for row in old]
    if not isinstance(new, Mapping) or not isinstance(old, Mapping):
        return old
    # Earlier releases published a rate of no rows as 0, and drew curves through it.
    if new.get("roc") == []:
        return new
    kept = {name: value for name, value in old.items() if new.get(name, value) is not None}
    return {**new, **{name: _overlaid(new.get(name), value) for name, value in kept.items()}}
