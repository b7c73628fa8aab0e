"""X, y and what goes with them, checked as scikit-learn checks them and read as one table."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array, check_consistent_length

from mctree.messages import quote, refused
from mctree.model.arrays import Floats
from mctree.model.schema import Kind
from mctree.tables import ReadOptions, Table, frame_names, read_frame
from mctree.tables.formats.frames import has_names, is_records
from mctree.tables.values.spelling import fold


def plain(value: Any) -> Any:
    """With Python's types for NumPy's, such as a label taken from `classes_`."""
    if isinstance(value, Mapping):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def column_name(values: Any, default: str, taken: Sequence[str]) -> str:
    """A series' own name, if it has one."""
    name = getattr(values, "name", None)
    name = name.strip() if isinstance(name, str) else ""
    return unused_name(name or default, taken)


class Given(NamedTuple):
    """The rows that a method was called with."""

    X: Any
    y: NDArray[Any] | None
    weights: Floats | None
    exposure: Floats | None
    exposure_name: str  # that of a column of X only if the exposure is that very column
    events: Floats | None = None  # 1 or 0, where y is the time followed
    event_name: str | None = None
    target_name: str | None = None

    @classmethod
    def of(cls, X: Any, y: NDArray[Any] | None, sample_weight: Any, exposure: Any) -> Self:
        weights = None if sample_weight is None else _checked_weights(sample_weight)
        amounts = None if exposure is None else _one_a_row(exposure, "exposure")
        check_consistent_length(X, y, weights, amounts)
        name, names = column_name(exposure, "exposure", ()), frame_names(X)
        if amounts is None or name not in names or not _holds(X, name, amounts):
            name = unused_name(name, names)
        if y is None or y.dtype.names is None:
            return cls(X, y, weights, amounts, name)
        event, time = y.dtype.names
        for field in y.dtype.names:
            if field in names:
                finding = f"It has the column {quote(field)} of y, which gives the answer away."
                raise refused("X", f"{finding} Drop it.")
        return cls(X, y[time], weights, amounts, name, y[event].astype(float), event, time)

    def table(
        self, target: str, options: Mapping[str, Any], kinds: Mapping[str, Kind] | None
    ) -> tuple[Table, str | None]:
        """With the name of the column that holds the weights, unless all weigh alike.

        The job's `options` name the other columns that are not in X.
        """
        names, extra, weight_column = frame_names(self.X), {}, None
        if self.events is not None:
            extra[options["event_column"]] = self.events
        if self.exposure is not None and (exposure_column := options.get("exposure_column")):
            if exposure_column not in names:
                extra[exposure_column] = self.exposure
            elif not _holds(self.X, exposure_column, self.exposure):
                finding = f"Column {quote(exposure_column)} of X gives other exposures. Drop one."
                raise refused("exposure", finding)
        if self.weights is not None and self.weights.min() < self.weights.max():
            weight_column = unused_name("sample_weight", [*names, target, *extra])
            extra[weight_column] = self.weights
        reading = ReadOptions.parse({"kinds": kinds or {}})
        table = read_frame(self.X, self.y, target=target, options=reading, extra=extra)
        return table, weight_column


def _holds(X: Any, name: str, values: Floats) -> bool:
    if not has_names(X):
        return False
    column = [record.get(name) for record in X] if is_records(X) else X[name]
    return bool(np.array_equal(np.asarray(column), values))


def _one_a_row(given: Any, name: str) -> Floats:
    values: Floats = check_array(given, ensure_2d=False, dtype=np.float64, input_name=name)
    if values.ndim != 1:
        raise refused(name, f"It needs one number a row, but has the shape {values.shape}.")
    return values


def _checked_weights(sample_weight: Any) -> Floats:
    weights = _one_a_row(sample_weight, "sample_weight")
    if weights.min() < 0:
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
