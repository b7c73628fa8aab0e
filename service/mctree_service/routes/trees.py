"""Listing a job's candidate trees, and showing, exporting and evaluating one."""

from flask import Response
from pydantic import Field

from mctree.evidence.evaluation import evaluate
from mctree.model.evaluate import description
from mctree.model.export import FORMATS, export
from mctree.model.schema import Schema
from mctree.model.tree import Tree
from mctree.store.candidates import StoredTree
from mctree.store.filters import Filters
from mctree.store.records import Job, Json
from mctree.tables import Binder
from mctree.validation import StrictModel
from mctree_service import shapes
from mctree_service.http.bodies import json_object
from mctree_service.http.operations import Routes
from mctree_service.http.replies import Paging, reply
from mctree_service.tree_filters import TreeFilters
from mctree_service.uploads import stored_table
from mctree_service.wiring import parts

routes = Routes("trees")


class TreeQuery(Paging, TreeFilters):
    pass


class ExportQuery(StrictModel):
    format: str = Field("text", json_schema_extra={"enum": list(FORMATS)})


class EvaluateRequest(StrictModel):
    dataset_id: str


@routes.add("GET", "/jobs/<job_id>/trees", query=TreeQuery, reply=shapes.CandidatePage)
def list_trees(job_id: str, query: TreeQuery) -> Response:
    """List a job's candidates, best first."""
    job = parts().store.jobs.get(job_id)
    listing = parts().store.candidates.page(job, _filters(job, query), query.limit, query.cursor)
    return reply({**listing._asdict(), "basis": _basis(job)})


@routes.add("GET", "/jobs/<job_id>/frontier", query=TreeFilters, reply=shapes.Frontier)
def get_frontier(job_id: str, query: TreeFilters) -> Response:
    """List the best candidate of each leaf count."""
    job = parts().store.jobs.get(job_id)
    items = parts().store.candidates.frontier(job, _filters(job, query))
    return reply({"items": items, "basis": _basis(job)})


@routes.add("GET", "/trees/<tree_id>", reply=shapes.Tree)
def get_tree(tree_id: str) -> Response:
    """Show a tree with its rules and full metrics."""
    return reply(describe(parts().store.candidates.get(tree_id)))


@routes.add("GET", "/trees/<tree_id>/export", query=ExportQuery, reply_types=["*/*"])
def export_tree(tree_id: str, query: ExportQuery) -> Response:
    """Export a tree as text, data, code or a drawing."""
    stored = parts().store.candidates.get(tree_id)
    return export_reply(stored.tree, stored.schema, query.format, tree_id)


@routes.add("POST", "/trees/<tree_id>/evaluate", json=EvaluateRequest, reply=shapes.Evaluation)
def evaluate_tree(tree_id: str) -> Response:
    """Score a tree on new labelled data."""
    stored = parts().store.candidates.get(tree_id)
    table = stored_table(EvaluateRequest.parse(json_object(), strict=True).dataset_id)
    rows, warnings = Binder(stored.schema).labelled(table, needed=stored.summary["features"])
    evaluation = evaluate(stored.tree, stored.schema, rows)
    return reply({**evaluation, "warnings": [*warnings, *evaluation["warnings"]]})


def describe(stored: StoredTree) -> Json:
    test_rows = parts().store.candidates.grouped_test_rows(stored.job)
    detail = description.describe_tree(stored.tree, stored.schema, test_rows)
    return {**stored.summary, "target": stored.schema.target, **detail}


def export_reply(tree: Tree, schema: Schema, format: str, stem: str) -> Response:
    """`stem` names the file, so it must be an id or a model's name, never free text."""
    exported = export(tree, schema, format)
    headers = {
        "Content-Disposition": f'inline; filename="{stem}{exported.suffix}"',
        "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox",
    }
    return Response(exported.content, headers=headers, mimetype=exported.media_type)


def _filters(job: Job, query: TreeFilters) -> Filters:
    if not job.n_candidates:
        return Filters()
    return query.for_store(job, parts().store.candidates.schema(job))


def _basis(job: Job) -> str:
    return "validation" if job.split and job.split["n_validation"] else "train"
