"""Publishing a tree under a name, rolling back, and reading old versions."""

from typing import Self

from flask import Response
from pydantic import Field, model_validator

from mctree.model.quality.metrics import OBJECTIVES
from mctree.store.models import PublishTerms, open_version
from mctree.store.records import Version
from mctree.validation import StrictModel, refusal
from mctree_service import shapes
from mctree_service.descriptions import content_of, describe_version, facts
from mctree_service.http.access import caller
from mctree_service.http.bodies import json_object
from mctree_service.http.conditions import IF_MATCH, etag, expected_versions
from mctree_service.http.operations import Routes
from mctree_service.http.replies import Paging, no_content, page_reply, reply, timestamp
from mctree_service.model_logs import log_state
from mctree_service.routes.trees import ExportQuery, export_reply
from mctree_service.wiring import parts

routes = Routes("models")


class PublishRequest(StrictModel):
    tree_id: str | None = None
    version: int | None = Field(None, ge=1, description="Roll back to this one, as a new version.")
    note: str | None = Field(
        None, max_length=2000, description="Default: that of the tree, or of the version."
    )
    allow_schema_change: bool = Field(
        False,
        description="Allow another target, outcome or event, other classes, or other column kinds.",
    )

    @model_validator(mode="after")
    def _needs_one_source(self) -> Self:
        if (self.tree_id is None) == (self.version is None):
            raise refusal("tree_id", "Give either a tree_id, or a version to roll back to.")
        return self


class PublishQuery(StrictModel):
    allow_schema_change: bool = False


class ModelQuery(StrictModel):
    include_stopped: bool = Field(False, description="Show a stopped model by its last version.")


class ModelsQuery(Paging, ModelQuery):
    pass


class DeleteQuery(StrictModel):
    purge: bool = Field(False, description="Erase the versions and decisions too.")


@routes.add(
    "PUT",
    "/models/<name>",
    query=PublishQuery,
    json=PublishRequest,
    headers=IF_MATCH,
    reply=shapes.Published,
    lane="publishing",
)
def publish_model(name: str, query: PublishQuery) -> Response:
    """Serve a tree under this name, as a new version."""
    asked, store = PublishRequest.parse(json_object(), strict=True), parts().store
    allowed = asked.allow_schema_change or query.allow_schema_change
    terms = PublishTerms(caller().name, asked.note, allowed, expected_versions())
    if asked.version is not None:
        number, warnings = store.models.roll_back(name, asked.version, terms)
    else:
        stored = store.trees.get(asked.tree_id or "")
        number, warnings = store.models.publish(
            name, stored.summary["id"], content_of(stored), terms
        )
    parts().trees.refresh()
    # Read last, since another request may have replaced it already.
    version = store.models.get(name, number)
    if not version.served:
        message = f"Version {number} was published, but another request has replaced or stopped it."
        warnings.append({"code": "no_longer_served", "message": message})
    return reply(shapes.Published(**_shown(version), warnings=warnings), headers=etag(number))


@routes.add("GET", "/models", query=ModelsQuery, reply=shapes.VersionPage)
def list_models(query: ModelsQuery) -> Response:
    """List the served version of each model, by name."""
    page = parts().store.models.page(query.limit, query.cursor, query.include_stopped)
    return page_reply(page, _shown)


@routes.add("GET", "/models/<name>", query=ModelQuery, reply=shapes.Model)
def get_model(name: str, query: ModelQuery) -> Response:
    """Show a model's served version and its history, oldest first.

    The ETag is that version's number, for If-Match.
    """
    models = parts().store.models
    versions = models.versions(name)
    # The last version is the served one, if any is.
    is_shown = versions and (versions[-1].served or query.include_stopped)
    shown = versions[-1] if is_shown else models.get(name)
    model = shapes.Model(**_shown(shown), **log_state(name), versions=[_shown(v) for v in versions])
    return reply(model, headers=etag(shown.version))


@routes.add("GET", "/models/<name>/versions/<int:version>", reply=shapes.VersionDetail)
def show_model(name: str, version: int) -> Response:
    """Show a version in full: its tree, its metrics and how it was trained."""
    found = parts().store.models.get(name, version)
    detail: shapes.VersionDetail = {
        **_publication(found),
        **describe_version(found),
        "note": found.note,
        "options": found.content["options"],
        "dataset_sha256": found.content["dataset_sha256"],
        "software_version": found.content["software_version"],
    }
    return reply(detail)


@routes.add(
    "GET",
    "/models/<name>/versions/<int:version>/export",
    query=ExportQuery,
    reply_types=["text/plain", "*/*"],
    lane="heavy",
)
def export_model(name: str, version: int, query: ExportQuery) -> Response:
    """Export a version's tree, also after its job is gone."""
    found = parts().store.models.get(name, version)
    return export_reply(*open_version(found), query, f"{found.name}-{found.version}")


@routes.add(
    "DELETE", "/models/<name>", query=DeleteQuery, headers=IF_MATCH, status=204, lane="publishing"
)
def delete_model(name: str, query: DeleteQuery) -> Response:
    """Stop serving a name. Its versions can still be read and called, unless purged."""
    parts().store.models.delete(name, query.purge, caller().name, expected_versions())
    parts().trees.refresh()
    if query.purge:  # a long log's rest is erased by the sweeper
        parts().store.decision_logs.collect_garbage(seconds=1)
    return no_content()


def _publication(version: Version) -> shapes.Publication:
    return {
        "name": version.name,
        "version": version.version,
        "served": version.served,
        "tree_id": version.tree_id,
        "tree_note": version.summary["note"],
        "earlier_notes": [
            {"note": earlier["note"], "replaced_at": timestamp(earlier["replaced_at"])}
            for earlier in version.earlier_notes
        ],
        "metric": OBJECTIVES[version.objective].metric,
        "restores": version.restores,
        "created_by": version.created_by,
        "created_at": timestamp(version.created_at),
    }


def _shown(version: Version) -> shapes.VersionJson:
    return {
        **_publication(version),
        **facts(version.summary),
        "note": version.note,
        "target": version.target,
        "metrics": version.summary["metrics"],
    }
