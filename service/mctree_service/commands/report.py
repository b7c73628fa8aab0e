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
    output_option,
    subject_options,
    training_rows_option,
)


@click.command(epilog=EXIT_CODES)
@click.argument("file", type=click.File("rb"), required=False)
@subject_options
@click.option("--by", metavar="COLUMN", help="Add a breakdown by any column.")
@training_rows_option
@output_option
@file_options
@connection_options
def report(
    api: Api,
    file: BinaryIO | None,
    subject: Json,
    output: Path | None,
    reading: Json,
    **asked: str | bool | None,
) -> None:
    """Write a tree's report for a validator or a journal, as one HTML document.

    FILE adds the figures on its rows. The tree is the newest job's recommended one unless given.

    \b
    Example:
      mctree report --model loans --by age -o report.html
    """
    route = examined_route(api, subject)
    with api.uploaded(file, reading) as dataset_id:
        reply = api.call("GET", *route, "report", params=given(asked | {"dataset_id": dataset_id}))
    deliver([reply.content], output)
