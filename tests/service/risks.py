"""A synthetic table of two classes, and a quick job on it."""

from tests.support.jobs import patients

RISK_JOB = {
    "objective": "log_loss",
    "positive_class": "ill",
    "max_leaves": 6,
    "iterations": 30,
    "teacher": "off",
}


def two_classes(n_rows=400, seed=0):
    return [
        r | {"outcome": "well" if r["outcome"] == "well" else "ill"} for r in patients(n_rows, seed)
    ]
