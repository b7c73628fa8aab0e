"""What a job's baseline tree is, and which of the job's constraints it ignores."""

from mctree.errors import Notice
from mctree.model.leaf_rows import VALUE_OBJECTIVES
from mctree.model.schema import RISK_OBJECTIVES, Schema


def has_risk_baseline(method: str, objective: str | None) -> bool:
    """C4.5 prunes by errors, which leaves too little of a tree that is to rank rare events."""
    return method == "frontier" and objective in RISK_OBJECTIVES


def baseline_name(method: str, objective: str | None) -> str:
    if objective in VALUE_OBJECTIVES:
        return "CART"
    return "Greedy risk tree" if has_risk_baseline(method, objective) else "C4.5"


def baseline_warnings(schema: Schema, has_start_tree: bool) -> list[Notice]:
    ignored = ["the monotone directions"] * any(feature.monotone for feature in schema.features)
    ignored += ["start_tree"] * has_start_tree
    message = f"The baseline ignores {' and '.join(ignored)}, which every candidate obeys."
    return [{"code": "ignores_constraints", "message": message}] if ignored else []
