"""Every outcome through every route, with each reply held to the OpenAPI document."""

import csv
import io
import json
import shutil
import sqlite3
from contextlib import closing
from typing import NamedTuple, get_args
from xml.etree import ElementTree

import httpx
import numpy as np
import onnxruntime
import pypmml
import pytest
import schemathesis

from mctree.model.outcomes.base import OutcomeKind
from tests.outcomes.kinds import estimator, split_target
from tests.support.calls import cross_validated, get, post, predict, publish, refused, unused_name
from tests.support.jobs import train, upload
from tests.support.needs import need
from tests.support.outcomes import EXAMPLES, Example
from tests.support.predicting import asking
from tests.support.processes import wait_for

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]

QUICK = {"iterations": 60, "teacher": "off", "max_leaves": 8}


class Trained(NamedTuple):
    kind: str
    example: Example
    job: dict
    tree: str  # the path of the recommended one
    records: list[dict]  # new ones
    predictions: list[dict]

    @property
    def answer(self):
        """The field that a prediction is."""
        return "label" if self.kind == "class" else "value"

    def served(self, field=None):
        return [prediction[field or self.answer] for prediction in self.predictions]


@pytest.fixture(scope="module")
def api(service):
    document = schemathesis.openapi.from_url(f"{service.url}/openapi.json")

    def hold_to_the_document(reply: httpx.Response):
        reply.read()
        request = reply.request
        request.read()
        document.find_operation_by_path(request.method, request.url.path).validate_response(reply)

    service.client.event_hooks["response"].append(hold_to_the_document)
    yield service
    service.client.event_hooks["response"].remove(hold_to_the_document)


@pytest.fixture(scope="module", params=get_args(OutcomeKind))
def trained(request, api):
    example = EXAMPLES[request.param]()
    job = train(api, upload(api, example.records), **example.options, **QUICK)
    tree, records = f"/trees/{job['recommended_tree_id']}", EXAMPLES[request.param](60, 1).records
    predictions = predict(api, tree, records, counterfactuals=True)["predictions"]
    return Trained(request.param, example, job, tree, records, predictions)


def nodes(node):
    return [node, *(nodes(node["yes"]) + nodes(node["no"]) if "test" in node else [])]


def test_the_job_and_its_lists(api, trained):
    job, path = trained.job, f"/jobs/{trained.job['id']}"
    assert job["outcome"] == job["options"]["outcome"] == trained.kind
    assert job["id"] in [item["id"] for item in get(api, "/jobs")["items"]]
    assert job["metric"] in [metric["name"] for metric in get(api, "/vocabulary")["metrics"]]
    frontier = get(api, f"{path}/frontier")["items"]
    best = get(api, f"{path}/trees", limit=3)["items"][0]
    assert best["id"] == job["recommended_tree_id"] in [tree["id"] for tree in frontier]
    assert best["metrics"]["test"][job["metric"]] > frontier[0]["metrics"]["test"][job["metric"]]
    small = get(api, f"{path}/trees", max_leaves=2, exclude_features="region")["items"][0]
    assert small["features"] == trained.example.features[:1]
    assert get(api, f"/trees/{job['baseline_tree_id']}")["origin"] == "baseline"
    assert len(get(api, f"{path}/features")["items"]) == 3


def test_the_tree(api, trained):
    tree, metric = get(api, trained.tree), trained.job["metric"]
    assert tree["outcome"] == trained.kind
    every = nodes(tree["tree"]["root"])
    assert every[0]["n"] == sum(node["n"] for node in every if "test" not in node)
    by_id = {node["id"]: node[trained.answer] for node in every if "test" not in node}
    assert [by_id[leaf] for leaf in trained.served("leaf_id")] == trained.served()
    low, high = tree["metrics"]["test"]["intervals"][metric]
    assert low < tree["metrics"]["test"][metric] < high


def test_the_estimator_learns_the_same_tree(api, trained):
    model = estimator(trained.kind, trained.example, test_fraction=0.2, **QUICK)
    described, served = model.fit(*split_target(trained.example)).describe(), get(api, trained.tree)
    for part in ("tree", "metrics"):
        assert described[part] == served[part]


def test_a_prediction_is_explained(trained):
    for prediction in trained.predictions:
        assert ("probabilities" in prediction) == (trained.kind == "class")
        explanation = prediction["explanation"]
        assert "because" in explanation["text"]
        assert explanation["reasons"]
        assert explanation["counterfactuals"]


def test_editing(api, trained):
    path, tree = f"/jobs/{trained.job['id']}/trees", get(api, trained.tree)
    assert post(api, f"{path}/count", tree=tree["tree"])["metrics"] == tree["metrics"]
    stump = {"root": {"test": tree["tree"]["root"]["test"], "yes": {}, "no": {}}}
    own = post(api, path, 201, tree=stump, parent_id=tree["id"])
    assert [item["id"] for item in get(api, path, origin="user")["items"]] == [own["id"]]
    compared = post(api, f"{trained.tree}/evaluate", against=own["id"])
    assert compared["difference"] and compared["verdict"]["text"]
    again = post(api, "/jobs", 202, like=trained.job["id"], start_tree=stump, max_leaves=3)
    assert api.finished(again["id"])["status"] == "succeeded"


