"""Evaluating a tree or a model's version on test rows or on new ones."""

from collections.abc import Iterator
from typing import NamedTuple, Self

from flask import Response
from pydantic import Field

from mctree.errors import Notice
from mctree.evidence.breakdown import Breakdown
from mctree.evidence.comparison import Rival
from mctree.evidence.evaluation import Evaluation, evaluate
from mctree.messages import refused
from mctree.model.schema import Schema
from mctree.model.tree import Tree
from mctree.store.models import open_version
from mctree.store.records import Job, StoredTree, WholeVersion
from mctree.tables import Binder
from mctree.tables.binding.labelled import Selection
from mctree.validation import StrictModel
from mctree_service.descriptions import job_of
from mctree_service.http.bodies import json_object
from mctree_service.http.operations import Routes
from mctree_service.http.replies import reply
from mctree_service.job_rows import Source, held_out, n_trained_on
from mctree_service.uploads import stored_table
from mctree_service.wiring import parts

routes = Routes("evaluation")


class RowsRequest(StrictModel):
    dataset_id: str | None = Field(None, description="Default: the job's test rows.")
    by: str | None = Field(None, description="A column to break the figures down by.")


class EvaluateRequest(RowsRequest):
    against: str | None = Field(None, description="Another tree, to compare on the same rows.")


class Subject(NamedTuple):
    tree: Tree
    schema: Schema
    job: Job | None  # a version outlives its job

    @classmethod
    def of_tree(cls, stored: StoredTree) -> Self:
        return cls(stored.tree, stored.schema, stored.job)

    @classmethod
    def of_version(cls, version: WholeVersion) -> Self:
        return cls(*open_version(version), job_of(version))


@routes.add("POST", "/trees/<tree_id>/evaluate", json=EvaluateRequest, reply=Evaluation)
def evaluate_tree(tree_id: str) -> Response:
    """Score a tree on its job's test rows or on a dataset, with or without outcomes."""
    return _answer(Subject.of_tree(parts().store.trees.get(tree_id)))


@routes.add(
    "POST", "/models/<name>/versions/<int:version>/evaluate", json=EvaluateRequest, reply=Evaluation
)
@routes.add("POST", "/models/<name>/evaluate", json=EvaluateRequest, reply=Evaluation)
def evaluate_model(name: str, version: int | None = None) -> Response:
    """Score a model on its job's test rows or on a dataset, with or without outcomes."""
    return _answer(Subject.of_version(parts().store.models.get(name, version)))


def evaluation(subject: Subject, asked: RowsRequest, against: str | None = None) -> Evaluation:
    source = _source(subject, asked.dataset_id)
    selected = _select(subject, source, asked.by)
    rival, warnings = None, list(selected.warnings)
    if against is not None:
        other = _rival(against, subject.schema)
        rival = Rival(other.tree, other.schema, _select(Subject.of_tree(other), source).rows)
        warnings += _unfair_comparison(other.job, source)
    by = None if selected.by is None else Breakdown(*selected.by)
    found = evaluate(subject.tree, subject.schema, selected.rows, by=by, against=rival)
    return {**found, "warnings": warnings + found["warnings"]}


def _answer(subject: Subject) -> Response:
    asked = EvaluateRequest.parse(json_object(optional=True), strict=True)
    return reply(evaluation(subject, asked, asked.against))


def _source(subject: Subject, dataset_id: str | None) -> Source:
    if dataset_id is not None:
        return Source(dataset_id, stored_table(dataset_id))
    if subject.job is None:
        finding = "This version's job is gone, and its test rows too. Name a dataset."
        raise refused("dataset_id", finding)
    return held_out(subject.job)


def _select(subject: Subject, source: Source, by: str | None = None) -> Selection:
    tested = subject.tree.tested_features
    needed = [subject.schema.features[index].name for index in tested]
    return Binder(subject.schema, tested).select(source.table, needed, rows=source.rows, by=by)


def _rival(tree_id: str, schema: Schema) -> StoredTree:
    other = parts().store.trees.named_by("against", tree_id)
    if other.schema.target != schema.target:
        finding = f"That tree predicts {other.schema.target!r}, not {schema.target!r}."
        raise refused("against", finding)
    return other


def _unfair_comparison(job: Job, source: Source) -> Iterator[Notice]:
    if n_seen := n_trained_on(job, source):
        message = (
            f"The other tree was trained on {n_seen:,} of these rows, which flatters it. Compare "
            "jobs with the same seed and test_fraction, or name a dataset that is new to both."
        )
        yield {"code": "rival_trained_on_rows", "message": message}
