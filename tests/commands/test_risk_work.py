"""The commands that train, examine and edit a risk tree show what the API answers."""

import json
import re
import sys

import pytest

from mctree_service.commands.waiting import follow
from tests.support.jobs import as_csv, two_classes
from tests.support.processes import wait_for

LEVELS = ["north", "west", "east", "south"]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "patients.csv"
    path.write_bytes(as_csv(two_classes()))
    return path


@pytest.fixture(scope="module")
def trained(answer, table):
    return answer(
        *("train", table, "--target", "outcome", "--objective", "log_loss", "--max-leaves", 4),
        *("--positive-class", "ill", "--levels", f"ward={','.join(LEVELS)}", "--name", "wards"),
        *("--monotone", "age=increasing", "--set", 'features={"age": {"unit": "years"}}'),
        *("--folds", 2, "--no-alternatives"),
    )


@pytest.fixture(scope="module")
def stump(trained):
    return trained["frontier"][1]["id"]


def line_of(shown, start):
    return next(line.split() for line in shown.splitlines() if line.startswith(start))


def test_train_sends_the_risk_options(trained):
    job = trained["job"]
    age, ward = (job["options"]["features"][name] for name in ("age", "ward"))
    assert (age["monotone"], age["unit"], ward["levels"]) == ("increasing", "years", LEVELS)
    assert (job["name"], job["positive_class"]) == ("wards", "ill")


def test_lists_show_the_figure_that_the_job_optimised(run, trained):
    shown = run("trees", trained["job"]["id"]).stdout
    train = trained["frontier"][1]["metrics"]["train"]
    assert "train log loss" in shown
    assert line_of(shown, "2 ")[2:4] == [f"{train['log_loss']:.3f}", f"{train['auc']:.3f}"]


def test_cross_validation_is_printed_by_size_with_its_stability(run, trained):
    held_out = trained["cross_validation"]
    shown = run("cross-validate", trained["job"]["id"], "--folds", 2).stdout
    assert (
        line_of(shown, "2 ")[1] == f"{held_out['by_leaves'][1]['metrics']['log_loss']['mean']:.3f}"
    )
    assert f"{held_out['stability']['agreement']:.1%}" in held_out["stability"]["text"]
    assert held_out["stability"]["text"] in shown
    assert "(baseline)" in shown


def test_cancelled_folds_are_not_answered_with_the_earlier_ones(run, service, trained, monkeypatch):
    job_id = trained["job"]["id"]
    route = f"/jobs/{job_id}/cross-validation"

    def cancelled_by_another(*arguments):
        assert "folds 20 and repeats 10" in service.client.post(route, json={}).json()["detail"]
        service.client.post(f"{route}/cancel").raise_for_status()
        return follow(*arguments)

    monkeypatch.setattr(
        sys.modules["mctree_service.commands.cross_validate"], "follow", cancelled_by_another
    )
    result = run("cross-validate", job_id, "--folds", 20, "--repeats", 10, code=1)
    assert ("was cancelled" in result.stderr, result.stdout) == (True, "")


def test_the_risk_table_and_sql_of_a_probability(run, service, trained):
    tree = trained["recommended"]
    riskiest = tree["risk_table"][0]
    shown = run("trees", "--show", tree["id"], "--risk").stdout
    assert line_of(shown, f"{riskiest['leaf_id']} ")[1] == f"{riskiest['probability']:.1%}"
    query = {"format": "sql", "dialect": "mysql", "output": "probability", "class": "well"}
    flags = [part for name, value in query.items() for part in (f"--{name}", value)]
    sql = service.client.get(f"/trees/{tree['id']}/export", params=query).text
    assert run("trees", "--show", tree["id"], *flags).stdout == sql


