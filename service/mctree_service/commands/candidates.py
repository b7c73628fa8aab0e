"""Tables of a job's trees."""

from collections.abc import Sequence

from mctree_service.commands.client import Api, Json
from mctree_service.commands.display import show, show_table
from mctree_service.commands.figures import figure, leading_metrics

_FEATURES_SHOWN = 4
_ROW_SETS = ("train", "validation", "test")


def show_sizes(api: Api, job: Json, frontier: Json) -> None:
    """Leaves out each size that is no better than a smaller one."""
    metric, trees = leading_metrics(api, job)[0], frontier["items"]
    best = max(trees, key=lambda tree: tree["score"])["id"]
    kept, to_beat = [], None
    for tree in trees:
        value = tree["metrics"][frontier["basis"]][metric["name"]]
        merit = None if value is None else value if metric["higher_is_better"] else -value
        improves = merit is not None and (to_beat is None or merit > to_beat)
        if improves or merit is None or tree["id"] == best:
            kept.append(tree)
        if improves:
            to_beat = merit
    show_candidates(api, job, frontier | {"items": kept}, best)
    if len(kept) < len(trees):
        show("Sizes that are no better than a smaller one are left out. --leaves N shows any.")


def show_candidates(api: Api, job: Json, listing: Json, best: str | None = None) -> None:
    """Nothing is marked as best where the filters went beyond the search."""
    metrics, trees = leading_metrics(api, job), listing["items"]
    marked = (best or job["recommended_tree_id"]) if listing["searched"] else None
    parts = [part for part in _ROW_SETS if trees[0]["metrics"][part]]
    headings = [f"{part} {metric['short']}" for part in parts for metric in metrics]
    rows = (
        [
            f"{tree['n_leaves']}{' *' * (tree['id'] == marked)}",
            tree["depth"],
            *(figure(tree["metrics"][p][m["name"]], metric=m) for p in parts for m in metrics),
            tree["id"],
            tree["note"] or _some(tree["features"]),
        ]
        for tree in trees
    )
    about = "note or features" if any(tree["note"] for tree in trees) else "features"
    show_table(["leaves", "depth", *headings, "tree", about], rows, wrap=False)
    if any(tree["id"] == marked for tree in trees):
        is_recommended = marked == job["recommended_tree_id"]
        show("* recommended" if is_recommended else "* best within these filters")
    if "test" in parts and len(trees) > 1:
        show("Test figures flatter a tree that you pick by them.")


def show_alternatives(api: Api, job: Json, alternatives: Sequence[Json]) -> None:
    metric = leading_metrics(api, job)[0]
    sign = -1 if metric["higher_is_better"] else 1
    losses = {"loss": f"train {metric['short']}", "test_loss": f"test {metric['short']}"}
    losses = {key: title for key, title in losses.items() if _has(alternatives, key)}
    has_labels = _has(alternatives, "agreement")
    rows = (
        [
            item["without"],
            *(figure(item[key] and sign * item[key], None, "+", metric) for key in losses),
            *([f"{item['agreement']:.0%}"] if has_labels else []),
            item["tree"]["n_leaves"],
            item["tree"]["id"],
            _some(item["tree"]["features"]),
        ]
        for item in alternatives
    )
    headings = ["without", *losses.values(), *["same label"] * has_labels, "leaves", "tree"]
    show("\nWhat if we did without…\n")
    show_table([*headings, "features"], rows, wrap=False)
    way = "lower" if metric["higher_is_better"] else "higher"
    show(f"The figures are changes from the recommended tree's; {way} is worse.")


def _has(alternatives: Sequence[Json], key: str) -> bool:
    return any(item[key] is not None for item in alternatives)


def _some(features: Sequence[str]) -> str:
    more = len(features) - _FEATURES_SHOWN
    return ", ".join(features[:_FEATURES_SHOWN]) + (f" +{more}" if more > 0 else "")
