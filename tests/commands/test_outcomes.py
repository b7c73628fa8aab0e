"""The commands print the figures of a price, a tariff and a time as the API gives them."""

import re

import pytest

from tests.support.outcomes import claims, houses, relapses

QUICK = "--max-leaves", 3, "--set", "teacher=off", "--set", "iterations=20", "--no-alternatives"


def numbers_of(shown, start):
    line = next(line for line in shown.splitlines() if line.startswith(start))
    return [float(text.replace(",", "")) for text in re.findall(r"-?\d[\d,.]*", line)]


def test_amounts_are_printed_in_their_units(run, answer):
    asked = "train", "-", "--target", "price", "--outcome", "number", *QUICK
    trained = answer(*asked, input=houses().csv)
    tree = trained["recommended"]
    shown = run("trees", trained["job"]["id"]).stdout
    assert re.search(r"train R² +train RMSE", shown)
    assert f" {round(tree['metrics']['train']['rmse'], -1):,.0f} " in shown
    assert tree["looks"]["nodes"]["1"]["answer"] in run("edit", tree["id"], "--nodes").stdout
    pruned = run("edit", tree["id"], "--prune", 0, "--dry-run").stdout
    assert numbers_of(pruned, "R²")[:2] == pytest.approx(
        [0, tree["metrics"]["train"]["r2"]], abs=1e-3
    )
    assert "needs classes" in run("edit", tree["id"], "--threshold", 0.5, code=1).stderr


def test_a_tariff_is_printed_and_checked_on_new_rows(run, answer):
    asked = "train", "-", "--target", "claims", "--exposure-column", "years", *QUICK
    tree = answer(*asked, input=claims().csv)["recommended"]
    shown = run("trees", "--show", tree["id"], "--table").stdout
    for leaf in tree["tariff"]:
        assert numbers_of(shown, f"{leaf['leaf_id']} ")[1] == pytest.approx(leaf["rate"], rel=0.01)
    assert all(rule["words"] in shown for rule in tree["rules"])
    asked, rows = ("evaluate", "-", "--tree", tree["id"], "--by", "region"), claims(seed=1).csv
    found, shown = answer(*asked, input=rows), run(*asked, "--table", input=rows).stdout
    assert found["summary"] in shown
    ratio = found["metrics"]["actual_over_expected"]
    assert numbers_of(shown, "A/E")[0] == pytest.approx(ratio, abs=1e-3)
    assert numbers_of(shown, "west")[0] == rows.count(b"west")


def test_a_times_leaves_are_pooled_and_its_horizon_moved(run, answer):
    asked = "train", "-", "--target", "months", "--event-column", "status", "--event-value", 2
    trained = answer(*asked, "--horizon", 24, *QUICK, input=relapses().csv)
    assert "(event: status = 2; horizon: 24)" in run("trees", trained["job"]["id"]).stdout
    pooled = answer("edit", trained["recommended"]["id"], "--threshold", 0.2, "--threshold", 0.6)
    assert sorted(rule["group"] for rule in pooled["rules"]) == [1, 2, 3]
    assert "Group 3" in run("evaluate", "--tree", pooled["id"], "--table").stdout
    assert answer("edit", pooled["id"], "--move", 0, 90, "--dry-run")["threshold"] == [0.2, 0.6]
    moved = answer("edit", pooled["id"], "--horizon", 12, "--dry-run")
    assert (moved["horizon"], moved["threshold"]) == (12, None)
    assert "parent" not in run("edit", pooled["id"], "--horizon", 12, "--dry-run").stdout
