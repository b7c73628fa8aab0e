"""`mctree keys`."""

import click

from mctree_service.commands.client import Api, given
from mctree_service.commands.display import moment, show, show_json, show_table, tell
from mctree_service.commands.flags import EXIT_CODES, client_options, connection_options

_ROLES = ("predict", "read", "train", "full")


@click.group(epilog=EXIT_CODES)
def keys() -> None:
    """Give each person and program a key of their own. This needs a key with the role full."""


@keys.command()
@click.argument("name")
@click.option(
    "--role",
    type=click.Choice(_ROLES),
    required=True,
    help="predict calls served models; read also sees everything; train also uploads, trains and "
    "edits; full also publishes and manages keys.",
)
@click.option(
    "--model", "models", multiple=True, metavar="NAME", help="Predict with no other. Repeatable."
)
@client_options
def add(api: Api, as_json: bool, **asked: str | tuple[str, ...]) -> None:
    """Make a key and print it, this once.

    A service's first key must have the role full. From then on, every request needs a key.

    \b
    Example:
      mctree keys add website --role predict --model loans
    """
    made = api.json("POST", "keys", json=given(asked))
    if as_json:
        return show_json(made)
    tell(f"This is the key {made['name']}. Keep it now: it is not shown again.")
    return show(made["key"])


@keys.command("list")
@client_options
def list_keys(api: Api, as_json: bool) -> None:
    """List the keys, without their secrets."""
    listing = api.get("keys")
    if as_json:
        return show_json(listing)
    if not listing["items"] and not listing["environment"]:
        return show("The service has no keys, so it answers whoever can reach it.")
    rows = [
        [
            *(key["name"], key["role"], moment(key["created_at"]), key["created_by"] or "-"),
            ", ".join(key["models"] or ["all"]),
        ]
        for key in listing["items"]
    ]
    rows += ([key["name"], key["role"], "-", "-", "all"] for key in listing["environment"])
    return show_table(["name", "role", "added (UTC)", "by", "models"], rows, wrap=True)


@keys.command()
@click.argument("name")
@connection_options
def revoke(api: Api, name: str) -> None:
    """Refuse this key from now on."""
    api.call("DELETE", "keys", name)
    show(f"The key {name} is revoked.")
