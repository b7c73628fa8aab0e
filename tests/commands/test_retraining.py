"""The event is never guessed, and a model means the same when it is trained again."""

import csv
import os
import pty
import subprocess
from pathlib import Path

import pytest

from tests.support.jobs import as_csv, two_classes
from tests.support.processes import MCTREE, environment

EXAMPLES = Path(__file__).parents[2] / "examples"
LOANS, LATER_LOANS = EXAMPLES / "loans.csv", EXAMPLES / "later_loans.csv"
QUICK = "--max-leaves", 6, "--set", "iterations=50", "--set", "teacher=off", "--no-alternatives"
LENDER = "--target", "repaid", "--objective", "log_loss", "--ignore", "age", *QUICK
DIRECTIONS = "--monotone", "debt_percent=increasing", "--monotone", "income=decreasing"


@pytest.fixture(scope="module")
def first(answer):
    return answer("train", LOANS, *LENDER, *DIRECTIONS, "--positive-class", "no")


@pytest.fixture(scope="module")
def unnamed(answer):
    """A tree whose job named no event."""
    return answer("train", LOANS, *LENDER)["recommended"]["id"]


def later_loans(**changes):
    with LATER_LOANS.open(newline="") as file:
        return [row | changes for row in csv.DictReader(file)]


def test_the_lenders_model_means_the_same_after_retraining(run, answer, first):
    """In the later loans the other class is the rarer one."""
    repaid = [row["repaid"] for row in later_loans()]
    assert repaid.count("no") > repaid.count("yes")
    second = answer("train", LATER_LOANS, "--like", first["job"]["id"])
    for version, trained in enumerate((first, second), 1):
        card = answer("edit", trained["recommended"]["id"], "--threshold", 0.4)
        assert answer("publish", "lender", card["id"])["version"] == version

    def decisions(**changes):
        rows = as_csv(later_loans(**changes))
        asked = "predict", "-", "--model", "lender", "--version", 2
        predictions = answer(*asked, input=rows)["predictions"]
        return [p["probabilities"]["no"] for p in predictions], [p["label"] for p in predictions]

    assert (second["job"]["positive_class"], second["job"]["options"]["ignore"]) == ("no", ["age"])
    risks, labels = decisions()
    assert labels == ["no" if risk >= 0.4 else "yes" for risk in risks]
    assert 100 < labels.count("yes") < 400
    for column, safe, risky in ("debt_percent", 5, 70), ("income", 150_000, 15_000):
        lower, higher = (decisions(**{column: value})[0] for value in (safe, risky))
        assert all(low <= high for low, high in zip(lower, higher, strict=True))
        assert sum(lower) < sum(higher)


def test_flags_add_to_the_earlier_jobs_columns(run, answer, first):
    job = answer(
        *("train", "--like", first["job"]["id"], "--ignore", "housing", "--set", "iterations=20"),
        *("--monotone", "late_payments=increasing", "--group-column", "false"),
    )["job"]
    options = job["options"]
    assert (job["dataset_id"], options["iterations"]) == (first["job"]["dataset_id"], 20)
    assert (options["ignore"], options["group_column"]) == (["age", "housing"], False)
    assert {name: about["monotone"] for name, about in options["features"].items()} == {
        "debt_percent": "increasing",
        "income": "decreasing",
        "late_payments": "increasing",
    }
    assert "predicting repaid (event: no)" in run("trees", job["id"]).stdout


def test_set_can_clear_an_option_of_the_earlier_job(answer, first):
    clearing = "--set", "ignore=[]", "--set", "objective=null"
    options = answer("train", "--like", first["job"]["id"], *clearing)["job"]["options"]
    assert (options["ignore"], options["objective"]) == ([], "f1_macro")


@pytest.mark.parametrize("aim", [DIRECTIONS, ("--min-recall", 0.9)])
def test_train_asks_for_the_event(run, aim):
    refusal = run("train", LOANS, "--target", "repaid", *aim, code=1).stderr
    assert all(word in refusal for word in ("'no'", "'yes'", "--positive-class"))


