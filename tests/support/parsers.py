"""Kept light, since the process that parses a file must import it."""

from mctree.tables.sheet.sheet import Sheet


def failing_parser(statement: str, *_: object) -> Sheet:
    """Fails as a native parser might, or else gives an empty sheet."""
    exec(statement)
    return Sheet([], [])