def test_edit_moves_splits_prunes_and_labels(run, answer, trained, stump):
    edited = answer(
        *("edit", stump, "--move", "age", 50, "--split", 2, "ward", "north, west"),
        *("--label", 1, "ill", "--note", "rounded"),
    )
    root = edited["tree"]["root"]
    assert (root["test"]["threshold"], root["no"]["test"]["values"]) == (50, ["north", "west"])
    assert (root["yes"]["label"], edited["parent_id"], edited["note"]) == ("ill", stump, "rounded")
    pruned = answer("edit", edited["id"], "--prune", "ward", "--dry-run")
    assert (pruned["id"], pruned["n_leaves"]) == (None, 2)
    assert pruned["tree"]["root"]["yes"]["label"] == "ill"
    listed = run("trees", trained["job"]["id"], "--own").stdout
    assert line_of(listed, "3 ")[-2:] == [edited["id"], "rounded"]


def test_a_cut_off_stays_through_later_edits(run, answer, stump):
    flagged = answer("edit", stump, "--threshold", 0.01)
    assert {rule["label"] for rule in flagged["rules"]} == {"ill"}
    assert answer("edit", flagged["id"], "--move", 0, 40)["threshold"] == 0.01
    shown = run("edit", stump, "--threshold", 0.01, "--dry-run").stdout
    assert line_of(shown, "recall")[1] == "1.000" != line_of(shown, "recall")[2]


def test_only_a_label_that_was_fixed_stays_through_later_edits(run, answer, stump):
    def labels(tree):
        return [rule["label"] for rule in tree["rules"]]

    saved = answer("edit", stump, "--move", 0, 20)
    split = "--split", 1, "dose", 5
    grown = answer("edit", saved["id"], *split)
    moved, afresh = (
        answer("edit", parent, "--move", 0, 85, *more, "--dry-run")
        for parent, more in ((grown["id"], ()), (stump, split))
    )
    assert labels(moved) == labels(afresh) != labels(grown)

    fixed = answer("edit", stump, "--label", 1, "ill")
    flagged = answer("edit", fixed["id"], "--move", 0, 40)
    assert labels(flagged)[0] == "ill"
    assert run("edit", flagged["id"], "--nodes").stdout.count("(fixed)") == 1
    assert labels(answer("edit", flagged["id"], "--unlabel", 1, "--dry-run"))[0] == "well"


def test_a_cut_off_is_chosen_by_the_share_that_it_approves(run, answer, trained):
    def approved(tree):
        return sum(rule["n"] for rule in tree["rules"] if rule["label"] == "well") / n_rows

    tree, n_rows = trained["frontier"][-1]["id"], trained["job"]["split"]["n_train"]
    safest = answer("edit", tree, "--approve", 0.01, "--dry-run")
    assert [rule["label"] for rule in safest["rules"]].count("well") == 1
    share = approved(safest)
    assert approved(answer("edit", tree, "--approve", share, "--dry-run")) == share
    assert approved(answer("edit", tree, "--approve", share + 0.001, "--dry-run")) > share
    assert (
        f"{share:.1%} of the training" in run("edit", tree, "--approve", share, "--dry-run").stdout
    )
    assert "no cut-off approves more" in run("edit", tree, "--approve", 1, code=1).stderr


def test_a_wrong_edit_names_its_cause(run, stump):
    assert "no node '9'" in run("edit", stump, "--prune", 9, code=1).stderr
    assert "is no leaf" in run("edit", stump, "--split", 0, "dose", 1, code=1).stderr
    assert "must be a number, not '4,5'" in run("edit", stump, "--move", 0, "4,5", code=1).stderr
    assert "Did you mean 'dose'" in run("edit", stump, "--split", 1, "dos", 1, code=1).stderr
    assert "not JSON" in run("edit", "--from", "-", input="{", code=2).stderr


def test_an_export_comes_back_as_a_tree_and_as_a_top(run, answer, trained, stump, table, tmp_path):
    path = tmp_path / "tree.json"
    path.write_text(run("trees", "--show", stump, "--format", "json").stdout)
    own = answer("edit", "--job", trained["job"]["id"], "--from", path)
    assert own["tree"]["root"] == json.loads(path.read_text())["root"]
    grown = answer("train", table, "--target", "outcome", "--start-tree", path, "--max-leaves", 3)
    assert grown["recommended"]["tree"]["root"]["test"] == own["tree"]["root"]["test"]


