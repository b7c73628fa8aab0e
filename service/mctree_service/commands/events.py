"""`mctree events`."""

from typing import Any

import click

from mctree_service.commands.client import Api, Json
from mctree_service.commands.display import (
    moment,
    show,
    show_json,
    show_table,
    tell_of_more,
)
from mctree_service.commands.flags import EXIT_CODES, client_options, limit_option
from mctree_service.commands.log import log_terms


@click.command(epilog=EXIT_CODES)
@click.option("--model", metavar="NAME", help="Only those of this model.")
@limit_option
@client_options
def events(api: Api, model: str | None, limit: int, as_json: bool) -> None:
    """List who published, rolled back, stopped or deleted what, newest first."""
    listing = api.listing("events", most=limit, model=model)
    if as_json:
        return show_json(listing)
    if not listing["items"]:
        return show("No events.")
    rows = (
        [
            moment(event["at"]),
            event["key"] or "-",
            event["action"],
            event["subject"],
            _details(event["details"]),
        ]
        for event in listing["items"]
    )
    show_table(["time (UTC)", "key", "action", "subject", "details"], rows, wrap=True)
    return tell_of_more(listing)


def _details(details: Json) -> str:
    def words(name: str, value: Any) -> str:
        if name == "log":
            return "off" if value is None else log_terms(value)
        return f"{name.removesuffix('_id')} {', '.join(value) if name == 'models' else value}"

    known = ((name, value) for name, value in details.items() if value is not None or name == "log")
    return ", ".join(words(name, value) for name, value in known)
