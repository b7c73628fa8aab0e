"""A tree in forms that work without mctree. A format is one module and one entry below."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from typing_extensions import TypedDict

from mctree.errors import Invalid, suggest
from mctree.model.disclosure import disclosed
from mctree.model.export import sql_dialects
from mctree.model.export.dot import to_dot
from mctree.model.export.json import to_json
from mctree.model.export.onnx import to_onnx
from mctree.model.export.pmml import to_pmml
from mctree.model.export.python import to_python
from mctree.model.export.sql import OUTPUTS, to_sql
from mctree.model.export.svg import to_svg
from mctree.model.export.text import to_text
from mctree.model.rows import Label
from mctree.model.schema import Schema
from mctree.model.tree import Tree

__all__ = ["DIALECTS", "FORMATS", "OUTPUTS", "Export", "ExportFormat", "catalogue", "export"]

DIALECTS = tuple(sql_dialects.DIALECTS)

_BINARY = "application/octet-stream"


class Export(NamedTuple):
    content: str | bytes  # bytes only where the format is binary
    media_type: str
    suffix: str  # with its dot


class ExportFormat(TypedDict):
    format: str
    title: str
    suffix: str
    binary: bool
    options: dict[str, list[str]]


class _Format(NamedTuple):
    write: Callable[..., str | bytes]  # takes the tree, the schema and the options that were given
    title: str
    media_type: str
    suffix: str
    options: Mapping[str, Sequence[str]] = {}  # with their choices, unless the tree sets those


_SQL_OPTIONS = {"output": OUTPUTS, "dialect": DIALECTS, "class": ()}
_REGISTRY = {
    "text": _Format(to_text, "Text", "text/plain", ".txt"),
    "json": _Format(to_json, "JSON", "application/json", ".json"),
    "sql": _Format(to_sql, "SQL", "application/sql", ".sql", _SQL_OPTIONS),
    "python": _Format(to_python, "Python", "text/x-python", ".py"),
    "dot": _Format(to_dot, "DOT", "text/vnd.graphviz", ".dot"),
    "svg": _Format(to_svg, "SVG", "image/svg+xml", ".svg"),
    "onnx": _Format(to_onnx, "ONNX", _BINARY, ".onnx"),
    "pmml": _Format(to_pmml, "PMML", "application/xml", ".pmml"),
}
FORMATS = tuple(_REGISTRY)


def export(
    tree: Tree,
    schema: Schema,
    format: str,
    *,
    output: str | None = None,
    dialect: str | None = None,
    class_: Label | None = None,
) -> Export:
    if format not in _REGISTRY:
        advice = suggest(format, FORMATS) or f" Use one of {', '.join(FORMATS)}."
        raise Invalid(f"There is no export format {format!r}.{advice}", field="format")
    chosen = _REGISTRY[format]
    asked = {"output": output, "dialect": dialect, "class_": class_}
    given = {name: value for name, value in asked.items() if value is not None}
    for option in (name.rstrip("_") for name in given):
        if option not in chosen.options:
            users = " or ".join(name for name in FORMATS if option in _REGISTRY[name].options)
            detail = f"The format {format} has no {option}. Drop it, or use {users}."
            raise Invalid(detail, field=option)
    content = chosen.write(*disclosed(tree, schema), **given)
    return Export(content, chosen.media_type, chosen.suffix)


def catalogue() -> list[ExportFormat]:
    return [
        {
            "format": name,
            "title": entry.title,
            "suffix": entry.suffix,
            "binary": entry.media_type == _BINARY,
            "options": {name: list(choices) for name, choices in entry.options.items() if choices},
        }
        for name, entry in _REGISTRY.items()
    ]
