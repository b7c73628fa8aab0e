"""`mctree predict`."""

import sys
from pathlib import Path
from typing import BinaryIO

import click

from mctree_service.commands.client import Api, Failure, Json, form
from mctree_service.commands.display import show_json, show_table, tell, warn
from mctree_service.commands.flags import EXIT_CODES, client_options, file_options

_ROWS_ON_SCREEN = 50


@click.command(epilog=EXIT_CODES)
@click.argument("file", type=click.File("rb"))
@click.option("--model", metavar="NAME", help="A published model; not needed if there is only one.")
@click.option("--version", type=int, metavar="N", help="An earlier version of the model.")
@click.option("--tree", metavar="TREE", help="Any candidate tree, instead of a model.")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Write the answer to this file.",
)
@click.option("--strict", is_flag=True, help="Refuse unknown columns, categories and new gaps.")
@click.option("--counterfactuals", is_flag=True, help="Add what would change each label.")
@file_options
@client_options
def predict(
    api: Api,
    file: BinaryIO,
    model: str | None,
    version: int | None,
    tree: str | None,
    output: Path | None,
    reading: Json,
    as_json: bool,
    **options: bool,
) -> None:
    """Predict and explain each row of a table.

    FILE has the training file's columns, in any order; - is standard input. A terminal gets a
    table. A pipe or --output gets CSV: the input's columns, then the answers.

    \b
    Example:
      mctree predict applicants.csv --model loans -o decisions.csv
    """
    route = _route(api, model, version, tree)
    on_screen = output is None and not as_json and sys.stdout.isatty()
    accept = "application/json" if as_json or on_screen else "text/csv"
    reply = api.call(
        "POST", *route, "predict", headers={"Accept": accept}, **form(file, reading | options)
    )
    if output is not None:
        try:
            output.write_bytes(reply.content)
        except OSError as error:
            raise Failure(f"Cannot write {output}: {error.strerror}.") from None
        tell(f"Wrote {output}.")
    elif on_screen:
        _show(reply.json()["predictions"])
    elif as_json:
        show_json(reply.json())
    else:
        click.echo(reply.content, nl=False)


def _route(api: Api, model: str | None, version: int | None, tree: str | None) -> list[object]:
    if tree is not None:
        if model is not None or version is not None:
            raise click.UsageError("Give either --tree or --model.")
        return ["trees", tree]
    if model is None:
        names = [item["name"] for item in api.get("models")["items"]]
        if not names:
            raise Failure("No model is published. Run `mctree publish NAME`, or give --tree.")
        if len(names) > 1:
            raise click.UsageError(f"Give --model, one of: {', '.join(names)}.")
        model = names[0]
    return ["models", model] + ([] if version is None else ["versions", version])


def _show(predictions: list[Json]) -> None:
    shown = predictions[:_ROWS_ON_SCREEN]
    rows = []
    for row, prediction in enumerate(shown, 1):
        explanation = prediction["explanation"]
        texts = [explanation, *explanation.get("counterfactuals", ())]
        rows.append([row, prediction["label"], " ".join(part["text"] for part in texts)])
    show_table(["row", "label", "explanation"], rows, wrap=True)
    warn(warning for prediction in shown for warning in prediction["warnings"])
    if len(predictions) > len(shown):
        tell(f"These are {len(shown)} of {len(predictions):,} rows. For all, add -o FILE.csv.")
