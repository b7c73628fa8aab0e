"""Evaluating a tree or a model's version on test rows or on new ones."""

from flask import Response
from pydantic import Field

from mctree.errors import NotFound
from mctree.evidence.comparison import check_comparable
from mctree.evidence.evaluation import Evaluation
from mctree.messages import refused
from mctree.model.schema import Schema
from mctree.store.ids import parse_tree_id
from mctree.tables.evaluating import common_cases, evaluate_table
from mctree.tables.training.labelled import all_cases
from mctree.validation import StrictModel
from mctree_service.http.bodies import json_object
from mctree_service.http.operations import Routes
from mctree_service.http.replies import reply
from mctree_service.job_rows import JobSource, held_out
from mctree_service.unlearned_rows import Subject, unlearned_rows
from mctree_service.uploads import stored_table
from mctree_service.wiring import parts

routes = Routes("evaluation")


class RowsRequest(StrictModel):
    dataset_id: str | None = Field(None, description="Default: the job's test rows.")
    by: str | None = Field(
        None,
        description="A column to break the figures down by. A date gives months or years.",
    )
    include_training_rows: bool = Field(
        False, description="Also score rows that a tree learned from, which flatter it."
    )


class EvaluateRequest(RowsRequest):
    against: str | None = Field(
        None,
        description="Another tree, to compare on the same rows: its id, or the name of a "
        "model for the version that it serves.",
    )


@routes.add(
    "POST",
    "/trees/<tree_id>/evaluate",
    json=EvaluateRequest,
    reply=Evaluation,
    lane="heavy",
    access="read",
)
def evaluate_tree(tree_id: str) -> Response:
    """Score a tree on its job's test rows or on a dataset, with or without outcomes."""
    return _answer(Subject.of_tree(parts().store.trees.get(tree_id)))


@routes.add(
    "POST",
    "/models/<name>/versions/<int:version>/evaluate",
    json=EvaluateRequest,
    reply=Evaluation,
    lane="heavy",
    access="read",
)
@routes.add(
    "POST",
    "/models/<name>/evaluate",
    json=EvaluateRequest,
    reply=Evaluation,
    lane="heavy",
    access="read",
)
def evaluate_model(name: str, version: int | None = None) -> Response:
    """Score a model on its job's test rows or on a dataset, with or without outcomes."""
    return _answer(Subject.of_version(parts().store.models.get(name, version)))


def evaluation(subject: Subject, asked: RowsRequest, against: str | None = None) -> Evaluation:
    source = _source(subject, asked.dataset_id)
    other = None if against is None else _rival(against, subject.schema)
    # A job's test rows are new to its own trees.
    learners = [subject] if asked.dataset_id is not None else []
    if other is not None and (learners or not _share_a_job(subject, other)):
        learners.append(other)
    cases = all_cases(subject.schema, source.table) if source.rows is None else source.rows
    new = cases
    for learner in learners:
        new = common_cases(new, unlearned_rows(learner, source, cases))
    return evaluate_table(
        (subject.tree, subject.schema),
        source.table,
        cases,
        new,
        include_training_rows=asked.include_training_rows,
        by=asked.by,
        rival=None if other is None else (other.tree, other.schema),
    )


def _answer(subject: Subject) -> Response:
    asked = EvaluateRequest.parse(json_object(optional=True), strict=True)
    return reply(evaluation(subject, asked, asked.against))


def _source(subject: Subject, dataset_id: str | None) -> JobSource:
    if dataset_id is not None:
        return JobSource(dataset_id, stored_table(dataset_id))
    if subject.job is None:
        finding = "This version's job is gone, and its test rows too. Name a dataset."
        raise refused("dataset_id", finding)
    return held_out(subject.job)


def _rival(named: str, schema: Schema) -> Subject:
    store = parts().store
    try:
        if parse_tree_id(named):
            other = Subject.of_tree(store.trees.get(named))
        else:
            other = Subject.of_version(store.models.get(named))
    except NotFound as error:
        raise refused("against", f"{error.detail} Name a tree's id or a served model.") from None
    if other.schema.target != schema.target:
        finding = f"That tree predicts {other.schema.target!r}, not {schema.target!r}."
        raise refused("against", finding)
    check_comparable(schema, other.schema)
    return other


def _share_a_job(one: Subject, other: Subject) -> bool:
    return one.job is not None and other.job is not None and one.job.id == other.job.id
