"""Turns the strings of a query or form into validated models."""

import functools
import types
import typing
from contextlib import suppress
from typing import Any, Literal, TypeVar

from pydantic import BaseModel
from werkzeug.datastructures import MultiDict

from mctree.errors import Invalid, Malformed, suggest
from mctree.messages import refused
from mctree.tables import parse_json
from mctree.validation import StrictModel
from mctree_service.http.context import current_settings

Model = TypeVar("Model", bound=StrictModel)
Fields = MultiDict[str, str]
Shape = Literal["scalar", "list", "nested", "nested list"]


def parse_fields(fields: Fields, model: type[Model]) -> Model:
    """A list repeats its key, and a nested value is JSON."""
    shapes = _shapes(model)
    return model.parse(
        {name: _value(name, texts, shapes.get(name, "list")) for name, texts in fields.lists()}
    )


def take_fields(fields: Fields, model: type[Model]) -> Model:
    """Parse the fields that `model` names, and remove them from `fields`."""
    taken: Fields = MultiDict()
    for name in _shapes(model):
        if name in fields:
            taken.setlist(name, fields.poplist(name))
    return parse_fields(taken, model)


def refuse_unknown(names: typing.Iterable[str], *models: type[BaseModel]) -> None:
    """For names that several models share out, so that the suggestion draws on all of them."""
    known = [name for model in models for name in _shapes(model)]
    for name in names:
        if name not in known:
            advice = suggest(name, known) or f" Known names: {', '.join(known)}."
            raise refused(name, f"Unknown name.{advice}")


def _value(name: str, texts: list[str], shape: Shape) -> Any:
    if shape == "list":
        return _list(texts)
    if shape == "nested list":
        parsed = [_json(name, text) for text in texts]
        return parsed[0] if len(parsed) == 1 and not isinstance(parsed[0], dict) else parsed
    if len(texts) > 1:
        raise Invalid(f"{name} is given {len(texts)} times. Give it once.", field=name)
    return _json(name, texts[0]) if shape == "nested" else texts[0]


def _list(texts: list[str]) -> list[str]:
    """One JSON array of strings stands for its items, as nested options do."""
    if len(texts) == 1 and texts[0].lstrip().startswith("["):
        with suppress(Invalid):
            parsed = _json("", texts[0])
            if isinstance(parsed, list) and all(isinstance(item, str) for item in parsed):
                return parsed
    return texts


def _json(name: str, text: str) -> Any:
    try:
        return parse_json(text.encode(), current_settings())
    except Malformed as error:
        raise Invalid(f"{name} must be JSON. {error.detail}", field=name) from None


@functools.cache
def _shapes(model: type[BaseModel]) -> dict[str, Shape]:
    fields = model.model_fields.items()
    return {field.alias or name: _shape(field.annotation) for name, field in fields}


def _shape(annotation: Any) -> Shape:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType, typing.Annotated):
        return _shape(arguments[0])
    if origin in (list, tuple):
        return "list" if _shape(arguments[0]) == "scalar" else "nested list"
    is_model = isinstance(annotation, type) and issubclass(annotation, BaseModel)
    return "nested" if origin is dict or is_model else "scalar"
