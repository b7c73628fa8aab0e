import csv
import io
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.calls import (
    counted_leaves,
    every_item,
    get,
    post,
    predict,
    publish,
    refused,
    unused_name,
)
from tests.support.jobs import as_csv, largest_tree, patients
from tests.support.logs import as_cases, start_log

CASES = as_cases(patients(40, seed=3), "outcome")
N_MODELS = 8


@pytest.fixture(scope="module")
def tree_id(api, job):
    return largest_tree(api, job)["id"]


@pytest.fixture(scope="module")
def logged_names(api, tree_id):
    """Started together, since each start waits for other processes."""
    names = [unused_name() for _ in range(N_MODELS)]
    for name in names:
        publish(api, name, tree_id=tree_id)
    with ThreadPoolExecutor(N_MODELS) as pool:
        list(pool.map(lambda name: start_log(api, name, keep_days=30), names))
    return names


@pytest.fixture
def name(logged_names):
    return logged_names.pop()


def logged(api, name, **query):
    """Oldest first."""
    return every_item(api, f"/models/{name}/decisions", **query)[::-1]


def as_tensors(records):
    columns = {name: [record[name] for record in records] for name in records[0]}
    shape = [len(records)]
    return [{"name": n, "datatype": "BYTES", "shape": shape, "data": d} for n, d in columns.items()]


def test_a_model_keeps_nothing_unless_asked(api, tree_id):
    publish(api, name := unused_name(), tree_id=tree_id)
    [answer] = predict(api, f"/models/{name}", CASES[:1])["predictions"]
    assert "decision_id" not in answer
    assert answer["warnings"][-1]["code"] == "unknown_field"
    assert (get(api, f"/models/{name}")["log"], logged(api, name)) == (None, [])
    refused(api.client.post("/datasets", json={"model": name}), 422, "no decisions")
    for column, fault in ("Outcome", "outcome"), ("age", "tested"), (" ", "empty"):
        refused(
            api.client.patch(f"/models/{name}", json={"log": {"id_column": column}}), 422, fault
        )
    refused(api.client.patch(f"/models/{name}", json={"log": {"keep_days": 0}}), 422, "keep_days")
    refused(api.client.patch("/models/nothing", json={"log": {}}), 404, "nothing")


def test_every_way_of_asking_is_logged_once_with_what_it_answered(api, name, job):
    path, file = f"/models/{name}", {"file": as_csv(CASES[:3])}
    answers = [
        *predict(api, path, CASES[:1], strict=True)["predictions"],
        *predict(api, path, CASES[:2], reasons_for="ill")["predictions"],
        *predict(api, f"{path}/versions/1", CASES, counterfactuals=True)["predictions"],
        *api.client.post(
            f"{path}/predict", files=file, headers={"Accept": "application/json"}
        ).json()["predictions"],
    ]
    table = api.client.post(f"{path}/predict", files=file, data={"strict": "true"})
    said = [(r["decision_id"], r["explanation"]) for r in csv.DictReader(io.StringIO(table.text))]
    for records in CASES[:2], CASES:
        reply = post(api, f"{api.url}/v2{path}/infer", inputs=as_tensors(records))
        outputs = {output["name"]: output["data"] for output in reply["outputs"]}
        said += zip(outputs["decision_id"], outputs["explanation"], strict=True)
    assert "decision_id" not in predict(api, path, CASES[:1], trial=True)["predictions"][0]
    publish(api, name, tree_id=job["baseline_tree_id"])

    decisions = logged(api, name, limit=7)
    assert [decision["prediction"] for decision in decisions[: len(answers)]] == answers
    rest = decisions[len(answers) :]
    assert [(d["id"], d["prediction"]["explanation"]["text"]) for d in rest] == said
    assert len(said) == 45
    assert get(api, f"/decisions/{answers[0]['decision_id']}") == decisions[0]
    shown = {"model": name, "version": 1, "case_id": "c0", "record": CASES[0], "outcome": None}
    assert shown.items() <= decisions[0].items()
    [later] = predict(api, path, CASES[:1])["predictions"]
    assert get(api, f"/decisions/{later['decision_id']}")["version"] == 2


def test_a_refused_request_leaves_nothing_and_a_record_keeps_only_known_fields(api, name):
    def ask(*records, **options):
        return api.client.post(f"/models/{name}/predict", json={"records": records, **options})

    refused(ask(CASES[0], CASES[1] | {"age": "old"}), 422, "age")
    refused(ask(CASES[0], CASES[1] | {"ward": "moon", "age": None}, strict=True), 422)
    refused(ask(CASES[0], reasons_for="purple"), 422, "purple")
    refused(ask({"case": "alone"}), 422, "names no column")
    for odd in [1], 1.5, True, "x" * 201:
        refused(ask(CASES[0], CASES[1] | {"case": odd}), 422, "case id", "record 2")
    assert logged(api, name) == []

    sent = [{"CASE": 17.0, "Age": 40, "note": "secret"}, {"age": 40}, {"case": 2**70, "age": 40}]
    answers = ask(*sent).json()["predictions"]
    assert "no_case_id" in [warning["code"] for warning in answers[1]["warnings"]]
    decisions = logged(api, name)
    assert [decision["prediction"] for decision in decisions] == answers
    assert [decision["case_id"] for decision in decisions] == ["17", None, str(2**70)]
    assert [decision["record"] for decision in decisions] == [{"CASE": 17, "Age": 40}, *sent[1:]]