def test_a_cut_off_asks_for_the_event_and_keeps_it(run, answer, unnamed):
    cut = "edit", unnamed, "--threshold", 0.8
    assert "--positive-class" in run(*cut, code=1).stderr
    shown = run(*cut, "--positive-class", "yes", "--dry-run").stdout
    assert "a risk of 0.8 that repaid = yes" in shown
    assert "parent's" not in shown  # its recall is that of the other class
    card = answer(*cut, "--positive-class", "yes")
    pruned = answer("edit", card["id"], "--prune", 0, "--dry-run")
    assert (pruned["positive_class"], pruned["rules"][0]["label"]) == ("yes", "no")


def test_publishing_another_event_is_refused_even_on_a_stopped_name(run, answer, service, unnamed):
    cut = "edit", unnamed, "--threshold", 0.5, "--positive-class"
    of_no, of_yes = (answer(*cut, label)["id"] for label in ("no", "yes"))
    run("publish", "stopped", of_no)
    service.client.delete("/models/stopped").raise_for_status()
    refusal = run("publish", "stopped", of_yes, code=1).stderr
    assert all(word in refusal for word in ("'no'", "'yes'", "--allow-schema-change"))
    assert answer("publish", "stopped", of_yes, "--allow-schema-change")["version"] == 2


@pytest.mark.slow
@pytest.mark.parametrize(("reply", "target"), [("n", "repaid"), ("y", "housing")])
def test_a_terminal_is_asked_before_another_target_is_served(
    answer, env, service, unnamed, reply, target
):
    name = f"asked-{reply}"
    answer("publish", name, unnamed)
    other = answer("train", LOANS, "--target", "housing", *QUICK)["recommended"]["id"]
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{reply}\n".encode())
    arguments = [*MCTREE, "publish", name, other]
    ran = subprocess.run(arguments, stdin=terminal, env=environment(env), capture_output=True)
    os.close(keyboard)
    os.close(terminal)
    assert all(word in ran.stderr for word in (b"'repaid'", b"'housing'", b"anyway?"))
    assert service.client.get(f"/models/{name}").json()["target"] == target


def test_a_cross_tabulation_is_counted_in_full(answer):
    rows = "grade,outcome,cases\na,good,600\na,bad,10\nb,good,360\nb,bad,30\n"
    arguments = "train", "-", "--target", "outcome", "--count-column", "cases", *QUICK
    split = answer(*arguments, input=rows)["job"]["split"]
    assert (split["n_train"], split["n_test"]) == (800, 200)


def test_train_asks_which_of_two_identifiers_groups_the_rows(run, answer):
    ids = [{"patient_id": f"P{n // 2:04}", "household_id": f"H{n // 4:04}"} for n in range(400)]
    rows = as_csv([pair | row for pair, row in zip(ids, two_classes(), strict=True)])
    arguments = "train", "-", "--target", "outcome", *QUICK
    refusal = run(*arguments, input=rows, code=1).stderr
    assert all(word in refusal for word in ("patient_id", "household_id", "--group-column"))
    by_row = answer(*arguments, "--group-column", "false", input=rows)["job"]
    assert by_row["options"]["group_column"] is False


def test_a_later_file_keeps_the_gaps_and_kinds_of_the_first(answer, service):
    def rows(seed):
        records = two_classes(seed=seed)
        for n, record in enumerate(records):
            record |= {"visits": n % 7 if n % 10 else 77, "site": n % 3}
        return as_csv(records)

    meanings = "--missing-in", "visits", 77, "--kinds", "site=categorical"
    first = answer("train", "-", "--target", "outcome", *QUICK, *meanings, input=rows(1))["job"]
    second = answer("train", "-", "--like", first["id"], input=rows(2))["job"]
    columns = service.client.get(f"/datasets/{second['dataset_id']}").json()["columns"]
    visits, site = columns[-2:]
    assert (visits["n_missing"], site["kind"]) == (40, "categorical")
