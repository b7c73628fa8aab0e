"""X, y and sample_weight, checked as scikit-learn checks them and read as one table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from mctree.errors import Invalid
from mctree.messages import refused
from mctree.model.arrays import Floats
from mctree.model.rows import Label
from mctree.model.schema import Kind
from mctree.tables import ReadOptions, Table, frame_names, read_frame
from mctree.tables.formats.frames import has_names
from mctree.tables.values.spelling import fold


def plain(value: Any) -> Any:
    """With Python's types for NumPy's, such as a label taken from `classes_`."""
    if isinstance(value, Mapping):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def is_list_of_dicts(X: Any) -> bool:
    return isinstance(X, list | tuple) and has_names(X)


def target_name(X: Any, y: Any) -> str:
    name = getattr(y, "name", None)
    name = name.strip() if isinstance(name, str) else ""
    return unused_name(name or "target", frame_names(X))


def checked_labels(y: Any) -> NDArray[Any]:
    if y is None:
        raise Invalid("MCTreeClassifier requires y to be passed, but the target y is None.")
    labels: NDArray[Any] = column_or_1d(y, warn=True)
    check_array(labels, ensure_2d=False, dtype=None, input_name="y")
    check_classification_targets(labels)
    return labels


def as_in_y(classes: Sequence[Label], y: NDArray[Any]) -> NDArray[Any]:
    """The classes, with the type that y gave them."""
    labels = np.unique(y)
    places = {label: place for place, label in enumerate(labels.tolist())}
    return labels[[places[label] for label in classes]]


def read_table(
    X: Any,
    labels: NDArray[Any] | None,
    sample_weight: Any,
    target: str,
    kinds: Mapping[str, Kind] | None,
) -> tuple[Table, str | None]:
    """The table, and the name of the column that holds `sample_weight` unless all weigh alike."""
    weights = None if sample_weight is None else _checked_weights(sample_weight)
    check_consistent_length(X, labels, weights)
    named = None
    if weights is not None and weights.min() < weights.max():
        named = unused_name("sample_weight", [*frame_names(X), target]), weights
    reading = ReadOptions.parse({"kinds": kinds or {}})
    table = read_frame(X, labels, target=target, options=reading, weights=named)
    return table, named[0] if named else None


def _checked_weights(sample_weight: Any) -> Floats:
    weights: Floats = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.ndim != 1:
        finding = f"It needs one number a row, but has the shape {weights.shape}."
    elif weights.min() < 0:
        finding = f"Every weight must be 0 or more, but one is {weights.min():g}."
    elif not weights.any():
        finding = "Every weight is zero, so the rows count for nothing."
    else:
        return weights
    raise refused("sample_weight", finding)


def unused_name(name: str, names: Sequence[str]) -> str:
    taken = set(map(fold, names))
    while fold(name) in taken:
        name += "_"
    return name
