"""From a raw file to exports fetched over HTTP, which answer as the API does."""

import csv
import io
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import numpy as np
import onnxruntime
import pytest

from tests.exports.cases import aware
from tests.support.calls import get, predict
from tests.support.jobs import train

WHEN, JOB, DEBT = "seen at", 'it\'s a "job"', "debt"


def applications(rng, jobs, n):
    start = datetime(2024, 3, 1)
    return [
        {
            WHEN: str(start + timedelta(seconds=int(rng.integers(3 * 86_400)))),
            JOB: str(rng.choice(jobs)),
            DEBT: None if rng.random() < 0.15 else round(rng.random(), 2),
        }
        for _ in range(n)
    ]


@pytest.mark.slow
def test_label_probability_and_leaf_agree_with_the_api(service):
    rng, jobs = np.random.default_rng(0), ["clerk", "clerk", " Clerk", "nurse", "cook", "?"]
    file = io.StringIO()
    writer = csv.DictWriter(file, [WHEN, JOB, DEBT, "y"])
    writer.writeheader()
    for row in applications(rng, jobs, 900):
        signs = [row[WHEN] < "2024-03-02 09:30", "lerk" in row[JOB], (row[DEBT] or 1) > 0.7]
        writer.writerow({**row, "y": "bad" if sum(signs) >= 2 else "good"})
    dataset = service.client.post("/datasets", files={"file": ("a.csv", file.getvalue())}).json()
    job = train(service, dataset["id"], target="y", positive_class="bad", teacher="off")
    path = f"/trees/{job['recommended_tree_id']}"
    assert set(get(service, path)["features"]) == {WHEN, JOB, DEBT}

    records = applications(rng, [*jobs, "pilot"], 500)
    served = [
        (answer["label"], answer["probabilities"]["bad"], answer["leaf_id"])
        for answer in predict(service, path, records)["predictions"]
    ]

    def exported(format, **options):
        params = {"format": format, **options}
        return service.client.get(f"{path}/export", params=params).raise_for_status()

    outputs = ("label", "probability", "leaf_id")
    for dialect in ({}, {"dialect": "sqlite"}):
        selected = ", ".join(exported("sql", output=o, **dialect).text for o in outputs)
        query = f"SELECT {selected} FROM (SELECT ? AS `{WHEN}`, ? AS `{JOB}`, ? AS `{DEBT}`)"
        with closing(sqlite3.connect(":memory:")) as sqlite:
            assert [sqlite.execute(query, [*r.values()]).fetchone() for r in records] == served

    module = {}
    exec(exported("python").text, module)
    assert [
        (module["predict"](r), module["probabilities"](r)["bad"], module["leaf_id"](r))
        for r in records
    ] == served

    inputs = {
        WHEN: np.array([[aware(r[WHEN]).timestamp()] for r in records]),
        JOB: np.array([[r[JOB]] for r in records], dtype=object),
        DEBT: np.array([[r[DEBT]] for r in records], dtype=np.float64),
    }
    labels, rates, leaves = onnxruntime.InferenceSession(exported("onnx").content).run(None, inputs)
    assert list(zip(labels, rates[:, 0], leaves, strict=True)) == served
