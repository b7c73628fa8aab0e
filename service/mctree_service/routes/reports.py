"""The report on a tree or a model's version: one HTML document."""

from collections.abc import Mapping
from typing import Any, cast

from flask import Response

from mctree.model.alternatives import Alternatives
from mctree.report import Provenance, report
from mctree.store.records import ModelContent
from mctree_service.descriptions import content_of, describe, describe_version
from mctree_service.http.operations import Routes
from mctree_service.http.replies import timestamp
from mctree_service.routes import cross_validation
from mctree_service.routes.evaluation import RowsRequest, evaluation
from mctree_service.routes.trees import document_reply
from mctree_service.unlearned_rows import Subject
from mctree_service.wiring import parts

routes = Routes("reports")

_HTML = "text/html"


@routes.add("GET", "/trees/<tree_id>/report", query=RowsRequest, reply_types=[_HTML], lane="heavy")
def report_tree(tree_id: str, query: RowsRequest) -> Response:
    """Write a tree's report, for a validator or a journal."""
    stored = parts().store.trees.get(tree_id)
    subject, content = Subject.of_tree(stored), content_of(stored)
    provenance = _provenance(subject, content, stored.job.name, None)
    return _report(subject, describe(stored), provenance, query, tree_id)


@routes.add(
    "GET",
    "/models/<name>/versions/<int:version>/report",
    query=RowsRequest,
    reply_types=[_HTML],
    lane="heavy",
)
def report_model(name: str, version: int, query: RowsRequest) -> Response:
    """Write a version's report, also after its job is gone."""
    found = parts().store.models.get(name, version)
    subject, description = (
        Subject.of_version(found),
        {"id": found.tree_id, **describe_version(found)},
    )
    provenance = _provenance(subject, found.content, f"{name}, version {version}", found.note)
    return _report(subject, description, provenance, query, f"{name}-{version}")


def _provenance(
    subject: Subject, content: ModelContent, name: str | None, note: str | None
) -> Provenance:
    history = subject.job.history() if subject.job else content.get("history", {})
    return Provenance(
        options=content["options"],
        software_version=content["software_version"],
        name=name,
        note=None if note == content["description"].get("note") else note,  # else said twice
        job_id=content["description"]["job_id"],
        trained_at=timestamp(history.get("trained_at")),
        stop_reason=history.get("stop_reason"),
        dataset_name=history.get("dataset_name"),
        dataset_sha256=content["dataset_sha256"],
        dataset_overrides=history.get("dataset_overrides", {}),
        warnings=history.get("warnings", []),
        test_from=history.get("test_from"),
        alternatives=cast(Alternatives | None, content.get("alternatives")),
    )


def _report(
    subject: Subject,
    description: Mapping[str, Any],
    provenance: Provenance,
    query: RowsRequest,
    stem: str,
) -> Response:
    store = parts().store
    folds = store.cross_validations.last_succeeded(description["job_id"])
    dataset = None if query.dataset_id is None else store.datasets.get(query.dataset_id)
    document = report(
        subject.tree,
        subject.schema,
        description,
        provenance,
        cross_validation=None if folds is None else cross_validation.shown(folds),
        evaluation=evaluation(subject, query) if dataset or query.by is not None else None,
        by=query.by,
        evaluated_on=None if dataset is None else dataset.name or dataset.id,
    )
    return document_reply(document, _HTML, f"{stem}-report.html")
