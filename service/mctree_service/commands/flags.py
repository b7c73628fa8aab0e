"""Options that several commands share."""

import csv
import functools
import json
import re
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, BinaryIO

import click

from mctree_service.commands.client import REFUSED, Api, Failure, Json, given, printable

Command = Callable[..., None]
Decorator = Callable[[Command], Command]

EXIT_CODES = (
    "Exit codes: 0 done; 1 refused, or the job failed; 2 wrong usage; 3 no service, or it is "
    "busy; 4 the key is missing or may not do this."
)
# A plain word is taken for an option only where it is to be set. Users' own text is in quotes.
_OPTION_NAME = re.compile(r"""(?<!\w)'.*?'(?!\w)|".*?"|(\w+_\w+|(?<=\b[Ss]et )\w+)""")


def pairs(_context: click.Context, _option: click.Parameter, texts: Sequence[str]) -> Any:
    """A callback for options written NAME=VALUE."""
    for pair in texts:
        if "=" not in pair:
            raise click.BadParameter(f"'{printable(pair)}' has no equals sign.")
    return [tuple(pair.split("=", 1)) for pair in texts]


def json_file(_context: click.Context, _option: click.Parameter, file: BinaryIO | None) -> Any:
    """A callback for a file that holds a JSON object."""
    try:
        found = None if file is None else json.load(file)
        json.dumps(found, allow_nan=False)
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"It is not JSON: {printable(error)}") from None
    if file is not None and not isinstance(found, dict):
        raise click.BadParameter("It must hold a JSON object.")
    return found


def listed(text: str) -> list[str]:
    """Values parted by commas. One that holds a comma is in double quotes."""
    return [value for row in csv.reader(text.splitlines(), skipinitialspace=True) for value in row]


def _kinds(_context: click.Context, _option: click.Parameter, texts: Sequence[str]) -> Any:
    kinds = {name: kind for name, _, kind in (pair.rpartition("=") for pair in texts)}
    if "" in kinds:
        raise click.BadParameter("Write it as COLUMN=KIND.")
    return kinds or None


def _group(name: str, options: Json, merge: Callable[[Json], Json] = dict) -> Decorator:
    """A decorator that adds `options`, and passes their values as one dictionary."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            values = {field: arguments.pop(field) for field in options}
            command(**arguments, **{name: merge(values)})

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
    "missing_values": ("--missing-values", _many("TEXT", "A spelling of a missing value.")),
    "missing_in": ("--missing-in", _many("COLUMN TEXT", "The same, in one column only.", nargs=2)),
    "skip_rows": ("--skip-rows", _count("Rows under the column names that are not data.")),
    "quote": ("--quote", {"metavar": "[double|single]", "help": "The mark around quoted cells."}),
    "repeated_names": (
        "--repeated-names",
        {"metavar": "[refuse|number]", "help": "number reads dose, dose as dose, dose_2."},
    ),
    "latest_year": ("--latest-year", _count("The latest year that two digits can mean.")),
    "date_order": ("--date-order", {"metavar": "[dmy|mdy|ymd]", "help": "For 01/02/2024."}),
    "utc_offset": (
        "--utc-offset",
        {"type": float, "metavar": "HOURS", "help": "The zone of times that name no clear one."},
    ),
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


def _with_gaps_by_column(reading: Json) -> Json:
    by_column = {"*": list(reading["missing_values"])}
    for column, text in reading.pop("missing_in"):
        by_column.setdefault(column, []).append(text)
        reading["missing_values"] = by_column
    return reading


file_options = _group("reading", _READING, _with_gaps_by_column)
dataset_options = _group("reading", _READING | _JUDGEMENT, _with_gaps_by_column)
fold_options = _group(
    "folding",
    {
        "folds": ("--folds", _count("Parts of the training rows; 5 unless given.")),
        "repeats": ("--repeats", _count("Times to deal the folds anew; 1 unless given.")),
    },
)
subject_options = _group(
    "subject",
    {
        "model": ("--model", {"metavar": "NAME", "help": "A published model."}),
        "version": ("--version", _count("An earlier version of the model.")),
        "tree": ("--tree", {"metavar": "TREE", "help": "Any tree, instead of a model."}),
    },
)
_PERIOD: dict[str, Any] = {
    "since": ("--since", {"metavar": "DATE", "help": "The first day of decisions, in UTC."}),
    "until": ("--until", {"metavar": "DATE", "help": "The last day of decisions."}),
}


def _logged_cases(asked: Json) -> Json:
    """The body that makes a dataset of them; empty without --log."""
    if asked["log"] is None and given(asked):
        raise click.UsageError("--since and --until choose among logged cases. Add --log MODEL.")
    return given({"model": asked.pop("log"), **asked})


period_options = _group("period", _PERIOD)
log_options = _group(
    "logged",
    {
        "log": ("--log", {"metavar": "MODEL", "help": "Take its logged cases instead of FILE."}),
        **_PERIOD,
    },
    _logged_cases,
)
model_option = click.option(
    "--model", metavar="NAME", help="A published model; not needed if there is only one."
)
limit_option = click.option(
    "--limit", type=click.IntRange(min=1), default=20, metavar="N", help="List so many."
)
training_rows_option = click.option(
    "--include-training-rows",
    is_flag=True,
    help="Score the rows that the tree learned from too, though they flatter it.",
)
output_option = click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Write to this file.",
)
_FILTERS: dict[str, Any] = {
    "leaves": ("--leaves", _many("N", "Exactly this many leaves.", type=int)),
    "min_leaves": ("--min-leaves", _count("At least this many leaves.")),
    "max_leaves": ("--max-leaves", _count("At most this many leaves.")),
    "max_depth": ("--max-depth", _count("At most this many tests on a path.")),
    "exclude_features": ("--exclude", _many("COLUMN", "A column that it must not test.")),
    "max_feature_cost": ("--max-feature-cost", {"type": float, "help": "On any one path."}),
    "min_recall": ("--min-recall", _many("CLASS:0.9", "A floor on a class's recall.")),
}
filter_options = _group("filters", _FILTERS)


def filter_flags(filters: Json) -> list[str]:
    """As they were typed."""
    return [
        word
        for name, values in given(filters).items()
        for value in (values if isinstance(values, tuple) else [values])
        for word in (_FILTERS[name][0], str(value))
    ]


def client_options(command: Command) -> Command:
    """Pass the command an `api`, and `as_json`."""
    as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
    return connection_options(as_json(command))


def connection_options(command: Command) -> Command:
    """Pass the command an `api`."""

    @functools.wraps(command)
    def run(url: str, api_key: str | None, **arguments: Any) -> None:
        with closing(Api(url, api_key)) as api:
            try:
                command(api=api, **arguments)
            except Failure as failure:
                if failure.exit_code != REFUSED:
                    raise
                raise Failure(failure.message + _flags_for(failure.message)) from None

    click.option("--api-key", envvar="MCTREE_API_KEY", show_envvar=True, metavar="KEY")(run)
    click.option("--url", envvar="MCTREE_URL", show_envvar=True, default="http://127.0.0.1:8000")(
        run
    )
    return run


def _flags_for(message: str) -> str:
    """Says which of this command's flags are the API's options that a message names."""
    flags = {option.name: option.opts[-1] for option in click.get_current_context().command.params}
    names = dict.fromkeys(_OPTION_NAME.findall(message))
    found = [f"{name} is {flags[name]}" for name in names if flags.get(name, "").startswith("--")]
    return f"\nIn this command, {', and '.join(found)}." if found else ""
