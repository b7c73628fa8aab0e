"""A tree in forms that work without mctree."""

from collections.abc import Callable
from typing import NamedTuple

from mctree.errors import Invalid, suggest
from mctree.model.export.dot import to_dot
from mctree.model.export.plain import to_json, to_text
from mctree.model.export.python import to_python
from mctree.model.export.sql import to_sql
from mctree.model.export.svg import to_svg
from mctree.model.schema import Schema
from mctree.model.tree import Tree

__all__ = ["FORMATS", "Export", "export"]


class Export(NamedTuple):
    content: str
    media_type: str
    suffix: str  # with its dot


_WRITERS: dict[str, tuple[Callable[[Tree, Schema], str], str, str]] = {
    "text": (to_text, "text/plain", ".txt"),
    "json": (to_json, "application/json", ".json"),
    "sql": (to_sql, "application/sql", ".sql"),
    "python": (to_python, "text/x-python", ".py"),
    "dot": (to_dot, "text/vnd.graphviz", ".dot"),
    "svg": (to_svg, "image/svg+xml", ".svg"),
}
FORMATS = tuple(_WRITERS)


def export(tree: Tree, schema: Schema, format: str) -> Export:
    if format not in _WRITERS:
        advice = suggest(format, FORMATS) or f" Use one of {', '.join(FORMATS)}."
        raise Invalid(f"There is no export format {format!r}.{advice}", field="format")
    write, media_type, suffix = _WRITERS[format]
    return Export(write(tree, schema), media_type, suffix)
