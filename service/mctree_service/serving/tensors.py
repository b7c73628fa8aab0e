"""Converts between the Open Inference Protocol's tensors and records."""

import itertools
import math
import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, NonNegativeInt

from mctree.errors import Invalid, Malformed, OverLimit
from mctree.limits import Limits
from mctree.model.outcomes.answers import Answers, Output

Datatype = Literal[
    "BOOL", "UINT8", "UINT16", "UINT32", "UINT64", "INT8", "INT16", "INT32", "INT64",
    "FP16", "FP32", "FP64", "BYTES",
]  # fmt: skip
Parameters = dict[str, Any]
Values = list[Any] | NDArray[Any]

_CELLS_A_PIECE = 50_000


class TensorMetadata(BaseModel):
    name: str
    datatype: Datatype
    shape: list[int]


class Tensor(BaseModel):
    name: str
    datatype: Datatype
    shape: list[NonNegativeInt] = Field(fail_fast=True)
    parameters: Parameters | None = None
    data: list[Any] | None = None


def input_metadata(answers: Answers, id_column: str | None) -> list[dict[str, Any]]:
    features = answers.schema.features
    ids = {id_column} - {None, *(feature.name for feature in features)}
    return [
        *(_metadata(f.name, "FP64" if f.kind == "numeric" else "BYTES") for f in features),
        *(_metadata(column, "FP64") for column in answers.row_outputs.values()),
        *(_metadata(str(column), "BYTES") for column in ids),
    ]


def output_metadata(answers: Answers, is_logged: bool) -> list[dict[str, Any]]:
    return [
        *(_metadata(o.name, _datatype(o), len(o.parts)) for o in answers.outputs),
        *(_metadata(name, "FP64") for name in answers.row_outputs),
        _metadata("explanation", "BYTES"),
        *([_metadata("decision_id", "BYTES")] if is_logged else []),
    ]


def _metadata(name: str, datatype: Datatype, width: int = 0) -> dict[str, Any]:
    return {"name": name, "datatype": datatype, "shape": [-1, width] if width else [-1]}


class _Records(Sequence[dict[str, Any]]):
    """Made as they are read: together they would take many times the request's memory."""

    def __init__(self, columns: Mapping[str, tuple[Values, Datatype]], n_rows: int) -> None:
        self._columns = columns
        self._n_rows = n_rows

    def __len__(self) -> int:
        return self._n_rows

    def __getitem__(self, row: Any) -> Any:
        return next(self._between(range(self._n_rows)[row], row + 1))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        step = max(_CELLS_A_PIECE // len(self._columns), 1)
        for start in range(0, self._n_rows, step):
            yield from self._between(start, start + step)

    def _between(self, start: int, stop: int) -> Iterator[dict[str, Any]]:
        columns = [_cells(values[start:stop], kind) for values, kind in self._columns.values()]
        return (dict(zip(self._columns, row, strict=True)) for row in zip(*columns, strict=True))


def as_records(inputs: Sequence[Tensor], binary: bytes, limits: Limits) -> Sequence[dict[str, Any]]:
    """`binary` is what follows the JSON, where a client sends its data that way."""
    columns: dict[str, tuple[Values, Datatype]] = {}
    offset, first_rows = 0, math.prod(inputs[0].shape[:2])
    for tensor in inputs:
        if tensor.name in columns:
            raise _refusal(tensor, "is given twice")
        if tensor.shape[1:] not in ([], [1]):
            raise _refusal(tensor, "must have the shape [rows] or [rows, 1]: one input a column")
        n_rows = math.prod(tensor.shape)
        if n_rows > limits.max_records:
            raise OverLimit(
                f"The request has more than {limits.max_records:,} rows (MCTREE_MAX_RECORDS)."
            )
        values: Values = tensor.data or []
        size = (tensor.parameters or {}).get("binary_data_size")
        if isinstance(size, int):
            values = _unpack(tensor, binary[offset : offset + size], n_rows)
            offset += size
        if len(values) != n_rows:
            raise _refusal(tensor, f"has {len(values)} values, but its shape says {n_rows}")
        if n_rows != first_rows:
            raise _refusal(tensor, f"has {n_rows} rows, but the first input has {first_rows}")
        columns[tensor.name] = values, tensor.datatype
    return _Records(columns, first_rows)


def _datatype(output: Output) -> Datatype:
    if not output.choices:
        return "FP64"
    if all(type(label) is bool for label in output.choices):
        return "BOOL"
    if all(type(label) is int and abs(label) < 2**63 for label in output.choices):
        return "INT64"
    return "FP64" if all(type(label) is float for label in output.choices) else "BYTES"


def _cells(values: Values, datatype: Datatype) -> list[Any]:
    listed = values.tolist() if isinstance(values, np.ndarray) else values
    if {float, list}.isdisjoint(map(type, listed)):
        return listed
    return [_as_written(value, datatype) for value in listed]


def _as_written(value: Any, datatype: Datatype) -> Any:
    """NaN is a gap, and a narrow float is the decimal that was meant: FP32's 0.7 is below 0.7."""
    if isinstance(value, list) and len(value) == 1:
        (value,) = value
    if not isinstance(value, float):
        return value
    if math.isnan(value):
        return None
    if datatype in ("FP16", "FP32"):
        with np.errstate(over="ignore"):
            narrow = _dtype(datatype).type(value)
        return float(str(narrow)) if float(narrow) == value else value
    return value


def _dtype(datatype: Datatype) -> np.dtype[Any]:
    return np.dtype(datatype.lower().replace("fp", "float")).newbyteorder("<")


def _unpack(tensor: Tensor, packed: bytes, n_rows: int) -> Values:
    try:
        if tensor.datatype == "BYTES":
            return list(itertools.islice(_strings(packed), n_rows + 1))
        return np.frombuffer(packed, _dtype(tensor.datatype))
    except (ValueError, struct.error):
        raise Malformed(f"The binary data of {tensor.name!r} is not {tensor.datatype}.") from None


def _strings(packed: bytes) -> Iterator[str]:
    offset = 0
    while offset < len(packed):
        (length,) = struct.unpack_from("<I", packed, offset)
        yield struct.unpack_from(f"{length}s", packed, offset + 4)[0].decode()
        offset += 4 + length


def _refusal(tensor: Tensor, fault: str) -> Invalid:
    return Invalid(f"Input {tensor.name!r} {fault}.", field="inputs")
