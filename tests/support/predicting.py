"""Every way of asking a model for predictions."""

from typing import Any

from tests.support.jobs import Json, as_csv

WAYS = ("records", "query", "form", "file", "tensors")


def asking(way: str, name: str, records: list[Json], **options: Any) -> tuple[str, Json]:
    """The path, and the arguments of httpx's `post`."""
    if way == "tensors":
        inputs = [_tensor(column, [record[column] for record in records]) for column in records[0]]
        return f"/v2/models/{name}/infer", {"json": {"inputs": inputs, "parameters": options}}
    sent: dict[str, Json] = {
        "records": {"json": {"records": records, **options}},
        "query": {"json": {"records": records}, "params": options},
        "form": {"files": {"file": as_csv(records)}, "data": options},
        "file": {"content": as_csv(records), "params": options},
    }
    return f"/api/v1/models/{name}/predict", sent[way]


def _tensor(name: str, values: list[Any]) -> Json:
    datatype = "BYTES" if isinstance(values[0], str) else "FP64"
    return {"name": name, "datatype": datatype, "shape": [len(values)], "data": values}
