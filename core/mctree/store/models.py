"""Named models: immutable versions, each with its own copy of all that it needs."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, TypedDict

import sqlalchemy as sa

from mctree.errors import Conflict, Invalid, NotFound
from mctree.model.schema import Schema, label_key
from mctree.model.storage.stored import tree_from_stored
from mctree.model.tree import Tree
from mctree.store.database import Database
from mctree.store.paging import Page, bad_cursor, page_of
from mctree.store.records import Json, Version, as_record
from mctree.store.sql_tables import model_versions, models

NAME_PATTERN = "[A-Za-z0-9][A-Za-z0-9._-]{0,99}"

_SUMMARISED = ("job_id", "target", "n_leaves")
_LISTED = [column for column in model_versions.c if column is not model_versions.c.content]
_IS_SERVED = sa.and_(
    models.c.name == model_versions.c.name, models.c.served_version == model_versions.c.version
)


class ModelContent(TypedDict):
    tree: Json  # see mctree.model.storage.stored
    schema: Json
    description: Json  # the tree as the API showed it, metrics included
    options: Json
    dataset_sha256: str
    software_version: str


@dataclass(frozen=True)
class WholeVersion(Version):
    content: ModelContent


class Models:
    def __init__(self, database: Database) -> None:
        self._database = database

    def publish(
        self,
        name: str,
        tree_id: str,
        content: ModelContent,
        note: str | None,
        allow_schema_change: bool,
    ) -> Version:
        """Add a version and serve it, unless that tree is served already."""
        if not re.fullmatch(NAME_PATTERN, name):
            raise Invalid(
                f"{name!r} cannot name a model. Use up to 100 letters, digits, '.', '_' and '-', "
                "starting with a letter or digit.",
                field="name",
            )
        with self._database.write() as connection:
            self._database.lock(connection, f"model {name}")
            last = connection.scalar(sa.select(models.c.last_version).filter_by(name=name))
            if last is None:
                connection.execute(models.insert().values(name=name, last_version=0))
            if served := connection.execute(_version_query(name, None)).first():
                if served.tree_id == tree_id:
                    return _version(served)
                if not allow_schema_change:
                    _refuse_schema_change(name, served.content, content)
            version, shown = (last or 0) + 1, content["description"]
            numbered = {"last_version": version, "served_version": version}
            connection.execute(models.update().filter_by(name=name).values(numbered))
            added = model_versions.insert().values(
                name=name,
                version=version,
                tree_id=tree_id,
                summary={"note": note, **{key: shown[key] for key in _SUMMARISED}},
                content=content,
                created_at=self._database.now(),
            )
            return _version(connection.execute(added.returning(*_LISTED)).one())

    def get(self, name: str, version: int | None = None) -> WholeVersion:
        """A version with its content; by default the one that is served."""
        with self._database.read() as connection:
            found = connection.execute(_version_query(name, version)).first()
        if found is not None:
            return as_record(WholeVersion, found, found.summary)
        kept = ", ".join(str(row.version) for row in self.versions(name)[-10:])
        if not kept:
            raise _no_model(name)
        fault = "is not being served" if version is None else f"has no version {version}"
        raise NotFound(f"Model {name!r} {fault}. Its latest versions are {kept}.")

    def versions(self, name: str) -> list[Version]:
        query = sa.select(*_LISTED).filter_by(name=_searchable(name))
        with self._database.read() as connection:
            return [
                _version(row)
                for row in connection.execute(query.order_by(model_versions.c.version))
            ]

    def live_versions(self, names: Collection[str]) -> dict[tuple[str, int | None], int]:
        """What each (name, version) now resolves to, where a version of None is the served one."""
        query = (
            sa.select(models.c.name, models.c.served_version, model_versions.c.version)
            .join_from(models, model_versions)
            .where(models.c.name.in_(names))
        )
        live: dict[tuple[str, int | None], int] = {}
        with self._database.read() as connection:
            for name, served, version in connection.execute(query):
                live[name, version] = version
                if version == served:
                    live[name, None] = version
        return live

    def page(self, limit: int, cursor: str | None) -> Page[Version]:
        """The served version of each model, by name."""
        query = sa.select(*_LISTED).join(models, _IS_SERVED).order_by(models.c.name)
        if cursor is not None:
            if not _searchable(cursor):
                raise bad_cursor()
            query = query.where(models.c.name > cursor)
        with self._database.read() as connection:
            return page_of(
                connection.execute(query.limit(limit + 1)).all(), limit, "name", _version
            )

    def delete(self, name: str, purge: bool) -> None:
        named = model_versions.c.name == _searchable(name)
        with self._database.write() as connection:
            self._database.lock(connection, f"model {_searchable(name)}")
            if not connection.scalar(sa.select(sa.exists().where(named))):
                raise _no_model(name)
            connection.execute(models.update().filter_by(name=name).values(served_version=None))
            if purge:
                connection.execute(model_versions.delete().where(named))


def open_version(version: WholeVersion) -> tuple[Tree, Schema]:
    return tree_from_stored(version.content["tree"]), Schema.from_json(version.content["schema"])


def _version(row: sa.Row[Any]) -> Version:
    return as_record(Version, row, row.summary)


def _searchable(name: str) -> str:
    return name if re.fullmatch(NAME_PATTERN, name) else ""


def _no_model(name: str) -> NotFound:
    return NotFound(f"No model is named {name!r}. GET /api/v1/models lists them.")


def _version_query(name: str, version: int | None) -> sa.Select[Any]:
    query = model_versions.select().where(model_versions.c.name == _searchable(name))
    if version is None:
        return query.join(models, _IS_SERVED)
    return query.where(model_versions.c.version == (version if version < 2**31 else 0))


def _refuse_schema_change(name: str, served: ModelContent, offered: ModelContent) -> None:
    old, new = Schema.from_json(served["schema"]), Schema.from_json(offered["schema"])
    changes = []
    # Typed, because to a client 1, "1" and true are three labels.
    if {(type(c), c) for c in old.classes} != {(type(c), c) for c in new.classes}:
        changes.append(f"its classes are {_listed(new)}, not {_listed(old)}")
    old_kinds = {feature.name: feature.kind for feature in old.features}
    changes += [
        f"column {feature.name!r} is {feature.kind}, not {old_kinds[feature.name]}"
        for feature in new.features
        if old_kinds.get(feature.name, feature.kind) != feature.kind
    ]
    if changes:
        raise Conflict(
            f"This tree would break the clients of model {name!r}: {'; '.join(changes)}. "
            "Set allow_schema_change to publish it anyway."
        )


def _listed(schema: Schema) -> str:
    return ", ".join(repr(c) if isinstance(c, str) else label_key(c) for c in schema.classes)
