"""From a logged decision to a tree that is trained on the log, and who did what on the way."""

import csv
import io
import sys

import pytest

from mctree_service.commands.client import Api
from tests.support.jobs import as_csv
from tests.support.outcomes import defaults

QUICK = "--max-leaves", 3, "--set", "iterations=30", "--set", "teacher=off", "--no-alternatives"
MODEL = "--model", "logged"
CASES = [{"application": f"A-{n}", **row} for n, row in enumerate(defaults(600, seed=1).records)]


@pytest.fixture(scope="module")
def trained(answer):
    return answer("train", "-", "--target", "default", *QUICK, input=defaults().csv)


def start_logging(run, trained, name, cases):
    """Gives the answers to the cases, which are sent without their outcomes."""
    run("publish", name, trained["recommended"]["id"])
    run("log", "start", "--model", name, "--id-column", "application")
    asked = as_csv([{k: v for k, v in case.items() if k != "default"} for case in cases])
    answers = run("predict", "-", "--model", name, input=asked).stdout
    return list(csv.DictReader(io.StringIO(answers)))


@pytest.fixture(scope="module")
def answered(run, trained):
    answers = start_logging(run, trained, "logged", CASES)
    known = [{"application": case["application"], "default": case["default"]} for case in CASES]
    sent = as_csv([*known, {"application": "B-1", "default": 0}])
    shown = run("log", "outcomes", "-", *MODEL, input=sent).stdout
    assert shown == "600 rows matched the log.\n1 did not: 'B-1'.\n"
    return answers


def test_a_case_is_found_with_its_answer_reasons_and_outcome(run, answer, answered):
    row, outcome = answered[7], f"default = {CASES[7]['default']}"
    found = run("log", "find", *MODEL, "--case", "A-7").stdout.splitlines()[-1]
    assert " ".join(found.split()[2:]) == f"A-7 1 {row['label']} {row['decision_id']} {outcome}"
    shown = run("log", "show", "--case", "A-7", *MODEL).stdout
    assert shown == run("log", "show", row["decision_id"]).stdout
    assert all(part in shown for part in (row["explanation"], outcome, CASES[7]["region"]))
    assert "--limit" in run("log", "find", *MODEL).stderr
    assert len(answer("log", "find", *MODEL, "--limit", 5000)["items"]) == 600
    assert answer("log", "find", *MODEL, "--until", "2001-01-01")["items"] == []


def test_a_decision_without_an_explanation_is_shown_by_its_leaf(run, answer, answered, monkeypatch):
    decision = answer("log", "show", answered[0]["decision_id"])
    decision["prediction"]["explanation"] = None
    monkeypatch.setattr(Api, "get", lambda *_: decision)
    shown = " ".join(run("log", "show", decision["id"]).stdout.split())
    assert f"Leaf: {decision['prediction']['leaf_id']} " in shown


def test_a_log_is_changed_erased_by_case_and_stopped(run, answer, trained):
    model = "--model", "brief"
    start_logging(run, trained, "brief", CASES[:2])
    changed = answer("log", "start", *model, "--keep-days", 30)["log"]
    assert changed == {"id_column": "application", "keep_days": 30}
    run("log", "erase", "--case", "A-0", *model, input="n\n", code=1)
    assert len(answer("log", "find", *model)["items"]) == 2
    run("log", "erase", "--case", "A-0", *model, "--yes")
    assert "no decision on the case" in run("log", "show", "--case", "A-0", *model, code=1).stderr
    assert "is not logging" in run("log", "stop", *model).stdout
    assert [item["case_id"] for item in answer("log", "find", *model)["items"]] == ["A-1"]
    actions = [line.split()[3] for line in run("events", *model).stdout.splitlines()[2:]]
    assert actions == ["change_log", "erase_case", "change_log", "change_log", "publish"]

    run("log", "outcomes", "-", *model, input="application,default\nA-0,1\n", code=1)
    gate = "--log", "brief", "--tree", trained["frontier"][0]["id"], "--against", "brief"
    assert "No row has an outcome" in run("evaluate", *gate, "--fail-if-worse", code=1).stderr


def test_a_worse_tree_fails_a_pipeline_and_leaves_no_dataset(run, service, trained, answered):
    before, stump = service.client.get("/datasets").json(), trained["frontier"][0]["id"]
    gate = "evaluate", "--log", "logged", "--fail-if-worse"
    failed = run(*gate, "--tree", stump, "--against", "logged", code=5)
    assert "The other tree is better" in failed.stdout
    run(*gate, *MODEL, "--against", stump)
    run(*gate, code=2)
    shown = run("evaluate", "--log", "logged", "--by", "decided_at").stdout
    assert shown.startswith("Model logged, version 1, on 600 rows.")
    assert service.client.get("/datasets").json() == before


def test_a_tree_trained_on_the_log_is_judged_on_cases_new_to_it(answer, trained, answered):
    job = answer("train", "--log", "logged")["job"]
    assert (job["options"]["max_leaves"], job["split"]["n_train"]) == (3, 480)
    compared = answer("evaluate", "--log", "logged", "--against", "logged", "--fail-if-worse")
    assert (compared["n"], compared["n_left_out"]) == (120, 480)


def test_publish_is_refused_if_another_came_between(run, answer, service, trained, monkeypatch):
    first, second = (tree["id"] for tree in trained["frontier"][:2])
    run("publish", "raced", first, "--if-version", 0)
    run("publish", "raced", second, "--if-version", 0, code=1)

    def chosen_while_another_publishes(*_):
        service.client.put("/models/raced", json={"tree_id": second}).raise_for_status()
        return first

    module = sys.modules["mctree_service.commands.publish"]
    monkeypatch.setattr(module, "best_tree", chosen_while_another_publishes)
    run("publish", "raced", code=1)
    assert service.client.get("/models/raced").json()["tree_id"] == second
