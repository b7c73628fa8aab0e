"""Publishing a tree under a name, rolling back, and reading old versions."""

from dataclasses import fields
from typing import Self

from flask import Response
from pydantic import Field, model_validator

from mctree.model.storage.stored import tree_to_stored
from mctree.store.models import ModelContent, open_version
from mctree.store.records import Json, Version
from mctree.validation import StrictModel, refusal
from mctree_service import shapes
from mctree_service.http.bodies import json_object
from mctree_service.http.operations import Routes
from mctree_service.http.replies import Paging, no_content, page_reply, reply, timestamp
from mctree_service.routes.trees import ExportQuery, describe, export_reply
from mctree_service.wiring import parts

routes = Routes("models")


class PublishRequest(StrictModel):
    tree_id: str | None = None
    version: int | None = Field(None, ge=1, description="Roll back to this one, as a new version.")
    note: str | None = Field(None, max_length=2000)
    allow_schema_change: bool = Field(False, description="Allow other classes or column kinds.")

    @model_validator(mode="after")
    def _needs_one_source(self) -> Self:
        if (self.tree_id is None) == (self.version is None):
            raise refusal("tree_id", "Give either a tree_id, or a version to roll back to.")
        return self


class PublishQuery(StrictModel):
    allow_schema_change: bool = False


class DeleteQuery(StrictModel):
    purge: bool = Field(False, description="Erase the versions too.")


@routes.add("PUT", "/models/<name>", query=PublishQuery, json=PublishRequest, reply=shapes.Version)
def publish_model(name: str, query: PublishQuery) -> Response:
    """Serve a tree under this name, as a new version."""
    asked, store = PublishRequest.parse(json_object(), strict=True), parts().store
    if asked.tree_id is None:
        earlier = store.models.get(name, asked.version)
        tree_id, content = earlier.tree_id, earlier.content
    else:
        tree_id, content = asked.tree_id, _content(asked.tree_id)
    allowed = asked.allow_schema_change or query.allow_schema_change
    version = store.models.publish(name, tree_id, content, asked.note, allowed)
    parts().trees.refresh()
    return reply(_shown(version))


@routes.add("GET", "/models", query=Paging, reply=shapes.VersionPage)
def list_models(query: Paging) -> Response:
    """List the served version of each model, by name."""
    return page_reply(parts().store.models.page(query.limit, query.cursor), _shown)


@routes.add("GET", "/models/<name>", reply=shapes.Model)
def get_model(name: str) -> Response:
    """Show a model's served version and its history, oldest first."""
    models = parts().store.models
    served = models.get(name)
    return reply({**_shown(served), "versions": [_shown(v) for v in models.versions(name)]})


@routes.add("GET", "/models/<name>/versions/<int:version>", reply=shapes.VersionDetail)
def show_model(name: str, version: int) -> Response:
    """Show a version in full: its tree, its metrics and how it was trained."""
    found = parts().store.models.get(name, version)
    tree = {key: value for key, value in found.content["description"].items() if key != "id"}
    origin = {
        "options": found.content["options"],
        "dataset_sha256": found.content["dataset_sha256"],
        "software_version": found.content["software_version"],
    }
    return reply({**_shown(found), **tree, **origin})


@routes.add(
    "GET", "/models/<name>/versions/<int:version>/export", query=ExportQuery, reply_types=["*/*"]
)
def export_model(name: str, version: int, query: ExportQuery) -> Response:
    """Export a version's tree, also after its job is gone."""
    found = parts().store.models.get(name, version)
    return export_reply(*open_version(found), query.format, f"{found.name}-{found.version}")


@routes.add("DELETE", "/models/<name>", query=DeleteQuery, status=204)
def delete_model(name: str, query: DeleteQuery) -> Response:
    """Stop serving a name. Its versions can still be read and called, unless purged."""
    parts().store.models.delete(name, query.purge)
    parts().trees.refresh()
    return no_content()


def _content(tree_id: str) -> ModelContent:
    store = parts().store
    stored = store.candidates.get(tree_id)
    return {
        "tree": tree_to_stored(stored.tree),
        "schema": stored.schema.to_json(),
        "description": describe(stored),
        "options": stored.job.options.model_dump(mode="json"),
        "dataset_sha256": store.datasets.get(stored.job.dataset_id).sha256,
        "software_version": stored.job.software_version,
    }


def _shown(version: Version) -> Json:
    shown = {field.name: getattr(version, field.name) for field in fields(Version)}
    return {**shown, "created_at": timestamp(version.created_at)}
