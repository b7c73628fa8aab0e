"""How often a job's alternatives give the recommended tree's label, which takes its rows."""

from collections.abc import Sequence

from mctree.errors import Conflict
from mctree.model.alternatives import agreement
from mctree.model.candidates import FurtherSearch
from mctree.model.schema import Problem
from mctree.store import Store
from mctree.store.attempts import LeaseLost
from mctree.store.filters import Filters
from mctree.store.records import Job


def agreements(
    store: Store, job: Job, problem: Problem, searches: Sequence[FurtherSearch]
) -> dict[FurtherSearch, float | None]:
    """By search. None where there is nothing to compare."""
    found: dict[FurtherSearch, float | None] = dict.fromkeys(searches)
    try:
        best = store.candidates.best(job, Filters()) if searches else None
        for search in searches:
            if search.without is not None and best is not None:
                other = store.candidates.best(job, Filters(exclude_features=[search.without]))
                if other is not None:
                    found[search] = agreement(best.tree, other.tree, problem)
    except Conflict:  # the job was deleted, or given to another attempt
        raise LeaseLost from None
    return found
