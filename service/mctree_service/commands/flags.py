"""Options that several commands share."""

import functools
import json
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

import click

from mctree_service.commands.client import Api, printable

Command = Callable[..., None]

EXIT_CODES = (
    "Exit codes: 0 done; 1 refused, or the job failed; 2 wrong usage; 3 no service, or it is "
    "busy; 4 the key is missing or may not do this."
)


def pairs(_context: click.Context, _option: click.Parameter, given: Sequence[str]) -> Any:
    """A callback for options written NAME=VALUE."""
    for pair in given:
        if "=" not in pair:
            raise click.BadParameter(f"'{printable(pair)}' has no equals sign.")
    return [tuple(pair.split("=", 1)) for pair in given]


def _kinds(_context: click.Context, _option: click.Parameter, given: Sequence[str]) -> str | None:
    kinds = {name: kind for name, _, kind in (pair.rpartition("=") for pair in given)}
    if "" in kinds:
        raise click.BadParameter("Write it as COLUMN=KIND.")
    return json.dumps(kinds) if kinds else None


def _group(name: str, options: dict[str, Any]) -> Callable[[Command], Command]:
    """A decorator that adds `options`, and passes their values as one dictionary."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            values = {field: arguments.pop(field) for field in options}
            command(**arguments, **{name: values})

        for field, (flag, settings) in reversed(options.items()):
            click.option(flag, field, **settings)(run)
        return run

    return decorate


def _many(metavar: str, help: str, **more: Any) -> dict[str, Any]:
    return {"multiple": True, "metavar": metavar, "help": f"{help} Repeatable.", **more}


def _count(help: str) -> dict[str, Any]:
    return {"type": int, "metavar": "N", "help": help}


_READING: dict[str, Any] = {
    "delimiter": ("--delimiter", {"help": "One character, or tab."}),
    "decimal": ("--decimal", {"metavar": "[.|,]", "help": "The decimal mark."}),
    "encoding": ("--encoding", {"help": "Such as cp1252."}),
    "header_row": ("--header-row", _count("The line of column names; 0 if there is none.")),
    "footer_rows": ("--footer-rows", _count("Rows at the end that are not data.")),
    "sheet": ("--sheet", {"help": "A workbook's sheet, by name or number."}),
    "missing_values": ("--missing-values", _many("TEXT", "A spelling of a gap.")),
    "date_order": ("--date-order", {"metavar": "[dmy|mdy|ymd]", "help": "For 01/02/2024."}),
}
_JUDGEMENT: dict[str, Any] = {
    "kinds": (
        "--kinds",
        _many("COLUMN=KIND", "numeric, categorical or date; keeps an identifier.", callback=_kinds),
    ),
    "merge_spellings": (
        "--merge-spellings",
        {"type": bool, "help": "false keeps Yes and yes apart."},
    ),
}

file_options = _group("reading", _READING)
dataset_options = _group("reading", _READING | _JUDGEMENT)
filter_options = _group(
    "filters",
    {
        "leaves": ("--leaves", _many("N", "Exactly this many leaves.", type=int)),
        "min_leaves": ("--min-leaves", _count("At least this many leaves.")),
        "max_leaves": ("--max-leaves", _count("At most this many leaves.")),
        "max_depth": ("--max-depth", _count("At most this many tests on a path.")),
        "exclude_features": ("--exclude", _many("COLUMN", "A column that it must not test.")),
        "max_feature_cost": ("--max-feature-cost", {"type": float, "help": "On any one path."}),
        "min_recall": ("--min-recall", _many("CLASS:0.9", "A floor on a class's recall.")),
    },
)


def client_options(command: Command) -> Command:
    """Pass the command an `api`, and `as_json`."""

    @functools.wraps(command)
    def run(url: str, api_key: str | None, **arguments: Any) -> None:
        with closing(Api(url, api_key)) as api:
            command(api=api, **arguments)

    click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")(run)
    click.option("--api-key", envvar="MCTREE_API_KEY", show_envvar=True, metavar="KEY")(run)
    click.option("--url", envvar="MCTREE_URL", show_envvar=True, default="http://127.0.0.1:8000")(
        run
    )
    return run
