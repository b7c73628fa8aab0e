import csv
import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest

from mctree.settings import Settings
from mctree_service.app import create_app
from tests.support.calls import every_item, get, predict, publish, refused, unused_name
from tests.support.jobs import as_csv, patients, serve_quick_tree, train, upload

CASES = patients(30, seed=7)


@pytest.fixture
def name():
    return unused_name()


@pytest.fixture(scope="module")
def tree_ids(api, job):
    return [tree["id"] for tree in get(api, f"/jobs/{job['id']}/frontier")["items"]]


def test_versions_are_added_served_and_rolled_back(api, name, tree_ids):
    first = publish(api, name, tree_id=tree_ids[1], note="first \0 <b>")
    assert (first["version"], first["note"]) == (1, "first \0 <b>")
    assert publish(api, name, tree_id=tree_ids[1]) == first
    assert predict(api, f"/models/{name}", CASES)["tree_id"] == tree_ids[1]
    assert publish(api, name, tree_id=tree_ids[4])["version"] == 2
    assert predict(api, f"/models/{name}", CASES)["model"] == {"name": name, "version": 2}
    assert publish(api, name, version=1)["version"] == 3
    history = [(v["version"], v["tree_id"]) for v in get(api, f"/models/{name}")["versions"]]
    assert history == [(1, tree_ids[1]), (2, tree_ids[4]), (3, tree_ids[1])]
    assert predict(api, f"/models/{name}/versions/2", CASES)["tree_id"] == tree_ids[4]


def test_a_rollback_names_its_source_and_keeps_its_note(api, name, tree_ids):
    assert publish(api, name, tree_id=tree_ids[1], note="approved in May")["restores"] is None
    publish(api, name, tree_id=tree_ids[2], note="on trial")
    back = publish(api, name, version=1)
    assert (back["version"], back["restores"], back["note"]) == (3, 1, "approved in May")
    assert publish(api, name, version=2, note="again")["note"] == "again"
    assert [v["restores"] for v in get(api, f"/models/{name}")["versions"]] == [None, None, 1, 2]


def test_if_match_is_held_against_the_latest_version(api, name, tree_ids):
    def put(tag, tree):
        return api.client.put(path, json={"tree_id": tree_ids[tree]}, headers={"If-Match": tag})

    path = f"/models/{name}"
    for tag in ('"1"', "*"):
        refused(put(tag, 1), 412, "no versions")
    assert put('"0"', 1).headers["ETag"] == api.client.get(path).headers["ETag"] == '"1"'
    for tag in ('"0"', '"2"', '"9999999999"'):
        refused(put(tag, 2), 412, "is 1")
    for tag in ("", '"one"', '"1', '"1",', '"-1"', "1" * 5000):
        refused(put(tag, 2), 400, "If-Match")
    for version, tag in enumerate(('"1"', 'W/"2"', "3", '"1", "4"', "*"), start=2):
        assert put(tag, 1 + version % 2 + 1).json()["version"] == version
    refused(api.client.delete(path, headers={"If-Match": '"5"'}), 412, "is 6")
    assert api.client.delete(path, headers={"If-Match": '"6"'}).status_code == 204
    assert api.client.get(f"{path}?include_stopped=true").headers["ETag"] == '"6"'
    refused(put('"0"', 1), 412, "is 6")
    api.client.delete(f"{path}?purge=true").raise_for_status()
    refused(put('"6"', 1), 412, "no versions")
    assert put('"0"', 1).json()["version"] == 7


def test_of_eight_publishes_with_one_if_match_one_wins(api, name, tree_ids):
    def put(place):
        body = {"tree_id": tree_ids[2 + place % 3], "note": str(place)}
        return api.client.put(f"/models/{name}", json=body, headers={"If-Match": '"1"'})

    publish(api, name, tree_id=tree_ids[1])
    with ThreadPoolExecutor(8) as pool:
        replies = sorted(pool.map(put, range(8)), key=lambda reply: reply.status_code)
    assert [reply.status_code for reply in replies] == [200] + [412] * 7
    served = get(api, f"/models/{name}")
    assert (served["version"], served["note"]) == (2, replies[0].json()["note"])


