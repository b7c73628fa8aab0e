"""`mctree evaluate`."""

from typing import BinaryIO

import click

from mctree_service.commands.choosing import examined_route
from mctree_service.commands.client import Api, Json, given
from mctree_service.commands.display import class_name, show, show_json, show_table, warn
from mctree_service.commands.figures import estimate, figure, figures_of, metric_names, show_metrics
from mctree_service.commands.flags import (
    EXIT_CODES,
    client_options,
    file_options,
    subject_options,
    training_rows_option,
)

_GROUP_METRICS = ("accuracy", "auc", "recall", "specificity")


@click.command(epilog=EXIT_CODES)
@click.argument("file", type=click.File("rb"), required=False)
@subject_options
@click.option("--by", metavar="COLUMN", help="Break the figures down by any column.")
@click.option("--against", metavar="TREE", help="Compare with this tree on the same rows.")
@training_rows_option
@file_options
@client_options
def evaluate(
    api: Api,
    file: BinaryIO | None,
    subject: Json,
    reading: Json,
    as_json: bool,
    **asked: str | bool,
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
    rows = f"{result['n']:,} rows"
    if result["metrics"] and result["metrics"]["n"] != result["n"]:
        rows += f", {result['metrics']['n']:,} of them with an outcome"
    show(f"{rows}. PSI against training: {figure(result['psi'])}.")
    if calibration := result["calibration"]:
        rates = (f"{rate:.1%} {name}" for name, rate in calibration.items() if rate is not None)
        show(f"Rate of events: {', '.join(rates)}.")
    if result["metrics"]:
        _show_figures(api, result)
    if "groups" in result:
        _show_groups(api, str(asked["by"]), result["groups"])
    return warn(result["warnings"])


def _show_figures(api: Api, result: Json) -> None:
    title = f"{'weighted ' * result['weighted']}figure (95% interval)"
    columns = {title: figures_of(result["metrics"], intervals=True)}
    if differences := result.get("difference"):
        columns["less the other tree's"] = {
            key: estimate(paired, "value", "+") for key, paired in differences.items() if paired
        }
    show("")
    show_metrics(api, columns)
    if verdict := result.get("verdict"):
        show(verdict["text"])


def _show_groups(api: Api, column: str, groups: list[Json]) -> None:
    """Either label may be the one that people want, so every class has its rate and ratio."""
    selections = [group["selection"] or {} for group in groups]
    figures: dict[str, list[str]] = {}
    for label in max(selections, key=len, default=()):
        for key, title in ("rate", f"labelled {label}"), ("ratio", f"ratio, {label}"):
            figures[title] = [figure(found.get(label, {}).get(key)) for found in selections]
    for key in _GROUP_METRICS:
        values = [(group["metrics"] or {}).get(key) for group in groups]
        if any(value is not None for value in values):
            figures[metric_names(api)[key]] = list(map(figure, values))
    names = ["(missing)" if g["value"] is None else class_name(g["value"]) for g in groups]
    rows = zip(names, (group["n"] for group in groups), *figures.values(), strict=True)
    show("")
    show_table([column, "rows", *figures], rows, wrap=False)
    show("A ratio is a group's rate of that label over the highest group's.")
    if any(group["pooled"] for group in groups):
        show("Small groups are pooled in the last row, so that none shows a person.")
