"""Named models: immutable versions, each with its own copy of all that it needs."""

import re
import threading
import time
from collections.abc import Collection, Sequence
from typing import Any, cast

import sqlalchemy as sa
from cachetools import cached

from mctree.errors import Conflict, Invalid, NotFound, Notice
from mctree.model.compatibility import breaking_changes
from mctree.model.quality.figures import score_sets
from mctree.model.schema import Schema
from mctree.model.storage.schemas import schema_from_stored
from mctree.model.storage.stored import tree_from_stored
from mctree.model.tree import Tree
from mctree.store.caches import SizedCache
from mctree.store.database import Database
from mctree.store.ids import parse_tree_id
from mctree.store.jobs import drop_unused_cross_validations
from mctree.store.locks import doomed
from mctree.store.paging import Page, bad_cursor, page_of
from mctree.store.records import (
    NO_EDIT,
    Candidate,
    ModelContent,
    Version,
    WholeVersion,
    as_record,
)
from mctree.store.sql_tables import model_versions, models
from mctree.store.version_content import disclosed_content

NAME_PATTERN = "[A-Za-z0-9][A-Za-z0-9._-]{0,99}"

_SUMMARY_BYTES = 32 << 20
_IS_SERVED = models.c.served_version == model_versions.c.version
# A stopped model is shown by its last version.
_IS_SHOWN = (
    sa.func.coalesce(models.c.served_version, models.c.last_version) == model_versions.c.version
)
_LISTED = sa.select(
    *(column for column in model_versions.c if column is not model_versions.c.content),
    models.c.served_version,
).join_from(model_versions, models)
_WHOLE = _LISTED.add_columns(model_versions.c.content)


class Models:
    def __init__(self, database: Database) -> None:
        self._database = database
        # A version's tree never changes, and its number is never reused.
        self._derived = cached(SizedCache(_SUMMARY_BYTES), lock=threading.Lock())(self._derive)

    def publish(
        self,
        name: str,
        tree_id: str,
        content: ModelContent,
        note: str | None,
        allow_schema_change: bool,
    ) -> tuple[Version, list[Notice]]:
        """Add a version and serve it. If that tree is served already, only its note can change."""
        if not re.fullmatch(NAME_PATTERN, name):
            raise Invalid(
                f"{name!r} cannot name a model. Use up to 100 letters, digits, '.', '_' and '-', "
                "starting with a letter or digit.",
                field="name",
            )
        content = disclosed_content(content)
        with self._database.write() as connection:
            self._database.lock(connection, f"model {name}")
            # A stopped model still has clients that were written against its last version.
            last = connection.execute(_named(_WHOLE, name).where(_IS_SHOWN)).first()
            if last is not None and last.served_version and last.tree_id == tree_id:
                _replace_note(connection, last, note)
            else:
                if last is not None and not allow_schema_change:
                    _refuse_schema_change(name, last.content, content)
                self._add_version(connection, name, tree_id, content, note)
            published = connection.execute(_named(_LISTED, name).where(_IS_SERVED)).one()
        return self._version(published), [] if last is None else _new_columns(last, content)

    def get(self, name: str, version: int | None = None) -> WholeVersion:
        """A version with its content; by default the one that is served."""
        number = model_versions.c.version
        which = _IS_SERVED if version is None else number == (version if version < 2**31 else 0)
        with self._database.read() as connection:
            found = connection.execute(_named(_WHOLE, name).where(which)).first()
        if found is not None:
            # A version of an earlier release holds more than may be shown.
            content = disclosed_content(found.content)
            return WholeVersion(**vars(self._version(found)), content=content)
        kept = ", ".join(str(row.version) for row in self.versions(name)[-10:])
        if not kept:
            raise _no_model(name)
        fault = "is not being served" if version is None else f"has no version {version}"
        raise NotFound(f"Model {name!r} {fault}. Its latest versions are {kept}.")

    def versions(self, name: str) -> list[Version]:
        """Oldest first."""
        query = _named(_LISTED, name).order_by(model_versions.c.version)
        with self._database.read() as connection:
            rows = connection.execute(query).all()
        return [self._version(row) for row in rows]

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

    def page(self, limit: int, cursor: str | None, include_stopped: bool = False) -> Page[Version]:
        """One version of each model, by name."""
        query = _LISTED.where(_IS_SHOWN if include_stopped else _IS_SERVED).order_by(models.c.name)
        if cursor is not None:
            if not _searchable(cursor):
                raise bad_cursor()
            query = query.where(models.c.name > cursor)
        with self._database.read() as connection:
            rows: Sequence[Any] = connection.execute(query.limit(limit + 1)).all()
        return page_of(rows, limit, "name", self._version)

    def delete(self, name: str, purge: bool) -> None:
        named = model_versions.c.name == _searchable(name)
        with self._database.write(essential=True) as connection:
            self._database.lock(connection, f"model {_searchable(name)}")
            of_jobs = sa.select(model_versions.c.job_id).where(named)
            job_ids = set(connection.scalars(doomed(of_jobs.order_by(model_versions.c.version))))
            if not job_ids:
                raise _no_model(name)
            connection.execute(models.update().filter_by(name=name).values(served_version=None))
            if purge:
                connection.execute(model_versions.delete().where(named))
                drop_unused_cross_validations(connection, job_ids)
        if purge:
            self._database.release_space()

    def _add_version(
        self,
        connection: sa.Connection,
        name: str,
        tree_id: str,
        content: ModelContent,
        note: str | None,
    ) -> None:
        last = connection.scalar(sa.select(models.c.last_version).filter_by(name=name))
        version = (last or 0) + 1
        model = (
            models.insert().values(name=name)
            if last is None
            else models.update().filter_by(name=name)
        )
        connection.execute(model.values(last_version=version, served_version=version))
        added = model_versions.insert().values(
            name=name,
            version=version,
            tree_id=tree_id,
            job_id=content["description"]["job_id"],
            summary={"note": content["description"].get("note") if note is None else note},
            content=content,
            created_at=self._database.now(),
        )
        connection.execute(added)

    def _version(self, row: sa.Row[Any]) -> Version:
        state = {
            "served": row.version == row.served_version,
            "note": row.summary["note"],
            "earlier_notes": row.summary.get("earlier_notes", []),
        }
        return as_record(Version, row, state | self._derived(row.name, row.version))

    def _derive(self, name: str, version: int) -> dict[str, Any]:
        """Fields of `Version`. Its metrics come from its counts, so that old ones have them all."""
        query = sa.select(model_versions.c.content).filter_by(name=name, version=version)
        with self._database.read() as connection:
            content = connection.scalar(query)
        if content is None:
            raise _no_model(name)
        (tree, schema), shown = _open(content), content["description"]
        key = parse_tree_id(shown["id"])
        known = {
            **NO_EDIT,
            **shown,
            "outcome": schema.outcome.kind,
            "origin": key and key.origin,
            "metrics": score_sets([tree], schema)[0],
        }
        summary = cast(Candidate, {field: known[field] for field in Candidate.__annotations__})
        return {"target": schema.target, "objective": schema.objective, "summary": summary}


