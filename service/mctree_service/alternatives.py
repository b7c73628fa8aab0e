"""A job's trees that do without a column, and the job that would search what this one did not."""

from typing import Any

from mctree.editing.draft import read_draft
from mctree.model.alternatives import Alternatives, loss
from mctree.model.feature_costs import lenient_cap, path_costs
from mctree.model.quality.metrics import OBJECTIVES
from mctree.store.filters import Filters
from mctree.store.ids import tree_id
from mctree.store.records import Job, StoredTree
from mctree_service.shapes.trees import Alternative, AlternativeList, Coverage
from mctree_service.wiring import parts

COVERED = Coverage(searched=True, search_with=None)


def alternatives(job: Job) -> AlternativeList:
    assert job.options.objective is not None, "a job's options are resolved"
    candidates, metric = parts().store.candidates, OBJECTIVES[job.options.objective].metric
    best, items = candidates.recommended(job), list[Alternative]()
    for (without, _), agreement in candidates.further_searches(job).items():
        if without is None or best is None:
            continue
        for other in candidates.page(job, Filters(exclude_features=[without]), 1, None).items:
            items.append(
                {
                    "without": candidates.schema(job).features[without].name,
                    "tree": other,
                    "loss": loss(metric, "train", best.metrics, other["metrics"]),
                    "test_loss": loss(metric, "test", best.metrics, other["metrics"]),
                    "agreement": agreement,
                }
            )
    return {"items": items, "metric": metric}


def alternatives_of(stored: StoredTree) -> Alternatives | None:
    """For the report of one of a job's trees."""
    job = stored.job
    found, best = alternatives(job), parts().store.candidates.recommended(job)
    if not found["items"] or best is None:
        return None
    return {
        "metric": found["metric"],
        "n_leaves": best.n_leaves,
        "is_recommended": stored.summary["id"] == tree_id(job.id, job.recommended_seq or 0),
        "items": [
            {
                "without": item["without"],
                "n_leaves": item["tree"]["n_leaves"],
                "features": item["tree"]["features"],
                "loss": item["loss"],
                "test_loss": item["test_loss"],
                "agreement": item["agreement"],
            }
            for item in found["items"]
        ],
    }


def coverage(job: Job, filters: Filters) -> Coverage:
    candidates = parts().store.candidates
    if candidates.were_searched(job, filters):
        return COVERED
    schema, options = candidates.schema(job), job.options
    body: dict[str, Any] = {"like": job.id}
    excluded = sorted(set(filters.exclude_features))
    if excluded:
        body["ignore"] = [*options.ignore, *(schema.features[index].name for index in excluded)]
    costs = [f.cost for index, f in enumerate(schema.features) if index not in excluded]
    cap = filters.max_feature_cost
    if cap is not None and cap < (options.max_feature_cost or sum(costs)):
        body["max_feature_cost"] = cap
    if options.start_tree is not None:
        top = read_draft(options.start_tree, schema).tree
        is_too_dear = cap is not None and max(path_costs(top, schema)) > lenient_cap(cap)
        if is_too_dear or set(excluded) & set(top.tested_features):
            body["start_tree"] = None
    return {"searched": False, "search_with": body}
