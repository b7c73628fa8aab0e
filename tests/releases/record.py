"""Records this version's database and pickles, with their answers, for later versions to open.

Run `python -m tests.releases.record` once for each version that changes what is stored. Never
record an old version again: its files are the promise.
"""

import gzip
import json
import pickle
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from mctree import MCTreeClassifier, MCTreeRegressor, MCTreeSurvival, __version__
from tests.support.calls import cross_validated, every_item, get, post, predict, publish
from tests.support.jobs import as_csv, patients, train, upload
from tests.support.outcomes import claims, houses, relapses
from tests.support.processes import Service

FOLDER = Path(__file__).parent
KEYS = {"MCTREE_API_KEYS": "a-key-for-the-recorded-database"}  # its named keys lock the service
QUANTITIES = {"number": houses(200), "count": claims(400), "time": relapses(300)}


def visits(n_rows, seed):
    """Synthetic rows with every kind of column, and numbers as a spreadsheet writes them."""
    return [
        {
            **record,
            "patient": f"p{1000 * seed + row // 2}",
            "seen": f"{13 + row % 15}/{1 + record['age'] // 8:02}/2024",
            "bill": f"${record['age'] * 100 + record['pulse']:,}.50",
        }
        for row, record in enumerate(patients(n_rows, seed))
    ]


def fill(service):
    file = {"file": ("visits.csv", as_csv(visits(160, 0)))}
    dataset_id = service.client.post("/datasets", files=file).json()["id"]
    costs = {
        "error_costs": [{"actual": "critical", "predicted": "well", "cost": 5}],
        "features": {"dose": {"label": "daily dose", "unit": "mg", "cost": 2}},
    }
    jobs = [
        train(service, dataset_id, iterations=15, max_leaves=6, group_column="patient", **costs),
        train(service, dataset_id, method="uct", iterations=25, ignore=["age", "bill"]),
        train(service, dataset_id, method="c45", test_dataset_id=upload(service, visits(40, 1))),
    ]
    for job in jobs:
        publish(service, "triage", tree_id=job["recommended_tree_id"], note="Größe")
    publish(service, "triage", version=1)
    fill_with_evidence(service)
    fill_with_quantities(service)
    post(service, "/keys", 201, name="loans-app", role="predict", models=["risk"])
    return dataset_id, jobs


def fill_with_evidence(service):
    """A weighted risk job with folds and an edited tree, served as `risk`."""
    records = [
        r | {"outcome": r["outcome"] != "well", "weight": 1 + row % 3}
        for row, r in enumerate(visits(160, 3))
    ]
    job = train(
        service,
        upload(service, records),
        job_name="Größe",
        objective="log_loss",
        positive_class=True,
        iterations=15,
        max_leaves=6,
        weight_column="weight",
        ignore=["patient"],
        features={"age": {"monotone": "increasing"}, "smoker": {"levels": ["no", "yes"]}},
    )
    cross_validated(service, job["id"], folds=2)
    edit = {"parent_id": job["recommended_tree_id"], "threshold": 0.3, "note": "cut-off"}
    tree = post(service, f"/jobs/{job['id']}/trees", 201, **edit)
    for note in (None, "signed"):
        publish(service, "risk", tree_id=tree["id"], note=note)
    predict(service, "/models/risk", visits(30, 4))


def fill_with_quantities(service):
    """For each other outcome, a job with alternatives, and a model of that name with a log."""
    for name, example in QUANTITIES.items():
        options = {**example.options, "iterations": 10, "max_leaves": 4, "alternatives": True}
        job = train(service, upload(service, example.records), **options)
        publish(service, name, tree_id=job["recommended_tree_id"])
        log = {"log": {"id_column": "case"}}
        service.client.patch(f"/models/{name}", json=log).raise_for_status()
        cases = [record | {"case": f"c{row}"} for row, record in enumerate(example.records[:4])]
        predict(service, f"/models/{name}", cases)
        post(service, f"/models/{name}/outcomes", records=cases[:2])


