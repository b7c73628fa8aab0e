"""A tree in forms that work without mctree. A format is one module and one entry below."""

from collections.abc import Callable
from typing import NamedTuple

from mctree.errors import Invalid, suggest
from mctree.model.export.dot import to_dot
from mctree.model.export.json import to_json
from mctree.model.export.python import to_python
from mctree.model.export.sql import to_sql
from mctree.model.export.svg import to_svg
from mctree.model.export.text import to_text
from mctree.model.schema import Schema
from mctree.model.tree import Tree

__all__ = ["FORMATS", "Export", "export"]


class Export(NamedTuple):
    content: str
    media_type: str
    suffix: str  # with its dot


class _Format(NamedTuple):
    write: Callable[[Tree, Schema], str]
    media_type: str
    suffix: str


_REGISTRY = {
    "text": _Format(to_text, "text/plain", ".txt"),
    "json": _Format(to_json, "application/json", ".json"),
    "sql": _Format(to_sql, "application/sql", ".sql"),
    "python": _Format(to_python, "text/x-python", ".py"),
    "dot": _Format(to_dot, "text/vnd.graphviz", ".dot"),
    "svg": _Format(to_svg, "image/svg+xml", ".svg"),
}
FORMATS = tuple(_REGISTRY)


def export(tree: Tree, schema: Schema, format: str) -> Export:
    if format not in _REGISTRY:
        advice = suggest(format, FORMATS) or f" Use one of {', '.join(FORMATS)}."
        raise Invalid(f"There is no export format {format!r}.{advice}", field="format")
    chosen = _REGISTRY[format]
    return Export(chosen.write(tree, schema), chosen.media_type, chosen.suffix)
