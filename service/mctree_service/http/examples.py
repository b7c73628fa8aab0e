"""Request bodies that /docs offers, by the name of their model. The first works as it stands."""

from typing import Any

_TABLE = [
    {"age": age, "income": income, "repaid": repaid}
    for age, income, repaid in [
        (23, 18000, "no"),
        (25, 21000, "no"),
        (31, 19000, "no"),
        (38, 24000, "no"),
        (52, 22000, "no"),
        (27, 47000, "yes"),
        (35, 52000, "yes"),
        (41, 61000, "yes"),
        (48, 44000, "yes"),
        (60, 58000, "yes"),
    ]
]
_AGES = {"name": "age", "datatype": "FP64", "shape": [1], "data": [30]}

EXAMPLES: dict[str, dict[str, Any]] = {
    "DatasetRequest": {"A small synthetic table": {"name": "example", "records": _TABLE}},
    "JobRequest": {
        "On a small synthetic table": {"target": "repaid", "records": _TABLE},
        "On a dataset: give its id": {"dataset_id": "data_", "target": "repaid"},
    },
    # No record suits every tree, since one that names none of its columns is refused.
    "PredictRequest": {
        "No records yet: add objects of your columns": {"records": []},
        "For a tree of the example table": {"records": [{"age": 30, "income": 25000}]},
    },
    "InferRequest": {"For a tree of the example table": {"inputs": [_AGES]}},
    "KeyRequest": {"For a program": {"name": "loans-app", "role": "predict", "models": ["loans"]}},
    "PublishRequest": {"Give a tree's id": {"tree_id": "tree_"}},
}