def test_evidence_and_the_report(api, trained):
    metric = trained.job["metric"]
    assert post(api, f"{trained.tree}/evaluate")["metrics"][metric] == pytest.approx(
        get(api, trained.tree)["metrics"]["test"][metric]
    )
    fresh = EXAMPLES[trained.kind](seed=2)
    dataset_id = upload(api, fresh.records)
    found = post(api, f"{trained.tree}/evaluate", dataset_id=dataset_id, by="region")
    assert found["psi"] < 0.1
    assert sum(group["n"] for group in found["groups"]) == len(fresh.frame)
    unlabelled = upload(api, [{**r, fresh.target: None} for r in fresh.records])
    assert post(api, f"{trained.tree}/evaluate", dataset_id=unlabelled)["metrics"] is None
    assert cross_validated(api, trained.job["id"], folds=2)["by_leaves"]
    query = {"by": "region", "dataset_id": dataset_id}
    report = api.client.get(f"{trained.tree}/report", params=query).raise_for_status().text
    assert "<svg" in report and "Cross-validation" in report
    assert not {"None", "nan", "inf"} & set(report.replace(">", " ").replace("<", " ").split())


def test_serving(api, trained):
    name, answer = unused_name(), trained.answer
    path = f"/models/{name}"
    assert publish(api, name, tree_id=trained.job["recommended_tree_id"])["outcome"] == trained.kind
    assert get(api, f"{path}/versions/1")["outcome"] == trained.kind
    served = predict(api, path, trained.records, counterfactuals=True)["predictions"]
    assert served == trained.predictions
    assert predict(api, path, trained.records[:1])["predictions"][0][answer] == served[0][answer]

    address, arguments = asking("file", name, trained.records)
    table = api.client.post(api.url + address, **arguments).raise_for_status().text
    assert [float(row[answer]) for row in csv.DictReader(io.StringIO(table))] == trained.served()

    address, arguments = asking("tensors", name, trained.records)
    outputs = api.client.post(api.url + address, **arguments).raise_for_status().json()["outputs"]
    assert {output["name"]: output["data"] for output in outputs}[answer] == trained.served()
    declared = api.client.get(f"{api.url}/v2/models/{name}").json()["outputs"]
    assert {output["name"] for output in outputs} <= {output["name"] for output in declared}

    n_served = 3 * len(trained.records) + 1
    wait_for(lambda: get(api, f"{path}/traffic")["n"] == n_served, "the counts", pause_s=0.3)
    assert "<svg" in api.client.get(f"{path}/versions/1/report").raise_for_status().text


def test_another_kind_of_outcome_is_not_published_over_this_one(api, trained):
    name, other = unused_name(), "count" if trained.kind == "number" else "number"
    publish(api, name, tree_id=trained.job["recommended_tree_id"])
    options = {"target": trained.example.target, "outcome": other, **QUICK}
    job = train(api, trained.job["dataset_id"], **options)
    reply = api.client.put(f"/models/{name}", json={"tree_id": job["recommended_tree_id"]})
    refused(reply, 409, other)


def exported(api, trained, format, **options):
    query = {"format": format, **options}
    return api.client.get(f"{trained.tree}/export", params=query).raise_for_status()


def test_every_export_agrees_with_the_service(api, trained):
    served, names = trained.served(), trained.example.features
    rows = [[record[name] for name in names] for record in trained.records]
    columns = ", ".join(f"? AS {name}" for name in names)
    with closing(sqlite3.connect(":memory:")) as sqlite:
        query = f"SELECT {exported(api, trained, 'sql').text} FROM (SELECT {columns})"
        assert [sqlite.execute(query, row).fetchone()[0] for row in rows] == served

    module = {}
    exec(exported(api, trained, "python").text, module)
    assert list(map(module["predict"], trained.records)) == served

    session = onnxruntime.InferenceSession(exported(api, trained, "onnx").content)
    inputs = {
        given.name: np.array(
            [[record[given.name]] for record in trained.records],
            dtype=object if given.name == "region" else float,
        )
        for given in session.get_inputs()
    }
    assert session.run([trained.answer], inputs)[0].ravel().tolist() == served

    document = json.loads(exported(api, trained, "json").text)
    assert document["root"] == get(api, trained.tree)["tree"]["root"]
    ElementTree.fromstring(exported(api, trained, "svg").content)
    for format in ("text", "dot", "svg"):
        assert names[0] in exported(api, trained, format).text


@pytest.fixture(scope="module")
def load_pmml():
    need(shutil.which("java"), "Java is not installed")
    yield pypmml.Model.fromString
    pypmml.Model.close()


def test_pmml_agrees_with_the_service(api, trained, load_pmml):
    model = load_pmml(exported(api, trained, "pmml").text)
    known = [{name: v for name, v in r.items() if v is not None} for r in trained.records]
    assert [dict(model.predict(record))[trained.answer] for record in known] == trained.served()
