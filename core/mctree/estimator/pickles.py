"""Opening the pickles of this release and of earlier ones."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from mctree.editing import with_event
from mctree.estimator.arguments import plain
from mctree.estimator.fitted import FIGURES, Fitted
from mctree.options import JobOptions

PICKLE_FORMAT = 2


def opened_attributes(state: Mapping[str, Any]) -> dict[str, Any]:
    attributes = dict(state["attributes"])
    if state["format"] == 1 and "_schema" in attributes:
        attributes = _from_format_1(attributes)
    if "_fitted" in attributes:
        attributes["_fitted"] = _fitted(attributes["_fitted"])
    return attributes


def _fitted(stored: Mapping[str, Any]) -> Fitted:
    fitted = Fitted.from_stored(stored)
    # Before schemas said so, the options held only an event that the user had named.
    if stored["schema"]["format"] <= 2 and fitted.options.get("positive_class") is not None:
        schema = with_event(fitted.schema, fitted.options["positive_class"])
        return replace(fitted, schema=schema)
    return fitted


def _from_format_1(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """The attributes of a fitted classifier that release 0.1.0 pickled, as format 2 has them."""
    kept = dict(attributes)
    schema = kept.pop("_schema")
    options = {name: kept[name] for name in JobOptions.model_fields if kept.get(name) is not None}
    kept["_fitted"] = {
        "schema": schema,
        "options": {**plain(options), "target": schema["target"], "objective": schema["objective"]},
        "trees": kept.pop("_trees"),
        "figures": [{name: tree[name] for name in FIGURES} for tree in kept.pop("frontier_")],
        "n_leaves": kept.pop("n_leaves_"),
        "own": None,
        "version": "0.1.0",
    }
    return kept
