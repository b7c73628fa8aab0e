"""Listing a job's trees, and showing and exporting one."""

from typing import Literal

from flask import Response
from pydantic import Field

from mctree.model.export import DIALECTS, FORMATS, OUTPUTS, export
from mctree.model.schema import Schema
from mctree.model.tree import Tree
from mctree.store.filters import Filters
from mctree.store.records import Job, Listing
from mctree.validation import StrictModel
from mctree_service import shapes
from mctree_service.alternatives import COVERED, alternatives, coverage
from mctree_service.descriptions import describe
from mctree_service.http.operations import Routes
from mctree_service.http.replies import Paging, reply
from mctree_service.shapes.trees import AlternativeList
from mctree_service.tree_filters import TreeFilters
from mctree_service.wiring import parts

routes = Routes("trees")


class TreeQuery(Paging, TreeFilters):
    origin: Literal["search", "user"] = Field("search", description="Users' come newest first.")


class ExportQuery(StrictModel):
    format: str = Field("text", json_schema_extra={"enum": list(FORMATS)})
    output: str | None = Field(None, json_schema_extra={"enum": list(OUTPUTS)})
    dialect: str | None = Field(None, json_schema_extra={"enum": list(DIALECTS)})
    class_: str | None = Field(None, alias="class", description="Whose probability is the output.")


@routes.add("GET", "/jobs/<job_id>/trees", query=TreeQuery, reply=shapes.CandidatePage)
def list_trees(job_id: str, query: TreeQuery) -> Response:
    """List a job's candidates, best first, or its users' trees."""
    store = parts().store
    job, covered = store.jobs.get(job_id), COVERED
    if query.origin == "search":
        filters = _filters(job, query)
        listing = store.candidates.page(job, filters, query.limit, query.cursor)
        covered = coverage(job, filters)
    elif job.has_tree:
        schema = store.candidates.schema(job)
        filters = query.for_user_trees(schema)
        listing = store.user_trees.page(job, schema, filters, query.limit, query.cursor)
    else:
        listing = Listing([], None, 0)
    return reply({**listing._asdict(), "basis": _basis(job), **covered})


@routes.add("GET", "/jobs/<job_id>/frontier", query=TreeFilters, reply=shapes.Frontier)
def get_frontier(job_id: str, query: TreeFilters) -> Response:
    """List the best candidate of each leaf count."""
    job = parts().store.jobs.get(job_id)
    filters = _filters(job, query)
    items = parts().store.candidates.frontier(job, filters)
    return reply(shapes.Frontier(items=items, basis=_basis(job), **coverage(job, filters)))


@routes.add("GET", "/jobs/<job_id>/alternatives", reply=AlternativeList)
def list_alternatives(job_id: str) -> Response:
    """Show what it costs to do without each of the recommended tree's columns.

    The list is empty until the job ends, and if the job's `alternatives` is off.
    """
    return reply(alternatives(parts().store.jobs.get(job_id)))


@routes.add("GET", "/trees/<tree_id>", reply=shapes.TreeJson)
def get_tree(tree_id: str) -> Response:
    """Show a tree with its rules and full metrics."""
    return reply(describe(parts().store.trees.get(tree_id)))


@routes.add(
    "GET",
    "/trees/<tree_id>/export",
    lane="heavy",
    query=ExportQuery,
    reply_types=["text/plain", "*/*"],
)
def export_tree(tree_id: str, query: ExportQuery) -> Response:
    """Export a tree as text, data, code or a drawing."""
    stored = parts().store.trees.get(tree_id)
    return export_reply(stored.tree, stored.schema, query, tree_id)


def export_reply(tree: Tree, schema: Schema, query: ExportQuery, stem: str) -> Response:
    exported = export(tree, schema, **query.model_dump())
    return document_reply(exported.content, exported.media_type, stem + exported.suffix)


def document_reply(content: str | bytes, media_type: str, file_name: str) -> Response:
    """`file_name` must be made of an id or a model's name, never of free text."""
    headers = {
        "Content-Disposition": f'inline; filename="{file_name}"',
        "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox",
    }
    return Response(content, headers=headers, mimetype=media_type)


def _filters(job: Job, query: TreeFilters) -> Filters:
    if not job.n_candidates:
        return Filters()
    return query.for_candidates(job, parts().store.candidates.schema(job))


def _basis(job: Job) -> shapes.Basis:
    return "validation" if job.split and job.split["n_validation"] else "train"
