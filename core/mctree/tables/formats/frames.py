"""Data frames and arrays as sheets. No frame library is imported: any that has columns will do."""

import sys
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from mctree.errors import Invalid
from mctree.limits import Limits
from mctree.messages import quote
from mctree.tables.formats.arrow import cells_of_arrow
from mctree.tables.formats.records import sheet_of_records
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.cells import Cells, NotACell
from mctree.tables.sheet.sheet import Places, Sheet, SizeGuard, column_name, name_columns
from mctree.tables.values.spelling import fold

NO_LIMITS = Limits(**dict.fromkeys(Limits.model_fields, sys.maxsize))
_BLOCK_ROWS = 1024


def frame_names(X: Any) -> list[str]:
    """The names that the columns of `X` are known by: their own, or else x0, x1 and so on."""
    if has_names(X):
        return name_columns(_own_names(X), ReadOptions())[0]
    width = len(X.columns) if hasattr(X, "columns") else _matrix(X).shape[1]
    return [f"x{index}" for index in range(width)]


def has_names(X: Any) -> bool:
    if hasattr(X, "columns"):
        return all(isinstance(name, str) for name in _own_names(X))
    return is_records(X)


def sheet_of_frame(
    X: Any, names: Sequence[str] | None = None, wanted: Container[str] | None = None
) -> Sheet:
    """`names` is for columns that have none. Those not `wanted`, by folded name, stay empty."""
    if is_records(X):
        return sheet_of_records(X, SizeGuard(NO_LIMITS))
    if hasattr(X, "iloc") and hasattr(X, "columns"):
        series = [X.iloc[:, index] for index in range(X.shape[1])]
    elif has_names(X):
        series = [X[name] for name in _own_names(X)]
    else:
        X = _matrix(X)
        series = list(_by_column(X) if wanted is None else X.T)
    if names is None or has_names(X):
        names = frame_names(X)
    if len(names) != len(series):
        raise Invalid(f"X has {len(series)} features, but {len(names)} are expected as input.")
    if not series or not len(series[0]):
        shape = tuple(X.shape)
        what = "sample(s)" if series else "feature(s)"
        raise Invalid(f"X has 0 {what} (shape={shape}) while a minimum of 1 is required.")
    empty = Cells(pa.array([""]), np.zeros(1, np.uint8), np.zeros(len(series[0]), np.int32))
    columns = [
        cells_of(name, values) if wanted is None or fold(name) in wanted else empty
        for name, values in zip(names, series, strict=True)
    ]
    return Sheet(list(names), columns, Places("row"), typed=True)


def repeating_index(X: Any) -> dict[str, Cells]:
    """The levels of a pandas index that may say whose each row is."""
    found = {}
    for place in range(X.index.nlevels if hasattr(X, "iloc") else 0):
        level = X.index.get_level_values(place)
        # Numbers without a name are row numbers, which repeat where frames were joined.
        if level.dtype.kind in ("iufO" if level.name else "O") and not level.is_unique:
            name = column_name(str(level.name or "index"))
            cells = cells_of(name, level.astype(str).where(level.notna(), "").to_numpy(object))
            found[name] = replace(cells, declared="categorical")
    return found


def cells_of(name: str, series: Any) -> Cells:
    if (column := _as_arrow(series)) is not None:
        cells = cells_of_arrow(pa.field(name, column.type), column)
    else:
        # NumPy would turn nullable integers into floats, and a list of mixed types into text.
        has_own_types = not isinstance(getattr(series, "dtype", None), np.dtype)
        values = np.asarray(series, dtype=object if has_own_types else None)
        if values.ndim != 1:
            raise Invalid(f"{quote(name)} must be one column, but has the shape {values.shape}.")
        if values.dtype.kind == "c":
            raise Invalid(f"Complex data not supported: column {quote(name)}.")
        try:
            cells = Cells.of_values(values.tolist())
        except NotACell as error:
            error.args = (f"Column {quote(name)}: {error}",)
            raise
    if cells.is_numbers and np.isinf(cells.entries.to_numpy()).any():
        raise Invalid(f"Column {quote(name)} contains infinity. Use NaN for a missing value.")
    return cells


def _as_arrow(series: Any) -> pa.ChunkedArray | None:
    """None for Python objects of several types, and whatever else Arrow has no column for."""
    dtype = getattr(series, "dtype", None)
    with suppress(pa.ArrowException, TypeError, ValueError):
        if isinstance(dtype, np.dtype):
            kind = pa.string() if dtype.kind == "O" else None
            if dtype.kind != "U":  # Arrow would cut such text at a NUL
                return pa.chunked_array([pa.array(np.asarray(series), kind, from_pandas=True)])
        elif hasattr(series, "__arrow_c_stream__") and str(dtype) != "Object":
            return pa.chunked_array(series)
        elif hasattr(series, "iloc") or isinstance(series, pa.Array):
            return pa.chunked_array([pa.array(series)])
    return None


def _by_column(matrix: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    """Transposed in blocks that fit the cache. Column by column, it would be read once for each."""
    if matrix.flags.f_contiguous:
        return matrix.T
    columns = np.empty(matrix.shape[::-1], matrix.dtype)
    for start in range(0, len(matrix), _BLOCK_ROWS):
        columns[:, start : start + _BLOCK_ROWS] = matrix[start : start + _BLOCK_ROWS].T
    return columns


def _own_names(X: Any) -> list[Any]:
    if is_records(X):
        return list({str(name): None for record in X for name in record})
    return list(X.column_names if isinstance(X, pa.Table | pa.RecordBatch) else X.columns)


def is_records(X: Any) -> bool:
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
