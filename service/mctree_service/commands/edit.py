"""`mctree edit`."""

from collections.abc import Iterator
from typing import Any

import click

from mctree_service.commands.changes import ChangedTree
from mctree_service.commands.choosing import best_tree
from mctree_service.commands.client import Api, Failure, Json, given
from mctree_service.commands.display import class_name, show, show_json, show_table, warn
from mctree_service.commands.figures import figures_of, show_metrics
from mctree_service.commands.flags import (
    EXIT_CODES,
    Decorator,
    client_options,
    filter_options,
    json_file,
)

_ROUNDING = 1e-9


def _change(flag: str, metavar: str, help: str) -> Decorator:
    n_values = len(metavar.split())
    return click.option(flag, multiple=True, nargs=n_values, metavar=metavar, help=help)


@click.command(epilog=EXIT_CODES)
@click.argument("tree_id", metavar="[TREE]", required=False)
@click.option("--job", "job_id", metavar="JOB", help="Take this job, not the newest.")
@filter_options
@click.option("--nodes", is_flag=True, help="List the tree's nodes, and change nothing.")
@_change("--move", "NODE VALUE", "Give a test this threshold, or these categories: a,b.")
@_change("--prune", "NODE", "Make a node a leaf.")
@_change("--split", "LEAF COLUMN VALUE", "Split a leaf at a threshold, or by categories.")
@_change("--label", "LEAF CLASS", "Give a leaf this label, whatever its rows. It stays fixed.")
@_change("--unlabel", "LEAF", "Let a leaf's rows decide its label again.")
@click.option(
    "--threshold",
    "risks",
    type=float,
    multiple=True,
    help="Label positive the leaves of this risk or more. For a time, repeat it to part groups.",
)
@click.option(
    "--approve",
    type=click.FloatRange(0, 1, min_open=True),
    metavar="SHARE",
    help="Take the lowest cut-off that leaves at least this share of training rows unflagged.",
)
@click.option("--horizon", type=float, metavar="TIME", help="For a time: when risks are stated.")
@click.option("--positive-class", metavar="CLASS", help="The event, if the job named none.")
@click.option("--from", "own", type=click.File("rb"), callback=json_file, help="A tree's JSON.")
@click.option("--note", help="Why; kept with the tree.")
@click.option("--dry-run", is_flag=True, help="Count the tree, but do not keep it.")
@client_options
def edit(
    api: Api,
    tree_id: str | None,
    job_id: str | None,
    filters: Json,
    nodes: bool,
    risks: tuple[float, ...],
    approve: float | None,
    horizon: float | None,
    positive_class: str | None,
    own: Json | None,
    note: str | None,
    dry_run: bool,
    as_json: bool,
    **changes: Any,
) -> None:
    """Change a tree or bring your own, count it on a job's rows, and keep it.

    Without TREE or --from, it is the newest job's best tree that passes the filters. A NODE is an
    id, or a column that one node tests. Each change can be repeated.

    \b
    Examples:
      mctree edit --leaves 6 --threshold 0.3 --positive-class no
      mctree edit --approve 0.8
      mctree edit --from policy.json --note "The rule in use"
    """
    threshold = risks[0] if len(risks) == 1 else list(risks) or None
    if tree_id is not None and (job_id or given(filters)):
        raise click.UsageError("Give either TREE, or --job and filters.")
    if own is not None and (nodes or given(changes) or given(filters)):
        raise click.UsageError("--from gives the whole tree, so it takes no changes or filters.")
    if risks and approve:
        raise click.UsageError("Give either --threshold or --approve.")
    if own is None and not (risks or approve or horizon is not None or nodes or given(changes)):
        raise click.UsageError(
            "Give a change, --threshold, --approve, --horizon or --from. --nodes lists the nodes."
        )
    parent = None
    if own is None or tree_id is not None:
        parent = api.get("trees", tree_id or best_tree(api, job_id, filters))
    if parent and nodes:
        return show_json(parent["tree"]) if as_json else _show_nodes(parent)
    if parent and own is None:
        own = _changed(api, parent, changes)
        if threshold is None and horizon is None:  # at another time, they would mean other groups
            threshold = parent["threshold"]
    if (threshold is not None or approve) and changes["label"]:
        raise click.UsageError("The cut-off labels every leaf, so --label would do nothing.")
    body = {"tree": own, "parent_id": parent and parent["id"], "threshold": threshold, "note": note}
    if positive_class is None and parent and parent["threshold"] is not None:
        positive_class = parent.get("positive_class")
    body |= {"positive_class": positive_class, "horizon": horizon}
    route = ["jobs", parent["job_id"] if parent else api.job(job_id)["id"], "trees"]
    if approve:
        # Any cut-off has the service ask for the event, and leaves the risks as they are.
        counted = api.json("POST", *route, "count", json=given(body | {"threshold": 1}))
        body["threshold"] = _cut_off_approving(approve, counted)
    tree = api.json("POST", *route, *["count"] * dry_run, json=given(body))
    return show_json(tree) if as_json else _show_outcome(api, tree, parent)


