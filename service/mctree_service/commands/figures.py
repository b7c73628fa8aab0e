"""Tables of a tree's figures."""

from collections.abc import Mapping, Sequence
from functools import cache

from mctree_service.commands.client import Api, Json
from mctree_service.commands.display import class_name, show, show_table

_FEATURES_SHOWN = 4
_ROW_SETS = ("train", "validation", "test")
# What a figure is read beside.
_COMPANIONS = {"log_loss": ["auc"], "specificity": ["recall"]}


@cache  # a command may show several tables
def metric_names(api: Api) -> dict[str, str]:
    """Each metric's short name, in the order for showing."""
    return {metric["name"]: metric["short"] for metric in api.get("vocabulary")["metrics"]}


def leading_metrics(api: Api, job: Json) -> dict[str, str]:
    names = metric_names(api)
    return {key: names[key] for key in (job["metric"], *_COMPANIONS.get(job["metric"], ()))}


def figure(
    value: float | None, interval: Sequence[float | None] | None = None, sign: str = ""
) -> str:
    """What no rows could measure is null in the API, and a dash here."""
    if value is None:
        return "-"
    low, high = interval or (None, None)
    within = "" if low is None or high is None else f" ({low:{sign}.3f} to {high:{sign}.3f})"
    return f"{value:{sign}.3f}{within}"


def estimate(found: Json | None, centre: str, sign: str = "") -> str:
    """For an object with the figure under `centre`, and `low` and `high`."""
    return figure(found[centre], (found["low"], found["high"]), sign) if found else "-"


def outcome_of(job: Json) -> str:
    """What a job predicts, with the event that its recall, risks and directions refer to."""
    event = job["positive_class"]
    return str(job["options"]["target"]) + (
        "" if event is None else f" (event: {class_name(event)})"
    )


def show_candidates(api: Api, job: Json, candidates: Sequence[Json]) -> None:
    metrics = leading_metrics(api, job)
    parts = [part for part in _ROW_SETS if candidates[0]["metrics"][part]]
    headings = [f"{part} {name}" for part in parts for name in metrics.values()]
    rows = (
        [
            f"{tree['n_leaves']}{' *' * (tree['id'] == job['recommended_tree_id'])}",
            tree["depth"],
            *(figure(tree["metrics"][part][key]) for part in parts for key in metrics),
            tree["id"],
            tree["note"] or _some(tree["features"]),
        ]
        for tree in candidates
    )
    about = "note or features" if any(tree["note"] for tree in candidates) else "features"
    show_table(["leaves", "depth", *headings, "tree", about], rows, wrap=False)
    if any(tree["id"] == job["recommended_tree_id"] for tree in candidates):
        show("* recommended")
    if "test" in parts and len(candidates) > 1:
        show("Test figures flatter a tree that you pick by them.")


def show_metrics(api: Api, columns: Mapping[str, Mapping[str, str]]) -> None:
    """A row for each metric that some column has."""
    rows = (
        [name, *(column.get(key, "-") for column in columns.values())]
        for key, name in metric_names(api).items()
        if any(key in column for column in columns.values())
    )
    show_table(["", *columns], rows, wrap=False)


def figures_of(scores: Json, *, intervals: bool = False) -> dict[str, str]:
    within = scores["intervals"] if intervals else {}
    numbers = {key: value for key, value in scores.items() if isinstance(value, int | float)}
    return {key: figure(value, within.get(key)) for key, value in numbers.items()}


def show_risk_table(tree: Json) -> None:
    rules = {rule["leaf_id"]: rule for rule in tree["rules"]}
    parts = [part for part in ("train", "test") if tree["metrics"][part]]
    rows = []
    for leaf in tree["risk_table"]:
        train, rule = leaf["train"] or {}, rules[leaf["leaf_id"]]
        events = (f"{leaf[p]['events']} of {leaf[p]['n']}" if leaf[p] else "-" for p in parts)
        cut_off = (figure(train.get(key)) for key in ("recall", "specificity"))
        risk = figure(leaf["probability"])
        rows.append([leaf["leaf_id"], risk, rule["label"], *events, *cut_off, rule["text"]])
    show_table(["leaf", "risk", "label", *parts, "recall", "spec.", "rule"], rows, wrap=True)
    show("Recall and specificity: on training rows, of flagging this leaf and those above.")


def _some(features: Sequence[str]) -> str:
    more = len(features) - _FEATURES_SHOWN
    return ", ".join(features[:_FEATURES_SHOWN]) + (f" +{more}" if more > 0 else "")
