"""What the commands print. Results go to standard output, and all else to standard error."""

import json
import shutil
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from mctree_service.commands.client import Failure, Json, printable

_UNWRAPPED = 10_000


def show(text: str) -> None:
    click.echo(printable(text))


def tell(text: str) -> None:
    click.echo(printable(text), err=True)


def show_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def tell_of_more(listing: Json) -> None:
    if listing["next_cursor"]:
        tell(f"These are the newest {len(listing['items']):,}. For more, raise --limit.")


def moment(timestamp: str) -> str:
    """The API's times are in UTC."""
    return timestamp[:19].replace("T", " ")


def class_name(label: object) -> str:
    """As the API spells it: true, not True."""
    return label if isinstance(label, str) else json.dumps(label)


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


def deliver(pieces: Iterable[bytes], output: Path | None) -> None:
    """Write to a file, which changes only once every piece has come, or else to standard output."""
    if output is None:
        for piece in pieces:
            click.echo(piece, nl=False)
        return
    try:
        with tempfile.TemporaryFile() as whole:
            whole.writelines(pieces)
            whole.seek(0)
            with output.open("wb") as file:
                shutil.copyfileobj(whole, file)
    except OSError as error:
        raise Failure(f"Cannot write {output}: {error.strerror}.") from None
    tell(f"Wrote {output}.")
