"""`mctree predict`."""

import json
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from mctree_service.commands.choosing import subject_route
from mctree_service.commands.client import Api, Json
from mctree_service.commands.display import deliver, show_table, tell, warn
from mctree_service.commands.figures import answer_of
from mctree_service.commands.flags import (
    EXIT_CODES,
    client_options,
    file_options,
    output_option,
    subject_options,
)
from mctree_service.commands.sending import send_in_pieces

if TYPE_CHECKING:
    import httpx

_ROWS_ON_SCREEN = 50


@click.command(epilog=EXIT_CODES)
@click.argument("file", type=click.File("rb"))
@subject_options
@output_option
@click.option(
    "--strict",
    is_flag=True,
    help="Refuse unknown columns, new categories, and missing values where training had none.",
)
@click.option(
    "--allow-absent-columns", is_flag=True, help="Take a tested column that FILE lacks as missing."
)
@click.option("--trial", is_flag=True, help="Leave these rows out of the model's traffic and log.")
@click.option("--counterfactuals", is_flag=True, help="Add what would change each answer.")
@click.option("--reasons-for", metavar="CLASS", help="Give reasons toward it, not the label.")
@file_options
@client_options
def predict(
    api: Api,
    file: BinaryIO,
    subject: Json,
    output: Path | None,
    reading: Json,
    as_json: bool,
    **options: bool | str,
) -> None:
    """Predict and explain each row of a table, of any length.

    FILE has the training file's columns, in any order; - is standard input. A terminal gets a
    table. A pipe or --output gets CSV: the input's columns, then the answers. If only one model is
    published, it needs no name.

    \b
    Example:
      mctree predict applicants.csv --model loans -o decisions.csv
    """
    route = subject_route(api, **subject)
    on_screen = output is None and not as_json and sys.stdout.isatty()
    accept = "application/json" if as_json or on_screen else "text/csv"
    with closing(send_in_pieces(api, route, file, reading, options, accept)) as replies:
        if on_screen:
            predictions = next(replies).json()["predictions"]
        else:
            return deliver(_joined_json(replies) if as_json else _joined_csv(replies), output)
    return _show(predictions)


def _joined_csv(replies: Iterator["httpx.Response"]) -> Iterator[bytes]:
    yield next(replies).content
    for reply in replies:
        lines, n_quotes = iter(reply.content.split(b"\n")), 0
        for line in lines:  # the header, whose names may hold line breaks
            if (n_quotes := n_quotes + line.count(b'"')) % 2 == 0:
                break
        yield b"\n".join(lines)


def _joined_json(replies: Iterator["httpx.Response"]) -> Iterator[bytes]:
    for number, reply in enumerate(replies):
        answer = reply.json()
        lines = ",\n".join(map(json.dumps, answer.pop("predictions")))
        opening = "," if number else f'{json.dumps(answer)[:-1]}, "predictions": ['
        yield f"{opening}\n{lines}".encode()
    yield b"\n]}\n"


def _show(predictions: list[Json]) -> None:
    shown = predictions[:_ROWS_ON_SCREEN]
    rows = []
    for row, prediction in enumerate(shown, 1):
        explanation = prediction["explanation"]
        texts = [explanation, *explanation.get("counterfactuals", ())]
        rows.append([row, answer_of(prediction), " ".join(part["text"] for part in texts)])
    show_table(["row", "answer", "explanation"], rows, wrap=True)
    warn(warning for prediction in shown for warning in prediction["warnings"])
    if len(predictions) > len(shown):
        tell(f"These are the first {len(shown)} rows. For all, add -o FILE.csv.")