def test_a_publish_that_is_overtaken_is_not_told_that_it_is_served(service, name, monkeypatch):
    job = serve_quick_tree(service, name)
    app = create_app(Settings(data_dir=service.folder / "data"))
    body = {"tree_id": job["baseline_tree_id"]}
    with closing(app.extensions["mctree"]) as parts:
        monkeypatch.setattr(
            parts, "trees", SimpleNamespace(refresh=lambda: publish(service, name, version=1))
        )
        told = app.test_client().put(f"/api/v1/models/{name}", json=body).json
    assert (told["version"], told["served"]) == (2, False)
    assert told["warnings"][-1]["code"] == "no_longer_served"


def test_a_version_outlives_its_job_and_dataset(api, name):
    dataset_id = upload(api, patients())
    job = train(api, dataset_id, method="c45")
    tree_path = f"/trees/{job['recommended_tree_id']}"
    tree, answers = get(api, tree_path), predict(api, tree_path, CASES)["predictions"]
    sha256 = get(api, f"/datasets/{dataset_id}")["sha256"]
    sql = api.client.get(f"{tree_path}/export?format=sql").text
    publish(api, name, tree_id=tree["id"])
    api.client.delete(f"/jobs/{job['id']}").raise_for_status()
    api.client.delete(f"/datasets/{dataset_id}").raise_for_status()
    assert predict(api, f"/models/{name}", CASES)["predictions"] == answers
    version = get(api, f"/models/{name}/versions/1")
    assert (version["tree"], version["metrics"]) == (tree["tree"], tree["metrics"])
    assert (version["options"], version["dataset_sha256"]) == (job["options"], sha256)
    assert api.client.get(f"/models/{name}/versions/1/export?format=sql").text == sql


def test_deleting_keeps_versions_purging_erases_them_and_numbers_go_on(api, name, tree_ids):
    publish(api, name, tree_id=tree_ids[1])
    predict(api, f"/models/{name}", CASES)
    assert api.client.delete(f"/models/{name}").status_code == 204
    refused(api.client.post(f"/models/{name}/predict", json={"records": CASES}), 404, "not being")
    assert name not in {model["name"] for model in every_item(api, "/models", limit=2)}
    assert predict(api, f"/models/{name}/versions/1", CASES)["tree_id"] == tree_ids[1]
    assert api.client.delete(f"/models/{name}?purge=true").status_code == 204
    refused(api.client.post(f"/models/{name}/versions/1/predict", json={"records": CASES}), 404)
    assert publish(api, name, tree_id=tree_ids[1])["version"] == 2


def test_a_stopped_model_can_be_seen_and_served_again(api, name, tree_ids):
    publish(api, name, tree_id=tree_ids[1])
    api.client.delete(f"/models/{name}").raise_for_status()
    refused(api.client.get(f"/models/{name}"), 404, "not being")
    (listed,) = (m for m in every_item(api, "/models", include_stopped=True) if m["name"] == name)
    assert (listed["version"], listed["served"]) == (1, False)
    added = {"versions": [listed], "log": None, "has_decisions": False}
    assert get(api, f"/models/{name}", include_stopped=True) == listed | added
    publish(api, name, version=1)
    assert [v["served"] for v in get(api, f"/models/{name}")["versions"]] == [False, True]
    assert predict(api, f"/models/{name}", CASES)["tree_id"] == tree_ids[1]


def test_a_new_note_on_the_served_tree_is_kept_and_so_is_the_old(api, name, tree_ids):
    for note in ("draft", "signed", "signed", None):
        publish(api, name, tree_id=tree_ids[1], note=note)
    model = get(api, f"/models/{name}")
    assert (model["version"], model["note"]) == (1, "signed")
    assert [earlier["note"] for earlier in model["earlier_notes"]] == ["draft"]


def test_publishing_warns_of_columns_that_clients_did_not_need(api, name, tree_ids):
    small, large = (publish(api, name, tree_id=tree_ids[i]) for i in (1, 5))
    new = set(large["features"]) - set(small["features"])
    assert new
    assert {warning["column"] for warning in large["warnings"]} == new
    assert small["warnings"] == publish(api, name, version=1)["warnings"] == []