def test_evaluate_compares_breaks_down_and_keeps_no_dataset(run, answer, service, trained, stump):
    before, rows = service.client.get("/datasets").json(), as_csv(two_classes(300, seed=1))
    asked = "evaluate", "-", "--tree", trained["recommended"]["id"], "--against", stump
    found, shown = (
        answer(*asked, "--by", "ward", input=rows),
        run(*asked, "--by", "ward", input=rows),
    )
    assert found["n"] == 300
    assert line_of(shown.stdout, "AUC")[1] == f"{found['metrics']['auc']:.3f}"
    assert f"{found['difference']['auc']['value']:+.3f}" in line_of(shown.stdout, "AUC")
    assert line_of(shown.stdout, "north")[1] == str(rows.count(b"north"))
    assert "PSI" in run(*asked[:4], input="age,dose,ward,pulse,smoker\n30,1,east,70,no\n").stdout
    assert service.client.get("/datasets").json() == before


def test_a_breakdown_gives_each_classes_ratio_and_pools_small_groups(run, answer, stump):
    sites = ["old", "young", *"abcd"]
    records = two_classes(300, seed=2)
    for index, record in enumerate(records):
        record["site"] = sites[2 + index % 4] if index < 20 else sites[record["age"] < 40]
    asked, rows = ("evaluate", "-", "--tree", stump, "--by", "site"), as_csv(records)
    old, young, pool = answer(*asked, input=rows)["groups"]
    shown = run(*asked, input=rows).stdout
    assert re.search("(?s)Labelled ill.*Ratio, ill.*Labelled well.*Ratio, well", shown)
    for group in old, young:
        ratios = [f"{group['selection'][label]['ratio']:.2f}" for label in ("ill", "well")]
        lines = [line.split() for line in shown.splitlines() if line.startswith(group["value"])]
        cells = [cell for line in lines for cell in line[1:]]
        assert cells[6:10:3] == ratios
    assert old["selection"]["well"]["ratio"] < 0.8
    assert f"{pool['value']} 20" in " ".join(shown.split())
    assert "pooled" in shown


def test_a_rate_of_no_rows_gets_no_figure(run, trained, stump):
    rows = as_csv([row for row in two_classes(100, seed=3) if row["outcome"] == "well"])
    against = "--against", trained["recommended"]["id"]
    shown = run("evaluate", "-", "--tree", stump, *against, input=rows).stdout
    names = {line.split()[0] for line in shown.splitlines() if line}
    assert names & {"spec.", "recall", "cost"} == {"spec."}


def test_training_rows_are_scored_only_on_request(run, answer, table, stump):
    asked = "evaluate", table, "--tree", stump
    assert answer(*asked)["n"] == 80
    assert answer(*asked, "--include-training-rows")["n"] == 400
    assert (
        run("report", *asked[1:], "--include-training-rows").stdout
        != run("report", *asked[1:]).stdout
    )


def test_a_models_report_and_traffic(run, answer, trained, table, tmp_path):
    run("publish", "risk-work", trained["recommended"]["id"])
    plain, by_ward = tmp_path / "plain.html", tmp_path / "by-ward.html"
    run("report", "--model", "risk-work", "-o", plain)
    run("report", "--model", "risk-work", "--by", "ward", "-o", by_ward)
    assert by_ward.read_text().count("north") > plain.read_text().count("north")
    run("predict", "-", "--model", "risk-work", "--trial", input=as_csv(two_classes(7)))
    run("predict", table, "--model", "risk-work", "--reasons-for", "ill")
    wait_for(lambda: answer("traffic", "--model", "risk-work")["n"], "the counts", pause_s=0.3)
    shown = run("traffic", "--model", "risk-work").stdout
    assert "served 400 records" in shown
    assert shown.split()[-1] == "no"  # the day has not shifted


def test_a_gap_can_be_marked_in_one_column(answer, service):
    rows = "glucose,births,y\n" + "0,0,a\n90,1,b\n?!,2,a\n" * 10
    arguments = "train", "-", "--target", "y", "--method", "c45", "--missing-values", "?!"
    job = answer(*arguments, "--missing-in", "glucose", 0, input=rows)["job"]
    columns = service.client.get(f"/datasets/{job['dataset_id']}").json()["columns"]
    assert [column["n_missing"] for column in columns] == [20, 0, 0]
