"""Any tree by its id, whether the learner or a user made it."""

from collections.abc import Collection

import sqlalchemy as sa

from mctree.errors import Conflict, NotFound
from mctree.messages import refused
from mctree.store.candidates import Candidates
from mctree.store.database import Database
from mctree.store.events import record_event
from mctree.store.ids import parse_tree_id
from mctree.store.jobs import as_job
from mctree.store.records import StoredTree
from mctree.store.sql_tables import jobs, user_trees
from mctree.store.user_trees import UserTrees


class Trees:
    def __init__(self, database: Database, candidates: Candidates, edited: UserTrees) -> None:
        self._database = database
        self._candidates = candidates
        self._edited = edited

    def get(self, tree_id: str) -> StoredTree:
        found = self._find(tree_id)
        if found is None:
            raise NotFound(f"No tree has the id {tree_id!r}.")
        return found

    def named_by(self, field: str, tree_id: str) -> StoredTree:
        """For an id in a request's body, where an unknown one is that field's fault."""
        try:
            return self.get(tree_id)
        except NotFound as error:
            raise refused(field, error.detail) from None

    def delete(self, tree_id: str, by: str | None = None) -> None:
        deleted = user_trees.delete().filter_by(number=self._user_number(tree_id))
        with self._database.write(essential=True) as connection:
            if connection.execute(deleted).rowcount:
                record_event(self._database, connection, by, "delete_tree", tree_id)

    def current_runs(self, tree_ids: Collection[str]) -> dict[str, int]:
        """The run that each tree's job now has. A tree that was deleted is left out."""
        keys = {tree_id: key for tree_id in tree_ids if (key := parse_tree_id(tree_id))}
        job_ids = {key.job_id for key in keys.values()}
        numbers = {key.number for key in keys.values() if key.origin == "user"}
        of_jobs = sa.select(jobs.c.id, jobs.c.run).where(jobs.c.id.in_(job_ids))
        edited = sa.select(user_trees.c.number).where(user_trees.c.number.in_(numbers))
        with self._database.read() as connection:
            runs = {job.id: job.run for job in connection.execute(of_jobs)}
            kept = set(connection.scalars(edited)) if numbers else set()
        return {
            tree_id: runs[key.job_id]
            for tree_id, key in keys.items()
            if key.job_id in runs and (key.origin != "user" or key.number in kept)
        }

    def _user_number(self, tree_id: str) -> int:
        key = parse_tree_id(self.get(tree_id).summary["id"])
        if key is None or key.origin != "user":
            raise Conflict("Only a tree of your own can be deleted. The others go with their job.")
        return key.number

    def _find(self, tree_id: str) -> StoredTree | None:
        if (key := parse_tree_id(tree_id)) is None:
            return None
        with self._database.read() as connection:
            row = connection.execute(jobs.select().filter_by(id=key.job_id)).first()
        if row is None or not (job := as_job(row)).has_tree:
            return None
        if key.origin == "user":
            return self._edited.find(job, self._candidates.schema(job), key.number)
        return self._candidates.find(job, key.number)
