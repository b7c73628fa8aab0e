"""Converts between the Open Inference Protocol's tensors and records."""

import json
import math
import struct
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, NonNegativeInt

from mctree.errors import Invalid, Malformed, OverLimit
from mctree.model.schema import Schema, label_key

Datatype = Literal[
    "BOOL", "UINT8", "UINT16", "UINT32", "UINT64", "INT8", "INT16", "INT32", "INT64",
    "FP16", "FP32", "FP64", "BYTES",
]  # fmt: skip
Parameters = dict[str, str | bool | int | float]


class TensorMetadata(BaseModel):
    name: str
    datatype: Datatype
    shape: list[int]


class Tensor(BaseModel):
    name: str
    datatype: Datatype
    shape: list[NonNegativeInt]
    parameters: Parameters | None = None
    data: list[Any] | None = None


def input_metadata(schema: Schema) -> list[dict[str, Any]]:
    return [
        {"name": f.name, "datatype": "FP64" if f.kind == "numeric" else "BYTES", "shape": [-1]}
        for f in schema.features
    ]


def output_metadata(schema: Schema) -> list[dict[str, Any]]:
    return [
        {"name": "label", "datatype": _label_datatype(schema), "shape": [-1]},
        {"name": "probabilities", "datatype": "FP64", "shape": [-1, len(schema.classes)]},
        {"name": "explanation", "datatype": "BYTES", "shape": [-1]},
    ]


def to_records(inputs: Sequence[Tensor], binary: bytes, max_records: int) -> list[dict[str, Any]]:
    """`binary` is what follows the JSON, where a client sends its data that way."""
    columns: dict[str, list[Any]] = {}
    offset = 0
    for tensor in inputs:
        if tensor.name in columns:
            raise _refusal(tensor, "is given twice")
        if tensor.shape[1:] not in ([], [1]):
            raise _refusal(tensor, "must have the shape [rows] or [rows, 1]: one input a column")
        n_rows = math.prod(tensor.shape)
        if n_rows > max_records:
            raise OverLimit(f"The request has more than {max_records:,} rows (MCTREE_MAX_RECORDS).")
        size = (tensor.parameters or {}).get("binary_data_size")
        if isinstance(size, int):
            values = _unpack(tensor, binary[offset : offset + size])
            offset += size
        else:
            values = [v[0] if isinstance(v, list) and len(v) == 1 else v for v in tensor.data or ()]
        if len(values) != n_rows:
            raise _refusal(tensor, f"has {len(values)} values, but its shape says {n_rows}")
        if columns and n_rows != len(first := next(iter(columns.values()))):
            raise _refusal(tensor, f"has {n_rows} rows, but the first input has {len(first)}")
        columns[tensor.name] = [_as_written(value, tensor.datatype) for value in values]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def output_tensor(
    metadata: dict[str, Any], predictions: Sequence[dict[str, Any]], schema: Schema
) -> dict[str, Any]:
    tensor = {**metadata, "shape": [len(predictions), *metadata["shape"][1:]]}
    if metadata["name"] == "label":
        labels = [prediction["label"] for prediction in predictions]
        tensor["data"] = list(map(label_key, labels)) if tensor["datatype"] == "BYTES" else labels
    elif metadata["name"] == "probabilities":
        tensor["parameters"] = {"classes": json.dumps(schema.classes)}
        tensor["data"] = [rate for p in predictions for rate in p["probabilities"].values()]
    else:
        tensor["data"] = [prediction["explanation"]["text"] for prediction in predictions]
    return tensor


def _label_datatype(schema: Schema) -> Datatype:
    if all(type(label) is bool for label in schema.classes):
        return "BOOL"
    if all(type(label) is int and abs(label) < 2**63 for label in schema.classes):
        return "INT64"
    return "FP64" if all(type(label) is float for label in schema.classes) else "BYTES"


def _as_written(value: Any, datatype: Datatype) -> Any:
    """NaN is a gap, and a narrow float is the decimal that was meant: FP32's 0.7 is below 0.7."""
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


def _unpack(tensor: Tensor, packed: bytes) -> list[Any]:
    try:
        if tensor.datatype == "BYTES":
            return list(_strings(packed))
        return list(np.frombuffer(packed, _dtype(tensor.datatype)).tolist())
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