def test_a_retry_gets_the_same_decisions_even_after_a_publish(api, name, job):
    def ask(records, key="k", path=f"/models/{name}/predict"):
        return api.client.post(path, json={"records": records}, headers={"Idempotency-Key": key})

    with ThreadPoolExecutor(4) as pool:
        [first] = {reply.text for reply in pool.map(ask, [CASES[:2]] * 4)}
    long = ask(CASES, "long").text
    assert ask(CASES, "long").text == long
    refused(ask(CASES[1:3]), 422, "other records")
    assert counted_leaves(api, name).total() == 42
    publish(api, name, tree_id=job["baseline_tree_id"])
    assert (ask(CASES[:2]).text, ask(CASES, "long").text) == (first, long)
    refused(ask(CASES[:2], path=f"/models/{name}/versions/2/predict"), 409, "Version 1")
    assert len(logged(api, name)) == 42


def test_decisions_are_found_by_case_and_time_and_erased_by_case(api, name):
    path = f"/models/{name}/decisions"
    for records in CASES[:2], CASES[:1]:
        predict(api, f"/models/{name}", records)
    first, other, last = logged(api, name)
    assert logged(api, name, case_id="c0") == [first, last]
    day = datetime.fromisoformat(last["at"]).astimezone(UTC).date()
    assert logged(api, name, since=day, until=day)[-1] == last
    assert logged(api, name, since=day + timedelta(1)) == logged(api, name, until=first["at"]) == []
    refused(api.client.get(path, params={"since": "Tuesday"}), 422, "since")
    refused(api.client.get(path, params={"cursor": "1"}), 422, "cursor")
    refused(api.client.delete(path), 422, "case_id")

    assert api.client.delete(path, params={"case_id": "c0"}).status_code == 204
    refused(api.client.delete(path, params={"case_id": "c0"}), 404, "c0")
    refused(api.client.get(f"/decisions/{first['id']}"), 404)
    assert logged(api, name) == [other]
    events = get(api, "/events", model=name)
    assert [event["action"] for event in events["items"]] == ["erase_case", "change_log", "publish"]
    assert "'c0'" not in str(events)


def test_outcomes_are_matched_replaced_and_checked(api, name):
    def send(*records):
        return api.client.post(f"/models/{name}/outcomes", json={"records": records})

    def outcomes():
        return [(decision["outcome"] or {}).get("outcome") for decision in logged(api, name)]

    answers = predict(api, f"/models/{name}", [*CASES[:3], CASES[0]])["predictions"]
    file = b"Case,outcome,when\nc0,ILL,03/04/2025\nc1,well,04/05/2025\nc9,well,\n"
    reply = api.client.post(f"/models/{name}/outcomes", files={"file": file}).json()
    assert (reply["n_matched"], reply["n_unmatched"], reply["unmatched"]) == (2, 1, ["c9"])
    assert outcomes() == ["ill", "well", None, "ill"]
    one = {"decision_id": answers[3]["decision_id"], "case": "c0", "outcome": "critical"}
    assert send(one, {"case": "c1", "outcome": None}).json()["n_matched"] == 2
    assert outcomes() == ["ill", None, None, "critical"]

    good = [{"case": case, "outcome": "well"} for case in ("c0", "c1")]
    refused(send(*good, {"case": "c2", "outcome": "wel"}), 422, "wel", "row 3")
    refused(send(*good, {"case": "c0", "outcome": "ill"}), 422, "two different")
    refused(send(*good, {"outcome": "ill"}), 422, "row 3")
    refused(send({"case": "c0", "outcom": "ill"}), 422, "outcom")
    refused(send({"cas": "c0", "outcome": "ill"}), 422, "decision_id")
    assert outcomes() == ["ill", None, None, "critical"]


def test_a_stopped_log_keeps_its_decisions_and_a_purge_takes_them(api, name, tree_id):
    path = f"/models/{name}"
    [answer] = predict(api, path, CASES[:1])["predictions"]
    assert get(api, path)["log"] == {"id_column": "case", "keep_days": 30}
    stopped = api.client.patch(path, json={"log": None}).json()
    assert (stopped["log"], stopped["has_decisions"]) == (None, True)
    assert "decision_id" not in predict(api, path, CASES[:1])["predictions"][0]
    assert [decision["prediction"] for decision in logged(api, name)] == [answer]
    for sent, days in (({}, 30), ({"keep_days": None}, None)):
        restarted = api.client.patch(path, json={"log": sent}).json()
        assert restarted["log"] == {"id_column": "case", "keep_days": days}

    api.client.delete(path, params={"purge": True}).raise_for_status()
    publish(api, name, tree_id=tree_id)
    refused(api.client.get(f"/decisions/{answer['decision_id']}"), 404)
    assert (logged(api, name), get(api, path)["has_decisions"]) == ([], False)


def test_a_log_is_evaluated_as_its_cases_would_be_if_uploaded(api, name, job):
    path, later = f"/models/{name}", as_cases(patients(90, seed=4))
    predict(api, path, as_cases(later, "outcome"))
    post(api, f"{path}/outcomes", records=later)
    refused(api.client.post("/datasets", json={"model": name, "until": "2020-01-01"}), 422)
    refused(api.client.post("/datasets", json={"model": name, "sinc": "2020"}), 422, "since")
    of_log = post(api, "/datasets", 201, model=name)
    never = [column["name"] for column in of_log["columns"] if column["left_out"]]
    assert never == ["case", "decided_at", "decision_id"]
    ours, theirs = (
        post(api, f"{path}/evaluate", dataset_id=one["id"], against=job["baseline_tree_id"])
        for one in (of_log, post(api, "/datasets", 201, records=later))
    )
    assert ours == theirs
