"""`mctree report`."""

from pathlib import Path
from typing import BinaryIO

import click

from mctree_service.commands.choosing import examined_route
from mctree_service.commands.client import Api, Json, given
from mctree_service.commands.display import deliver
from mctree_service.commands.flags import (
    EXIT_CODES,
    connection_options,
    file_options,
    log_options,
    output_option,
    subject_options,
    training_rows_option,
)


@click.command(epilog=EXIT_CODES)
@click.argument("file", type=click.File("rb"), required=False)
@subject_options
@log_options
@click.option("--by", metavar="COLUMN", help="Add a breakdown by any column.")
@training_rows_option
@output_option
@file_options
@connection_options
def report(
    api: Api,
    file: BinaryIO | None,
    subject: Json,
    logged: Json,
    output: Path | None,
    reading: Json,
    **asked: str | bool | None,
) -> None:
    """Write a tree's report for a validator or a journal, as one HTML document.

    FILE or --log adds the figures on those rows. Unless given, the tree is the newest job's
    recommended one, or with --log that model's.

    \b
    Example:
      mctree report --model loans --by age -o report.html
    """
    route = examined_route(api, subject, logged.get("model"))
    with api.dataset(file, reading, logged) as dataset_id:
        reply = api.call("GET", *route, "report", params=given(asked | {"dataset_id": dataset_id}))
    deliver([reply.content], output)
