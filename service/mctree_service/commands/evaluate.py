"""`mctree evaluate`."""

from typing import BinaryIO

import click

from mctree_service.commands.choosing import examined_route
from mctree_service.commands.client import Api, Json, given
from mctree_service.commands.display import show, show_json, warn
from mctree_service.commands.figures import estimate, figure, figures_of, show_metrics
from mctree_service.commands.flags import (
    EXIT_CODES,
    client_options,
    file_options,
    subject_options,
    training_rows_option,
)
from mctree_service.commands.panels import is_by_leaf, show_panel


@click.command(epilog=EXIT_CODES)
@click.argument("file", type=click.File("rb"), required=False)
@subject_options
@click.option("--by", metavar="COLUMN", help="Break the figures down by any column.")
@click.option("--against", metavar="TREE", help="Compare with this tree on the same rows.")
@click.option("--table", is_flag=True, help="Add the tables of these rows, such as a tariff.")
@training_rows_option
@file_options
@client_options
def evaluate(
    api: Api,
    file: BinaryIO | None,
    subject: Json,
    reading: Json,
    table: bool,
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
    if result["summary"]:
        show(result["summary"])
    if result["metrics"]:
        _show_figures(api, result)
    for panel in result["panels"]:
        if panel["name"] == "groups" or (table and panel["kind"] == "table"):
            show("")
            show_panel(panel, api.get(*route) if is_by_leaf(panel) else None)
    return warn(result["warnings"])


def _show_figures(api: Api, result: Json) -> None:
    title = f"{'weighted ' * result['weighted']}figure (95% interval)"
    columns = {title: figures_of(result["metrics"], intervals=True)}
    if differences := result.get("difference"):
        columns["less the other tree's"] = lambda metric: estimate(
            differences.get(metric["name"]), "value", metric, "+"
        )
    show("")
    show_metrics(api, columns)
    if verdict := result.get("verdict"):
        show(verdict["text"])
