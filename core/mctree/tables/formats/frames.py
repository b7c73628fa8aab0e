"""Data frames and arrays as sheets. No frame library is imported: any that has columns will do."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from mctree.errors import Invalid
from mctree.limits import Limits
from mctree.tables.formats.records import sheet_of_records
from mctree.tables.messages import quote
from mctree.tables.sheet.cells import BOOLEAN, Cells
from mctree.tables.sheet.sheet import Places, Sheet, SizeGuard, name_columns

NO_LIMITS = Limits(**dict.fromkeys(Limits.model_fields, sys.maxsize))


def frame_names(X: Any) -> list[str]:
    """The names that the columns of `X` are known by: their own, or else x0, x1 and so on."""
    if _is_records(X):
        return name_columns(list({str(name): None for record in X for name in record}))[0]
    if has_names(X):
        return name_columns(list(X.columns))[0]
    width = len(X.columns) if hasattr(X, "columns") else _matrix(X).shape[1]
    return [f"x{index}" for index in range(width)]


def has_names(X: Any) -> bool:
    if hasattr(X, "columns"):
        return all(isinstance(name, str) for name in X.columns)
    return _is_records(X)


def sheet_of_frame(X: Any, names: Sequence[str] | None = None) -> Sheet:
    """`names` is for columns that have none of their own."""
    if _is_records(X):
        return sheet_of_records(X, SizeGuard(NO_LIMITS))
    if hasattr(X, "iloc") and hasattr(X, "columns"):
        series = [X.iloc[:, index] for index in range(X.shape[1])]
    elif has_names(X):
        series = [X[name] for name in X.columns]
    else:
        X = _matrix(X)
        series = list(X.T)
    if names is None or has_names(X):
        names = frame_names(X)
    if len(names) != len(series):
        raise Invalid(f"X has {len(series)} features, but {len(names)} are expected as input.")
    if not series or not len(series[0]):
        shape = tuple(X.shape)
        what = "sample(s)" if series else "feature(s)"
        raise Invalid(f"X has 0 {what} (shape={shape}) while a minimum of 1 is required.")
    columns = [cells_of(name, values) for name, values in zip(names, series, strict=True)]
    return Sheet(list(names), columns, Places("row"), typed=True)


def cells_of(name: str, series: Any) -> Cells:
    # NumPy would turn nullable integers into floats, and a list of mixed types into text.
    has_own_types = not isinstance(getattr(series, "dtype", None), np.dtype)
    values = np.asarray(series, dtype=object if has_own_types else None)
    if values.ndim != 1:
        raise Invalid(f"{quote(name)} must be one column, but has the shape {values.shape}.")
    if values.dtype.kind == "c":
        raise Invalid(f"Complex data not supported: column {quote(name)}.")
    if values.dtype.kind == "b":
        return Cells.of_texts(pa.array(values).cast(pa.string()), BOOLEAN)
    if values.dtype.kind == "m":
        values = values / np.timedelta64(1, "s")
    if values.dtype.kind in "iuf":
        cells = Cells.of_numbers(values)
    elif values.dtype.kind in "MS":
        texts = values.astype("datetime64[us]" if values.dtype.kind == "M" else values.dtype)
        cells = Cells.of_values([None if t == "NaT" else t for t in texts.astype(str).tolist()])
    else:
        cells = Cells.of_values(values.tolist())
    if cells.is_numbers and np.isinf(cells.entries.to_numpy()).any():
        raise Invalid(f"Column {quote(name)} contains infinity. Use NaN for a gap.")
    return cells


def _is_records(X: Any) -> bool:
    return isinstance(X, list | tuple) and bool(X) and isinstance(X[0], dict)


def _matrix(X: Any) -> np.ndarray[Any, Any]:
    if hasattr(X, "toarray"):
        raise TypeError("Sparse data is not supported. Pass a dense array, such as X.toarray().")
    matrix = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
    if matrix.ndim != 2:
        raise Invalid(
            f"Expected a 2D array of rows and columns, got a {matrix.ndim}D array instead. "
            "Reshape your data, with X.reshape(1, -1) if it is one row."
        )
    return matrix
