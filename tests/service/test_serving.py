"""What every way of asking for predictions shares: options, pieces, and naming the version."""

import csv
import io
import json

import pytest

from tests.support.calls import get, predict, publish, refused
from tests.support.jobs import as_csv, patients, train, upload
from tests.support.predicting import WAYS, asking
from tests.support.processes import wait_for

PATH = "/models/served"
COMPLETE = [record for record in patients(60, seed=2) if record["dose"] is not None]


@pytest.fixture(scope="module", autouse=True)
def second_version(service):
    """Its first leaf holds only the few who are 18."""
    job = train(service, upload(service, patients()), method="c45")
    learned = get(service, f"/trees/{job['recommended_tree_id']}")["tree"]["root"]
    root = {"test": {"feature": "age", "op": "<", "threshold": 19}, "yes": {}, "no": learned}
    own = service.client.post(f"/jobs/{job['id']}/trees", json={"tree": {"root": root}}).json()
    for tree_id in (job["recommended_tree_id"], own["id"]):
        publish(service, "served", tree_id=tree_id)


def test_reasons_argue_toward_the_class_that_is_asked_for(service):
    def codes(**options):
        answers = predict(service, PATH, COMPLETE, **options)["predictions"]
        return [[reason["code"] for reason in p["explanation"]["reasons"]][:4] for p in answers]

    sent = {"files": {"file": as_csv(COMPLETE)}, "data": {"reasons_for": "critical"}}
    rows = csv.DictReader(io.StringIO(service.client.post(f"{PATH}/predict", **sent).text))
    in_csv = [[row[f"reason_{i}"] for i in (1, 2, 3, 4) if row[f"reason_{i}"]] for row in rows]
    assert in_csv == codes(reasons_for="critical") != codes()
    slip = {"records": COMPLETE[:1], "reasons_for": "critcal"}
    refused(service.client.post(f"{PATH}/predict", json=slip), 422, "'critical'")


def test_small_leaves_and_far_values_only_warn_under_strict(service):
    records = [COMPLETE[0] | {"age": age} for age in (18, 5000)]
    answers = predict(service, PATH, records, strict=True)["predictions"]
    assert {w["code"] for p in answers for w in p["warnings"]} == {"small_leaf", "out_of_range"}


def test_a_long_answer_comes_in_pieces_and_a_fault_in_its_last_row_refuses_it(service):
    few = [*COMPLETE, COMPLETE[0] | {"colour": "red"}]
    reply = service.client.post(f"{PATH}/predict", json={"records": few * 50})
    assert reply.headers["Transfer-Encoding"] == "chunked"
    assert reply.json()["predictions"] == predict(service, PATH, few)["predictions"] * 50
    late = {"records": [*COMPLETE * 50, COMPLETE[0] | {"ward": "annex"}], "strict": True}
    refused(service.client.post(f"{PATH}/predict", json=late), 422, "annex")


def test_a_csv_answer_has_the_whole_files_warnings_in_a_header(service):
    sent = {"content": b"pulse,ward\n70,east\n", "params": {"allow_absent_columns": True}}
    reply = service.client.post(f"{PATH}/predict", **sent)
    assert "'age'" in json.loads(reply.headers["X-Warnings"])[0]["message"]


@pytest.mark.parametrize("way", WAYS)
def test_a_misspelt_column_is_refused_unless_absent_columns_are_allowed(service, way):
    def ask(**options):
        records = [{name.replace("age", "agee"): value for name, value in COMPLETE[0].items()}]
        path, sent = asking(way, "served", records, **options)
        return service.client.post(service.url + path, **sent)

    refusal, answer = ask(), ask(allow_absent_columns=True)
    assert (refusal.status_code, answer.status_code) == (422, 200)
    assert all(word in refusal.text for word in ("'age'", "'agee'", "allow_absent_columns"))
    assert "missing" in answer.text


def counted(service):
    series = 'mctree_predictions_total{model="served",version="2"} '
    lines = service.client.get(f"{service.url}/metrics").text.splitlines()
    return sum(float(line.removeprefix(series)) for line in lines if line.startswith(series))


@pytest.mark.parametrize("way", WAYS)
def test_a_trial_is_answered_alike_but_not_counted(service, way):
    def answer(trial):
        path, sent = asking(way, "served", COMPLETE[:3], trial=trial)
        reply = service.client.post(service.url + path, headers={"X-Request-Id": "r"}, **sent)
        counts = [get(service, f"{PATH}/traffic")["n"], counted(service)]
        return reply.raise_for_status().content, counts

    content, counts = answer(trial=False)
    assert answer(trial=True) == (content, counts)
    assert answer(trial=False) == (content, [count + 3 for count in counts])


def test_the_reply_the_log_and_the_metrics_name_the_version(service):
    before, age = counted(service), {"name": "age", "datatype": "FP64", "shape": [1], "data": [30]}
    replies = [
        service.client.post(f"{PATH}/predict", json={"records": COMPLETE[:1]}),
        service.client.post(f"{PATH}/predict", files={"file": as_csv(COMPLETE[:2])}),
        service.client.post(f"{service.url}/v2{PATH}/infer", json={"inputs": [age]}),
    ]
    assert counted(service) == before + 4
    for reply in replies:
        assert reply.headers["X-Model-Version"] == "2"
        event = wait_for(lambda reply=reply: logged(service, reply), "its line in the log")
        assert (event["name"], event["version"]) == ("served", 2)


def logged(service, reply):
    lines = service.process.log().splitlines()
    return next((json.loads(line) for line in lines if reply.headers["X-Request-Id"] in line), None)
