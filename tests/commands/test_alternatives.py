"""`mctree trees` shows what doing without a column costs, and says what was not searched."""

import shlex
from contextlib import closing

import pytest

from mctree_service.commands.candidates import show_sizes
from mctree_service.commands.client import Api
from tests.support.outcomes import defaults

QUICK = "--max-leaves", 6, "--set", "iterations=30", "--set", "teacher=off"


@pytest.fixture(scope="module")
def job(answer):
    return answer("train", "-", "--target", "default", *QUICK, input=defaults().csv)["job"]


def test_the_cost_of_doing_without_each_column_is_printed(run, service, job):
    table = run("trees", job["id"]).stdout.partition("What if we did without…")[2]
    rows = {line.split()[0]: line.split() for line in table.splitlines() if "tree_" in line}
    best = service.client.get(f"/trees/{job['recommended_tree_id']}").json()
    assert set(rows) == set(best["features"])
    other = service.client.get(f"/trees/{rows['debt'][5]}").json()
    assert "debt" not in other["features"]
    for part, cell in zip(("train", "test"), rows["debt"][1:3], strict=True):
        change = other["metrics"][part]["f1_macro"] - best["metrics"][part]["f1_macro"]
        assert float(cell) == pytest.approx(change, abs=0.00051)
    assert "*" in run("trees", job["id"], "--exclude", "debt").stdout


def test_filters_beyond_the_search_mark_nothing_and_offer_one_that_runs(run, answer, service, job):
    filters = "--exclude", "debt", "--exclude", "region"
    shown = run("trees", job["id"], *filters).stdout
    assert ("did not search" in shown, "*" in shown) == (True, False)
    refusal = run("publish", "unsearched", "--job", job["id"], *filters, code=1).stderr
    assert shown.splitlines()[-1] in refusal
    searched = answer(*shlex.split(shown.rpartition(": mctree ")[2]))
    again = service.client.get(f"/jobs/{searched['job_id']}").json()
    assert (searched["searched"], sorted(again["options"]["ignore"])) == (True, ["debt", "region"])
    assert again["split"] == job["split"]


def test_runners_up_differ_in_their_columns(answer, job):
    def column_sets(*flags):
        trees = answer("trees", job["id"], "--top", 20, *flags)["items"]
        return [frozenset(tree["features"]) for tree in trees]

    distinct, copies = column_sets(), column_sets("--near-copies")
    assert len(set(distinct)) == len(distinct) > 2
    assert len(set(copies)) < len(copies)


def test_a_size_no_better_than_a_smaller_one_is_left_out(answer, service, job, capsys):
    frontier = answer("trees", job["id"], "--max-leaves", 4)
    for tree, f1 in zip(frontier["items"], (0.5, 0.4, 0.5, 0.6), strict=True):
        tree["metrics"]["train"]["f1_macro"] = f1
        tree["score"] = f1
    with closing(Api(service.url, None)) as api:
        show_sizes(api, job, frontier)
    shown = capsys.readouterr().out
    assert [line.split()[0] for line in shown.splitlines() if "tree_" in line] == ["1", "4"]
    assert "--leaves N" in shown
