"""A user's own tree: counting it on a job's rows, keeping it and deleting it."""

from dataclasses import replace
from typing import Annotated, Any, Self

from flask import Response
from pydantic import Field, model_validator

from mctree.editing import own_tree, with_event
from mctree.model.explain.structure import describe_column, tree_json
from mctree.model.rows import Label
from mctree.options import tests_only
from mctree.store.records import Edit, StoredTree
from mctree.store.user_trees import draft
from mctree.validation import StrictModel, refusal
from mctree_service import shapes
from mctree_service.descriptions import describe
from mctree_service.http.access import caller, require_own
from mctree_service.http.bodies import json_object
from mctree_service.http.operations import API, Routes
from mctree_service.http.replies import no_content, reply
from mctree_service.job_rows import job_problem
from mctree_service.wiring import parts

routes = Routes("editing")
Risk = Annotated[float, Field(ge=0, le=1)]


class TreeRequest(StrictModel):
    tree: dict[str, Any] | None = Field(
        None,
        description="A tree's JSON. A leaf {} takes its label from its rows. One that is given a "
        "label keeps it, and shows it as fixed_label.",
    )
    parent_id: str | None = Field(None, description="Without a tree, it supplies the tests.")
    threshold: Risk | Annotated[list[Risk], Field(max_length=20)] | None = Field(
        None,
        description="Leaves of at least this risk get the positive class. For a time, the risks "
        "that pool leaves into groups.",
    )
    horizon: float | None = Field(None, gt=0, description="For a time, when risks are stated.")
    positive_class: Label | None = Field(
        None, description="The tree's event. A threshold needs it, unless the job names one."
    )
    note: str | None = Field(None, max_length=2000)

    @model_validator(mode="after")
    def _needs_tests(self) -> Self:
        if self.tree is None and self.parent_id is None:
            raise refusal("tree", "Give a tree, a parent_id to take the tests from, or both.")
        return self


@routes.add(
    "POST",
    "/jobs/<job_id>/trees",
    json=TreeRequest,
    status=201,
    access="train",
    reply=shapes.TreeJson,
    lane="heavy",
)
def add_tree(job_id: str) -> Response:
    """Count a tree of your own on a job's rows, and keep it."""
    counted, edit = _counted(job_id)
    stored = parts().store.user_trees.add(
        counted.job, counted.schema, counted.tree, edit, caller().name
    )
    return reply(describe(stored), 201, {"Location": f"{API}/trees/{stored.summary['id']}"})


@routes.add(
    "POST",
    "/jobs/<job_id>/trees/count",
    json=TreeRequest,
    access="read",
    reply=shapes.DraftJson,
    lane="heavy",
)
def count_tree(job_id: str) -> Response:
    """Count a tree of your own on a job's rows, and keep nothing."""
    return reply({**describe(_counted(job_id)[0]), "id": None})


@routes.add("DELETE", "/trees/<tree_id>", access="train", status=204)
def delete_tree(tree_id: str) -> Response:
    """Erase a tree of your own. Published models keep their own copies."""
    trees = parts().store.trees
    if (stored := trees.get(tree_id)).summary["origin"] == "user":  # `delete` refuses any other
        require_own(stored.created_by, f"Tree {tree_id}")
    trees.delete(tree_id, caller().name)
    parts().trees.refresh()
    return no_content()


@routes.add("GET", "/jobs/<job_id>/features", reply=shapes.Features)
def list_features(job_id: str) -> Response:
    """List the columns that a tree of this job may test."""
    store = parts().store
    schema = store.candidates.schema(store.jobs.get(job_id))
    return reply(shapes.Features(items=[describe_column(feature) for feature in schema.features]))


def _counted(job_id: str) -> tuple[StoredTree, Edit]:
    store = parts().store
    job, asked = store.jobs.get(job_id), TreeRequest.parse(json_object(), strict=True)
    schema, given, event = store.candidates.schema(job), asked.tree, asked.positive_class
    horizon = asked.horizon
    if asked.parent_id is not None:
        parent = store.trees.named_by("parent_id", asked.parent_id)
        if given is None:  # by way of its JSON, since another job numbers its columns otherwise
            given = dict(tree_json(parent.tree, parent.schema))
            if not schema.outcome.editor(schema).labels:
                given = tests_only(given)
        if parent.job.id == job.id:
            chosen = parent.schema.outcome.editor(parent.schema)
            event = chosen.named_event if event is None else event
            horizon = horizon or chosen.choices.get("horizon")
    problem = job_problem(job)
    if event is not None:
        schema = with_event(schema, event)
        problem = replace(problem, schema=with_event(problem.schema, event))
    schema, counted_as = (
        s.outcome.editor(s).with_choices(horizon, asked.threshold) for s in (schema, problem.schema)
    )
    problem = replace(problem, schema=counted_as)
    tree = own_tree(given or {}, problem, job.options, threshold=asked.threshold)
    edit = Edit(parent_id=asked.parent_id, threshold=asked.threshold, note=asked.note)
    return draft(job, schema, tree, edit), edit