def test_publishing_at_once_gives_each_its_own_number(api, name, tree_ids):
    with ThreadPoolExecutor(6) as pool:
        versions = pool.map(lambda i: publish(api, name, tree_id=i)["version"], tree_ids[:6])
    assert sorted(versions) == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda r: {"outcome": r["outcome"] == "well"}, "classes"),
        (lambda r: {"age": "old" if r["age"] > 50 else "young"}, "'age'"),
    ],
)
def test_a_tree_that_would_break_clients_needs_consent(api, name, tree_ids, change, named):
    publish(api, name, tree_id=tree_ids[2])
    job = train(api, upload(api, [r | change(r) for r in patients()]), method="c45")
    body = {"tree_id": job["recommended_tree_id"]}
    refused(api.client.put(f"/models/{name}", json=body), 409, named, "allow_schema_change")
    assert publish(api, name, **body, allow_schema_change=True)["version"] == 2


@pytest.mark.parametrize("stopped", [False, True])
def test_another_target_or_event_needs_consent(api, name, stopped):
    def tree_id(target, event):
        rows = [{"age": r["age"], target: "yes" if r["age"] > 50 else "no"} for r in CASES]
        job = train(api, upload(api, rows), target=target, positive_class=event, method="c45")
        return job["recommended_tree_id"]

    publish(api, name, tree_id=tree_id("repaid", "no"))
    if stopped:
        api.client.delete(f"/models/{name}").raise_for_status()
    for offered, named in (
        (tree_id("defaulted", "no"), "predicts 'defaulted', not 'repaid'"),
        (tree_id("repaid", "yes"), "is 'yes', not 'no'"),
    ):
        refused(api.client.put(f"/models/{name}", json={"tree_id": offered}), 409, named)
    assert publish(api, name, tree_id=offered, allow_schema_change=True)["version"] == 2


def test_true_and_1_are_different_labels_to_a_client(api, name):
    tables = (
        [r | {"outcome": kind(r["outcome"] == "well")} for r in CASES] for kind in (bool, int)
    )
    truths, numbers = (train(api, upload(api, rows), method="c45") for rows in tables)
    publish(api, name, tree_id=truths["recommended_tree_id"])
    body = {"tree_id": numbers["recommended_tree_id"]}
    refused(api.client.put(f"/models/{name}", json=body), 409, "0, 1, not false, true")


def test_a_name_must_be_safe_in_a_url(api, tree_ids):
    refused(api.client.put("/models/my model", json={"tree_id": tree_ids[0]}), 422, "letters")


def test_options_shape_the_prediction(api, tree_ids):
    path, odd = f"/trees/{tree_ids[5]}", [{"age": 70, "ward": "annex", "colour": "red"}]
    (plain,) = predict(api, path, odd, explain=False)["predictions"]
    assert "explanation" not in plain
    assert {"ward", "colour"} <= {warning["column"] for warning in plain["warnings"]}
    (full,) = predict(api, path, CASES[:1], counterfactuals=True)["predictions"]
    way = full["explanation"]["counterfactuals"][0]
    changed = CASES[0] | {change["feature"]: change["to"] for change in way["changes"]}
    assert predict(api, path, [changed])["predictions"][0]["label"] == way["label"]
    for strictly in (
        {"json": {"records": odd, "strict": True}},
        {"json": {"records": odd}, "params": {"strict": 1}},
    ):
        refused(api.client.post(f"{path}/predict", **strictly), 422, "colour")
    refused(api.client.post(f"{path}/predict", json={"records": [{"age": "old"}]}), 422, "age")
    refused(api.client.post(f"{path}/predict", json={"record": []}), 422, "'records'")


def test_files_and_records_get_the_same_answers_in_either_format(api, tree_ids):
    path, file = f"/trees/{tree_ids[5]}", {"files": {"file": as_csv(CASES)}}
    expected = predict(api, path, CASES)
    as_json = api.client.post(f"{path}/predict", **file, headers={"Accept": "application/json"})
    assert as_json.json() == expected
    for sent in (file, {"json": {"records": CASES}, "headers": {"Accept": "text/csv"}}):
        reply = api.client.post(f"{path}/predict", **sent)
        assert reply.headers["Content-Type"].startswith("text/csv")
        rows = list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))
        assert [row["label"] for row in rows] == [p["label"] for p in expected["predictions"]]
        assert [row["ward"] for row in rows] == [case["ward"] for case in CASES]
