"""A synthetic table, and the calls that most tests and benchmarks begin with."""

import csv
import hashlib
import io
from contextlib import closing
from typing import Any

import numpy as np

from mctree.store import Database
from mctree.store.sql_tables import candidates, jobs
from tests.support.processes import Endpoint

Json = dict[str, Any]

# Long enough to be caught in the middle. With move pruning, the search would soon be exhausted.
LONG_JOB: Json = {"method": "uct", "iterations": 80_000, "uct": {"move_pruning": None}}
ENDLESS_JOB: Json = LONG_JOB | {"iterations": 2_000_000}
RISK_JOB: Json = {
    "objective": "log_loss",
    "positive_class": "ill",
    "max_leaves": 6,
    "iterations": 30,
    "teacher": "off",
}
# What a cross-validation found, as opposed to when.
FOLD_FIGURES = ("by_leaves", "recommended", "baseline", "stability")


def patients(n_rows: int = 400, seed: int = 0) -> list[Json]:
    """Synthetic records with numbers, categories, gaps and a noisy `outcome` of three classes."""
    rng = np.random.default_rng(seed)
    records = []
    for _ in range(n_rows):
        age, dose = int(rng.integers(18, 90)), round(float(rng.gamma(2, 1.5)), 2)
        ward = str(rng.choice(["east", "north", "south", "west"]))
        risk = (age - 50) / 20 + (dose > 3) + (ward in ("east", "south")) + rng.normal(0, 0.7)
        records.append(
            {
                "age": age,
                "dose": None if rng.random() < 0.1 else dose,
                "ward": ward,
                "pulse": int(rng.normal(75, 12)),
                "smoker": str(rng.choice(["yes", "no"])),
                "outcome": "well" if risk < 0.6 else "ill" if risk < 2.2 else "critical",
            }
        )
    return records


def two_classes(n_rows: int = 400, seed: int = 0) -> list[Json]:
    """The same patients, each either `well` or `ill`."""
    return [
        r | {"outcome": "well" if r["outcome"] == "well" else "ill"} for r in patients(n_rows, seed)
    ]


def as_csv(records: list[Json]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(records[0]))
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue().encode()


def upload(api: Endpoint, records: list[Json]) -> str:
    reply = api.client.post("/datasets", json={"records": records})
    assert reply.status_code == 201, reply.text
    return str(reply.json()["id"])


def submit(api: Endpoint, dataset_id: str, **options: Any) -> str:
    """Without the further searches, which take time, unless `alternatives` is given."""
    usual: Json = {"dataset_id": dataset_id, "target": "outcome"}
    if options.get("method", "frontier") == "frontier":  # benchmarks ask earlier releases too
        usual["alternatives"] = False
    reply = api.client.post("/jobs", json=usual | options)
    assert reply.status_code == 202, reply.text
    return str(reply.json()["id"])


def train(api: Endpoint, dataset_id: str, **options: Any) -> Json:
    job = api.finished(submit(api, dataset_id, **options))
    assert job["status"] == "succeeded", job
    return job


def largest_tree(api: Endpoint, job: Json) -> Json:
    return dict(api.client.get(f"/jobs/{job['id']}/frontier").json()["items"][-1])


def serve_greedy_tree(api: Endpoint, name: str, records: list[Json], max_leaves: int) -> Json:
    """Publishes the largest tree that a greedy job finds, and returns it."""
    tree = largest_tree(
        api, train(api, upload(api, records), method="greedy", max_leaves=max_leaves)
    )
    api.client.put(f"/models/{name}", json={"tree_id": tree["id"]}).raise_for_status()
    return tree


def serve_quick_tree(api: Endpoint, name: str) -> Json:
    """Publishes a tree of the synthetic patients, and returns its job."""
    job = train(api, upload(api, patients()), method="c45")
    api.client.put(
        f"/models/{name}", json={"tree_id": job["recommended_tree_id"]}
    ).raise_for_status()
    return job


def candidates_digest(database_url: str, job_id: str) -> tuple[int, str]:
    """The number of rows that a job has stored, and a digest of all that they hold."""
    shown = [column for column in candidates.c if column is not candidates.c.run]
    query = (
        candidates.select()
        .with_only_columns(*shown)
        .join(jobs, jobs.c.run == candidates.c.run)
        .where(jobs.c.id == job_id)
        .order_by(candidates.c.seq)
    )
    with closing(Database(database_url)) as database, database.read() as connection:
        rows = [tuple(row) for row in connection.execute(query)]
    return len(rows), hashlib.sha256(repr(rows).encode()).hexdigest()
