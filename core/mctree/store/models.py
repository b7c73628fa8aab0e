"""Named models: immutable versions, each with its own copy of all that it needs."""

import threading
import time
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any, NamedTuple, cast

import sqlalchemy as sa
from cachetools import cached

from mctree.errors import Conflict, NotFound, Notice, Outdated
from mctree.model.compatibility import breaking_changes
from mctree.model.quality.figures import score_sets
from mctree.model.schema import Schema
from mctree.model.storage.schemas import schema_from_stored
from mctree.model.storage.stored import tree_from_stored
from mctree.model.tree import Tree
from mctree.store.caches import SizedCache
from mctree.store.database import Database
from mctree.store.events import Action, record_event
from mctree.store.ids import check_name, parse_tree_id, searchable_name
from mctree.store.jobs import drop_unused_cross_validations
from mctree.store.locks import locked_for_deletion
from mctree.store.paging import Page, bad_cursor, page_of
from mctree.store.records import (
    NO_EDIT,
    Candidate,
    ModelContent,
    Version,
    WholeVersion,
    as_record,
)
from mctree.store.sql_tables import decision_logs, model_versions, models
from mctree.store.version_content import disclosed_content

ANY_VERSION = range(1, 2**31)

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


class PublishTerms(NamedTuple):
    """Who changes what a model serves, and on what terms."""

    by: str | None = None
    note: str | None = None
    allow_schema_change: bool = False
    if_latest: Collection[int] | None = None  # it must be one of these; 0 stands for none


class _Offer(NamedTuple):
    tree_id: str
    content: ModelContent
    note: str | None
    restores: int | None = None


class Models:
    def __init__(self, database: Database) -> None:
        self._database = database
        # A version's tree never changes, and its number is never reused.
        self._derived = cached(SizedCache(_SUMMARY_BYTES), lock=threading.Lock())(self._derive)

    def publish(
        self, name: str, tree_id: str, content: ModelContent, terms: PublishTerms
    ) -> tuple[int, list[Notice]]:
        """Add a version and serve it; give its number and warnings.

        If that tree is served already, only its note can change.
        """
        check_name(name, "a model")
        offer = _Offer(tree_id, disclosed_content(content), content["description"].get("note"))
        with self._database.write() as connection:
            last = lock_model(self._database, connection, name, terms.if_latest)
            number = self._serve(connection, name, last, offer, terms)
        return number, _new_columns(last, offer.content)

    def roll_back(self, name: str, version: int, terms: PublishTerms) -> tuple[int, list[Notice]]:
        """Publish an earlier version again, with its note unless another is given."""
        with self._database.write() as connection:
            last = lock_model(self._database, connection, name, terms.if_latest)
            source = _find(connection, name, version)
            content = disclosed_content(source.content)
            offer = _Offer(source.tree_id, content, source.summary["note"], version)
            number = self._serve(connection, name, last, offer, terms)
        return number, _new_columns(last, content)

    def get(self, name: str, version: int | None = None) -> WholeVersion:
        """A version with its content; by default the one that is served."""
        with self._database.read() as connection:
            found = _find(connection, name, version)
        # A version of an earlier release holds more than may be shown.
        return WholeVersion(**vars(self._version(found)), content=disclosed_content(found.content))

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
            if not searchable_name(cursor):
                raise bad_cursor()
            query = query.where(models.c.name > cursor)
        with self._database.read() as connection:
            rows: Sequence[Any] = connection.execute(query.limit(limit + 1)).all()
        return page_of(rows, limit, "name", self._version)

    def delete(
        self,
        name: str,
        purge: bool,
        by: str | None = None,
        if_latest: Collection[int] | None = None,
    ) -> None:
        """Stop serving it, and with `purge` erase its versions."""
        with self._database.write(essential=True) as connection:
            last = lock_model(self._database, connection, name, if_latest)
            if last is None:
                raise no_model(name)
            connection.execute(models.update().filter_by(name=name).values(served_version=None))
            if purge:
                _erase_versions(connection, name)
            if purge or last.served_version is not None:
                action: Action = "purge" if purge else "stop"
                record_event(
                    self._database, connection, by, action, name, model=name, version=last.version
                )
        if purge:
            self._database.release_space()

    def _serve(
        self,
        connection: sa.Connection,
        name: str,
        last: sa.Row[Any] | None,
        offer: _Offer,
        terms: PublishTerms,
    ) -> int:
        """The number of the version that now serves the offered tree."""
        record = partial(record_event, self._database, connection, terms.by, model=name)
        if last is not None and last.served_version and last.tree_id == offer.tree_id:
            if terms.note not in (None, last.summary["note"]):
                _replace_note(connection, last, terms.note)
                record("change_note", name, version=last.version)
            return int(last.version)
        # A stopped model still has clients that were written against its last version.
        if last is not None and not terms.allow_schema_change:
            _refuse_schema_change(name, last.content, offer.content)
        version = _next_version(connection, name)
        added = model_versions.insert().values(
            name=name,
            version=version,
            tree_id=offer.tree_id,
            job_id=offer.content["description"]["job_id"],
            summary={"note": offer.note if terms.note is None else terms.note},
            content=offer.content,
            restores=offer.restores,
            created_by=terms.by,
            created_at=self._database.now(),
        )
        connection.execute(added)
        if offer.restores is None:
            record("publish", name, version=version, tree_id=offer.tree_id)
        else:
            record(
                "rollback", name, version=version, tree_id=offer.tree_id, restores=offer.restores
            )
        return version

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
            raise no_model(name)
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


