"""Trees that users made on a job's rows. Each is kept whole, and goes with its job."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from mctree.editing import with_overrides_marked
from mctree.errors import Conflict
from mctree.model.feature_costs import mean_path_cost, path_costs
from mctree.model.quality.figures import describe_metrics, score_sets
from mctree.model.schema import Schema
from mctree.model.storage.stored import tree_from_stored, tree_to_stored
from mctree.model.tree import Tree
from mctree.store.blocks import RANKING, Series
from mctree.store.database import Database
from mctree.store.filters import Filters, matching
from mctree.store.ids import user_tree_id
from mctree.store.jobs import find_job
from mctree.store.paging import cursor_number
from mctree.store.records import Candidate, Edit, Job, Listing, StoredTree
from mctree.store.sql_tables import user_trees

MAX_USER_TREES = 1000  # a job


class UserTrees:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self, job: Job, schema: Schema, tree: Tree, edit: Edit, by: str | None = None
    ) -> StoredTree:
        editor = schema.outcome.editor(schema)
        with self._database.write() as connection:
            find_job(connection, job.id, lock=True)
            kept = sa.select(sa.func.count()).where(user_trees.c.job_id == job.id)
            if connection.execute(kept).scalar_one() >= MAX_USER_TREES:
                raise Conflict(
                    f"Job {job.id} has {MAX_USER_TREES:,} trees of your own, the most that a job "
                    "keeps. Delete some first."
                )
            stored = {
                "tree": tree_to_stored(tree),
                "edit": {**edit, "event": editor.named_event, "choices": editor.choices},
            }
            added = user_trees.insert().values(job_id=job.id, created_by=by, **stored)
            return _read(job, schema, connection.execute(added.returning(user_trees)).one())

    def find(self, job: Job, schema: Schema, number: int) -> StoredTree | None:
        query = user_trees.select().filter_by(job_id=job.id, number=number)
        with self._database.read() as connection:
            row = connection.execute(query).first()
        return None if row is None else _read(job, schema, row)

    def page(
        self, job: Job, schema: Schema, filters: Filters, limit: int, cursor: str | None
    ) -> Listing:
        """Newest first."""
        query = user_trees.select().filter_by(job_id=job.id).order_by(user_trees.c.number.desc())
        with self._database.read() as connection:
            rows = connection.execute(query).all()
        rows = [row for row in rows if filters.edit_of in (None, row.edit["parent_id"])]
        trees = [_read(job, schema, row) for row in rows]
        found = matching(filters, lambda series: _series(trees, series)).tolist() if trees else []
        before = np.inf if cursor is None else cursor_number(cursor)
        left = [place for place in found if rows[place].number < before]
        next_cursor = str(rows[left[limit - 1]].number) if len(left) > limit else None
        return Listing([trees[place].summary for place in left[:limit]], next_cursor, len(found))


def draft(job: Job, schema: Schema, tree: Tree, edit: Edit, tree_id: str = "") -> StoredTree:
    """A user's tree as it is shown. Until it is kept, it has no id."""
    summary: Candidate = {
        "id": tree_id,
        "job_id": job.id,
        "outcome": schema.outcome.kind,
        "origin": "user",
        **edit,
        "n_leaves": tree.n_leaves,
        "depth": tree.depth,
        "features": [feature.name for feature in schema.tested_by(tree)],
        "score": None,
        "metrics": score_sets([tree], schema)[0],
        # The bound holds for the learner's own thresholds, not for any that a user may choose.
        "size_bits": None,
        "error_bound": None,
        "max_feature_cost": max(path_costs(tree, schema)),
        "mean_feature_cost": mean_path_cost(tree, schema),
        "search": None,
    }
    return StoredTree(job, schema, tree, summary)


def _read(job: Job, schema: Schema, row: sa.Row[Any]) -> StoredTree:
    edit: Any = dict(row.edit)
    if (event := edit.pop("event", None)) is not None:  # its author may have named another
        schema = schema.outcome.editor(schema).with_event(event)
    schema = schema.outcome.editor(schema).with_choices(**edit.pop("choices", {}))
    tree = tree_from_stored(row.tree)
    if "choices" not in row.edit and edit["threshold"] is None:  # release 0.2.0 marked no labels
        tree = with_overrides_marked(tree, schema, job.options.method)
    shown = draft(job, schema, tree, edit, user_tree_id(job.id, row.number))
    return replace(shown, created_by=row.created_by)


def _series(trees: Sequence[StoredTree], series: Series) -> NDArray[Any]:
    """What a run stores of its candidates for filters, worked out for these trees."""
    summaries = [stored.summary for stored in trees]
    if series == "features":
        names = [feature.name for feature in trees[0].schema.features]
        return np.packbits([np.isin(names, s["features"]) for s in summaries], axis=1)
    if series == "recall":
        figures = (describe_metrics(stored.tree, stored.schema) for stored in trees)
        per_class = ((sets["validation"] or sets["train"])["per_class"] for sets in figures)
        recalls = [[rates["recall"] for rates in each.values()] for each in per_class]
        return np.array(recalls, dtype=np.float64)  # None becomes NaN, which meets no floor
    ranks = np.zeros(len(trees), RANKING)
    for name in ("n_leaves", "depth", "max_feature_cost"):
        ranks[name] = [summary[name] for summary in summaries]
    return ranks