def _changed(api: Api, parent: Json, changes: Json) -> Json:
    features = api.get("jobs", parent["job_id"], "features")["items"]
    kinds = {feature["name"]: feature["kind"] for feature in features}
    changed = ChangedTree(parent["tree"], kinds)
    for place, value in changes["move"]:
        changed.move(place, value)
    for place in changes["prune"]:
        changed.prune(place)
    for place, column, value in changes["split"]:
        changed.split(place, column, value)
    for place, label in changes["label"]:
        changed.label(place, label)
    for place in changes["unlabel"]:
        changed.unlabel(place)
    return changed.tree


def _cut_off_approving(share: float, tree: Json) -> float:
    if not tree.get("risk_table"):
        raise Failure("--approve needs a tree that gives the risk of a class.")
    approved = {leaf["probability"]: leaf["train"]["share_below"] for leaf in tree["risk_table"]}
    enough = [risk for risk, below in approved.items() if below >= share - _ROUNDING]
    if not enough:
        most = f"{max(approved.values()):.1%}"
        raise Failure(
            f"Flagging only the riskiest leaf approves {most}, and no cut-off approves more."
        )
    return float(min(enough))


def _show_cut_off(tree: Json) -> None:
    risk = f"{tree['target']} = {class_name(tree['positive_class'])}"
    show(f"\nThe cut-off is a risk of {tree['threshold']:.4g} that {risk}.")
    flagged = [leaf for leaf in tree["risk_table"] if leaf["probability"] >= tree["threshold"]]
    safest: Json = min(flagged, key=lambda leaf: leaf["probability"], default={})
    for part, rows in ("train", "training"), ("test", "test"):
        if (below := safest.get(part)) and below["rate_below"] is not None:
            share, rate = below["share_below"], below["rate_below"]
            show(
                f"Below it are {share:.1%} of the {rows} rows, and {rate:.1%} of those have {risk}."
            )


def _show_nodes(tree: Json) -> None:
    def rows(node: Json, depth: int) -> Iterator[list[object]]:
        reached_by = tree["branches"][str(node["id"])]["text"] if depth else "all rows"
        answer = tree["looks"]["nodes"][str(node["id"])]["answer"] or ""
        if "fixed_label" in node and tree["threshold"] is None:
            answer += " (fixed)"
        yield [node["id"], node["n"], answer, "  " * depth + reached_by]
        for side in ("yes", "no") if "test" in node else ():
            yield from rows(node[side], depth + 1)

    show_table(["node", "rows", "answer", "holds"], rows(tree["tree"]["root"], 0), wrap=False)


def _show_outcome(api: Api, tree: Json, parent: Json | None) -> None:
    _show_nodes(tree)
    if tree["threshold"] is not None and "positive_class" in tree:
        _show_cut_off(tree)
    # Figures cannot be set beside those of another event, or of another horizon.
    if parent and any(parent.get(key) != tree.get(key) for key in ("positive_class", "horizon")):
        parent = None
    columns = {}
    for part in "train", "test":
        if tree["metrics"][part]:
            columns[part] = figures_of(tree["metrics"][part])
            if parent:
                columns[f"parent's {part}"] = figures_of(parent["metrics"][part])
    show("")
    show_metrics(api, columns, tree["leading_metrics"])
    if "test" in columns:
        show("Test figures flatter a tree that you edit by them.")
    warn(tree["warnings"])
    if tree["id"] is not None:
        show(f"\nKept. To serve it: mctree publish NAME {tree['id']}")