def lock_model(
    database: Database,
    connection: sa.Connection,
    name: str,
    if_latest: Collection[int] | None = None,
) -> sa.Row[Any] | None:
    """Hold a name until this write ends, and give its latest version's row, if it has one."""
    database.lock(connection, f"model {searchable_name(name)}")
    last = connection.execute(_named(_WHOLE, name).where(_IS_SHOWN)).first()
    if if_latest is None or (last.version if last else 0) in if_latest:
        return last
    if last is None:
        raise Outdated(f"Model {name!r} has no versions, so nothing was changed.")
    maker = "" if last.created_by is None else f", by {last.created_by}"
    raise Outdated(
        f"The latest version of model {name!r} is {last.version}{maker}, which is not the one "
        "that you expected, so nothing was changed. Look at it, then try again."
    )


def no_model(name: str) -> NotFound:
    return NotFound(f"No model is named {name!r}.")


def _named(query: sa.Select[Any], name: str) -> sa.Select[Any]:
    return query.where(model_versions.c.name == searchable_name(name))


def _find(connection: sa.Connection, name: str, version: int | None) -> sa.Row[Any]:
    number = model_versions.c.version
    which = _IS_SERVED if version is None else number == (version if version in ANY_VERSION else 0)
    if found := connection.execute(_named(_WHOLE, name).where(which)).first():
        return found
    latest = connection.scalars(_named(sa.select(number), name).order_by(number.desc()).limit(10))
    if not (listed := ", ".join(map(str, sorted(latest)))):
        raise no_model(name)
    fault = "is not being served" if version is None else f"has no version {version}"
    raise NotFound(f"Model {name!r} {fault}. Its latest versions are {listed}.")


def _next_version(connection: sa.Connection, name: str) -> int:
    """Also marks it as served. A purged name keeps its count, so that no number is reused."""
    last = connection.scalar(sa.select(models.c.last_version).filter_by(name=name))
    version: int = (last or 0) + 1
    model = (
        models.insert().values(name=name) if last is None else models.update().filter_by(name=name)
    )
    connection.execute(model.values(last_version=version, served_version=version))
    return version


def _erase_versions(connection: sa.Connection, name: str) -> None:
    of_jobs = _named(sa.select(model_versions.c.job_id), name).order_by(model_versions.c.version)
    job_ids = set(connection.scalars(locked_for_deletion(of_jobs)))
    connection.execute(model_versions.delete().filter_by(name=name))
    drop_unused_cross_validations(connection, job_ids)
    # Its decisions are out of reach at once, and `DecisionLogs.collect_garbage` erases them.
    connection.execute(decision_logs.update().filter_by(name=name).values(name=None, is_on=False))


def _replace_note(connection: sa.Connection, served: sa.Row[Any], note: str | None) -> None:
    old, earlier = served.summary["note"], served.summary.get("earlier_notes", [])
    if old is not None:
        earlier = [*earlier, {"note": old, "replaced_at": time.time()}]
    update = model_versions.update().filter_by(name=served.name, version=served.version)
    connection.execute(update.values(summary={"note": note, "earlier_notes": earlier}))


def _new_columns(served: sa.Row[Any] | None, offered: ModelContent) -> list[Notice]:
    if served is None:
        return []
    return [
        {
            "code": "new_column",
            "message": f"The tree tests {name!r}, which version {served.version} did not. "
            "A record without it has a missing value there, and a file without it is refused.",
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
