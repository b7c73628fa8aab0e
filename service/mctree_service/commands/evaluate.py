"""`mctree evaluate`."""

from typing import BinaryIO

import click

from mctree_service.commands.choosing import examined_route
from mctree_service.commands.client import Api, Json, given
from mctree_service.commands.display import show, show_json, show_table, warn
from mctree_service.commands.figures import figure, figures_of, metric_names, show_metrics
from mctree_service.commands.flags import EXIT_CODES, client_options, file_options, subject_options


@click.command(epilog=EXIT_CODES)
@click.argument("file", type=click.File("rb"), required=False)
@subject_options
@click.option("--by", metavar="COLUMN", help="Break the figures down by any column.")
@click.option("--against", metavar="TREE", help="Compare with this tree on the same rows.")
@file_options
@client_options
def evaluate(
    api: Api, file: BinaryIO | None, subject: Json, reading: Json, as_json: bool, **asked: str
) -> None:
    """Score a tree on a table, and show how its rows differ from training's.

    Without FILE, the rows are the job's test rows. FILE may lack the target. The tree is the
    newest job's recommended one unless given.

    \b
    Example:
      mctree evaluate later_loans.csv --model loans --by housing
    """
    route = examined_route(api, subject)
    with api.uploaded(file, reading) as dataset_id:
        result = api.json(
            "POST", *route, "evaluate", json=given(asked | {"dataset_id": dataset_id})
        )
    if as_json:
        return show_json(result)
    show(f"{result['n']:,} rows. PSI against training: {result['psi']:.3f}.")
    if calibration := result["calibration"]:
        rates = (f"{rate:.1%} {name}" for name, rate in calibration.items() if rate is not None)
        show(f"Rate of events: {', '.join(rates)}.")
    if result["metrics"]:
        _show_figures(api, result)
    if "groups" in result:
        _show_groups(api, asked["by"], result["groups"])
    return warn(result["warnings"])


def _show_figures(api: Api, result: Json) -> None:
    columns = {"figure (95% interval)": figures_of(result["metrics"], intervals=True)}
    if differences := result.get("difference"):
        columns["less the other tree's"] = {
            key: figure(paired["value"], (paired["low"], paired["high"]), "+")
            for key, paired in differences.items()
        }
    show("")
    show_metrics(api, columns)
    if verdict := result.get("verdict"):
        show(verdict["text"])


def _show_groups(api: Api, column: str, groups: list[Json]) -> None:
    rates = {"positive_rate": "labelled positive", "ratio": "ratio to highest"}
    names = metric_names(api)
    metrics = {key: names[key] for key in ("accuracy", "auc", "recall", "specificity")}
    found = [group | (group["metrics"] or {}) for group in groups]
    shown = {k: name for k, name in (rates | metrics).items() if any(g.get(k) for g in found)}
    rows = (
        [
            "(missing)" if group["value"] is None else group["value"],
            group["n"],
            *(figure(group.get(key)) for key in shown),
        ]
        for group in found
    )
    show("")
    show_table([column, "rows", *shown.values()], rows, wrap=False)
