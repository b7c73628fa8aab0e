"""`mctree evaluate`."""

from typing import BinaryIO

import click

from mctree_service.commands.choosing import Route, examined_route
from mctree_service.commands.client import WORSE, Api, Failure, Json, given
from mctree_service.commands.display import show, show_json, warn
from mctree_service.commands.figures import estimate, figure, figures_of, show_metrics
from mctree_service.commands.flags import (
    EXIT_CODES,
    client_options,
    file_options,
    log_options,
    subject_options,
    training_rows_option,
)
from mctree_service.commands.panels import is_by_leaf, show_panel

_ALWAYS_SHOWN = ("groups", "columns")


@click.command(epilog=f"{EXIT_CODES} With --fail-if-worse, {WORSE} the tree is worse.")
@click.argument("file", type=click.File("rb"), required=False)
@subject_options
@log_options
@click.option("--by", metavar="COLUMN", help="Break the figures down by any column.")
@click.option("--against", metavar="TREE|MODEL", help="Compare with it on the same rows.")
@click.option(
    "--fail-if-worse", is_flag=True, help="With --against: fail if it is better, beyond chance."
)
@click.option("--table", is_flag=True, help="Add the tables of these rows, such as a tariff.")
@training_rows_option
@file_options
@client_options
def evaluate(
    api: Api,
    file: BinaryIO | None,
    subject: Json,
    logged: Json,
    reading: Json,
    fail_if_worse: bool,
    table: bool,
    as_json: bool,
    **asked: str | bool,
) -> None:
    """Score a tree on a table, and show how its rows differ from training's.

    Without FILE or --log, the rows are the job's test rows. FILE may lack the target. Unless given,
    the tree is the newest job's recommended one; with --log and no --against, it is that model's.

    \b
    Examples:
      mctree evaluate later_loans.csv --model loans --by housing
      mctree evaluate --log loans --by decided_at
      mctree evaluate --log loans --against loans --fail-if-worse
    """
    if fail_if_worse and asked["against"] is None:
        raise click.UsageError("--fail-if-worse needs --against.")
    route = examined_route(api, subject, None if asked["against"] else logged.get("model"))
    with api.dataset(file, reading, logged) as dataset_id:
        result = api.json(
            "POST", *route, "evaluate", json=given(asked | {"dataset_id": dataset_id})
        )
    if as_json:
        show_json(result)
    else:
        _show(api, route, result, table)
    if fail_if_worse:
        _require_no_worse(result["verdict"])


def _require_no_worse(verdict: Json | None) -> None:
    """A comparison that could not be made must not pass for one that went well."""
    if verdict is None:
        raise Failure("No row has an outcome, so the trees cannot be compared.")
    if verdict["better"] == "that":
        raise Failure("The tree is worse than the other, beyond chance.", WORSE)


def _show(api: Api, route: Route, result: Json, table: bool) -> None:
    tree = api.get(*route)
    rows = f"{result['n']:,} rows"
    if result["metrics"] and result["metrics"]["n"] != result["n"]:
        rows += f", {result['metrics']['n']:,} of them with an outcome"
    subject = (
        f"Tree {route[1]}" if route[0] == "trees" else f"Model {route[1]}, version {route[3]},"
    )
    show(f"{subject} on {rows}. PSI against training: {figure(result['psi'])}.")
    if result["summary"]:
        show(result["summary"])
    if result["metrics"]:
        _show_figures(api, result, tree["leading_metrics"])
    for panel in result["panels"]:
        if panel["name"] in _ALWAYS_SHOWN or (table and panel["kind"] == "table"):
            show("")
            show_panel(panel, tree if is_by_leaf(panel) else None)
    warn(result["warnings"])


def _show_figures(api: Api, result: Json, leading: list[str]) -> None:
    title = f"{'weighted ' * result['weighted']}figure (95% interval)"
    columns = {title: figures_of(result["metrics"], intervals=True)}
    if differences := result.get("difference"):
        columns["less the other tree's"] = lambda metric: estimate(
            differences.get(metric["name"]), "value", metric, "+"
        )
    show("")
    show_metrics(api, columns, leading)
    if verdict := result.get("verdict"):
        show(verdict["text"])