def open_version(version: WholeVersion) -> tuple[Tree, Schema]:
    return _open(version.content)


def _open(content: ModelContent) -> tuple[Tree, Schema]:
    tree = tree_from_stored(content["tree"])
    return tree, schema_from_stored(content["schema"], lambda: tree)


def _searchable(name: str) -> str:
    return name if re.fullmatch(NAME_PATTERN, name) else ""


def _named(query: sa.Select[Any], name: str) -> sa.Select[Any]:
    return query.where(model_versions.c.name == _searchable(name))


def _no_model(name: str) -> NotFound:
    return NotFound(f"No model is named {name!r}.")


def _replace_note(connection: sa.Connection, served: sa.Row[Any], note: str | None) -> None:
    old, earlier = served.summary["note"], served.summary.get("earlier_notes", [])
    if note is None or note == old:
        return
    if old is not None:
        earlier = [*earlier, {"note": old, "replaced_at": time.time()}]
    update = model_versions.update().filter_by(name=served.name, version=served.version)
    connection.execute(update.values(summary={"note": note, "earlier_notes": earlier}))


def _new_columns(served: sa.Row[Any], offered: ModelContent) -> list[Notice]:
    return [
        {
            "code": "new_column",
            "message": f"The tree tests {name!r}, which version {served.version} did not. "
            "A record without it has a gap there, and a file without it is refused.",
            "column": name,
        }
        for name in offered["description"]["features"]
        if name not in served.content["description"]["features"]
    ]


def _refuse_schema_change(name: str, last: ModelContent, offered: ModelContent) -> None:
    if changes := breaking_changes(_open(last)[1], _open(offered)[1]):
        raise Conflict(
            f"This tree would break the clients of model {name!r}: {'; '.join(changes)}. "
            "Set allow_schema_change to publish it anyway."
        )
