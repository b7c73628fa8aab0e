"""What the commands print. Results go to standard output, and all else to standard error."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import click

from mctree_service.commands.client import Json, printable

_UNWRAPPED = 10_000
_FEATURES_SHOWN = 4
_METRICS = {"accuracy": "accuracy", "balanced_accuracy": "bal. acc.", "cost": "cost"}


def show(text: str) -> None:
    click.echo(printable(text))


def tell(text: str) -> None:
    click.echo(printable(text), err=True)


def show_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def warn(warnings: Iterable[Json]) -> None:
    for message in dict.fromkeys(warning["message"] for warning in warnings):
        click.echo(f"{click.style('Warning:', fg='yellow')} {printable(message)}", err=True)


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, wrap: bool) -> None:
    """Only the last column is wrapped or cut short, so that ids can be copied."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings[:-1]:
        table.add_column(Text(heading), no_wrap=True)
    table.add_column(Text(headings[-1]), overflow="fold")
    for row in rows:
        cells = [Text(printable(cell)) for cell in row]
        if not wrap:
            cells[-1].no_wrap, cells[-1].overflow = True, "ellipsis"
        table.add_row(*cells)
    console = Console(width=None if sys.stdout.isatty() else _UNWRAPPED)
    with console.capture() as captured:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


def show_candidates(job: Json, candidates: Sequence[Json]) -> None:
    objective = job["options"]["objective"]
    key = {"cost": "error_cost"}.get(objective, objective if objective in _METRICS else "f1_macro")
    parts = [part for part, scores in candidates[0]["metrics"].items() if scores]
    parts.sort(key=("train", "validation", "test").index)
    headings = [f"{part} {_METRICS.get(objective, 'F1')}" for part in parts]
    rows = (
        [
            f"{tree['n_leaves']}{' *' * (tree['id'] == job['recommended_tree_id'])}",
            tree["depth"],
            *(f"{tree['metrics'][part][key]:.3f}" for part in parts),
            tree["id"],
            _some(tree["features"]),
        ]
        for tree in candidates
    )
    show_table(["leaves", "depth", *headings, "tree", "features"], rows, wrap=False)
    if any(tree["id"] == job["recommended_tree_id"] for tree in candidates):
        show("* recommended")
    if "test" in parts and len(candidates) > 1:
        show("Test figures flatter a tree that you pick by them.")


def _some(features: Sequence[str]) -> str:
    more = len(features) - _FEATURES_SHOWN
    return ", ".join(features[:_FEATURES_SHOWN]) + (f" +{more}" if more > 0 else "")