def questions(service, dataset_id, jobs):
    records = {"records": [*visits(6, 2), {"ward": "annex"}]}
    for path in ("/datasets", "/jobs", "/models", "/models/triage"):
        yield "GET", path, None
    for version in get(service, "/models/triage")["versions"]:
        yield "GET", f"/models/triage/versions/{version['version']}", None
        yield "POST", f"/models/triage/versions/{version['version']}/predict", records
    risk = get(service, "/models/risk")
    for path in ("cross-validation", "trees?origin=user", "frontier"):
        yield "GET", f"/jobs/{risk['job_id']}/{path}", None
    for path in ("/models/risk/traffic", "/models/risk/versions/1", f"/trees/{risk['tree_id']}"):
        yield "GET", path, None
    yield "POST", f"/trees/{risk['tree_id']}/predict", records
    for path in ("/keys", "/events"):
        yield "GET", path, None
    for name, example in QUANTITIES.items():
        model = get(service, f"/models/{name}")
        for path in ("frontier", "alternatives"):
            yield "GET", f"/jobs/{model['job_id']}/{path}", None
        for path in ("versions/1", "decisions"):
            yield "GET", f"/models/{name}/{path}", None
        yield "POST", f"/trees/{model['tree_id']}/predict", {"records": example.records[:6]}
    for job in jobs:
        yield "GET", f"/jobs/{job['id']}/trees?limit=1000", None
        yield "GET", f"/jobs/{job['id']}/frontier?exclude_features=dose&min_recall=ill:0.3", None
        trees = every_item(service, f"/jobs/{job['id']}/trees")[::5]
        for tree_id in [job["baseline_tree_id"], *(tree["id"] for tree in trees)]:
            yield "GET", f"/trees/{tree_id}", None
            yield "POST", f"/trees/{tree_id}/predict", records
        every_row = {"dataset_id": dataset_id, "include_training_rows": True}
        yield "POST", f"/trees/{job['recommended_tree_id']}/evaluate", every_row


def record_database():
    with tempfile.TemporaryDirectory() as scratch:
        with Service(Path(scratch), KEYS) as service:
            answers = [
                [
                    method,
                    path,
                    body,
                    service.client.request(method, path, json=body).raise_for_status().json(),
                ]
                for method, path, body in questions(service, *fill(service))
            ]
        with closing(sqlite3.connect(Path(scratch, "data/mctree.sqlite"))) as database:
            database.executescript("DELETE FROM workers; UPDATE jobs SET worker = 'worker'")
            database.execute("VACUUM INTO ?", [f"{scratch}/copy"])
        stored = Path(scratch, "copy").read_bytes()
    keep("sqlite.gz", stored)
    keep("json.gz", json.dumps(answers).encode())


def record_pickles():
    """The classifier's is `VERSION.pickle`, and the others' `VERSION.OUTCOME.pickle`."""
    small = {"iterations": 15, "max_leaves": 4}
    people = patients(200)
    is_ill = ["well" if person.pop("outcome") == "well" else "ill" for person in people]
    fitted = {"pickle": (MCTreeClassifier(**small).fit(people, is_ill), people)}
    for name, example in QUANTITIES.items():
        frame, y = example.frame, example.frame[example.target]
        if name == "time":
            model, y = MCTreeSurvival(**small), frame[["status", example.target]]
            model.fit(frame[example.features], y.assign(status=y["status"] == 2))
        else:
            model = MCTreeRegressor(exposure_column=example.options.get("exposure_column"), **small)
            model.fit(frame.drop(columns=example.target), y)
        records = [{name: r[name] for name in example.features} for r in example.records]
        fitted[f"{name}.pickle"] = model, records
    for suffix, (model, records) in fitted.items():
        answers = list(zip(records[:20], model.explain(records[:20]), strict=True))
        keep(suffix, pickle.dumps(model))
        keep(f"{suffix}.json.gz", json.dumps(answers).encode())


def keep(suffix, content):
    with (FOLDER / f"{__version__}.{suffix}").open("xb") as file:
        file.write(gzip.compress(content, mtime=0) if suffix.endswith(".gz") else content)


if __name__ == "__main__":
    record_database()
    record_pickles()
