from dataclasses import replace

import numpy as np
import pytest

from mctree.evidence.traffic import summarise_traffic
from mctree.model.counting import count_rows
from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.rows import relative_weights
from mctree.model.tree import Sums, Tree
from tests.evidence.loans import OF_LEAF, TRAINING, rows_of
from tests.model.trees import LOAN_TREE, LOANS
from tests.tables.samples import codes

USUAL = {leaf: sum(counts) for leaf, counts in TRAINING.items()}


def test_traffic_is_summed_over_days_and_held_against_training():
    assert summarise_traffic(LOAN_TREE, LOANS, {"2026-01-30": USUAL})["warnings"] == []
    found = summarise_traffic(LOAN_TREE, LOANS, {"2026-01-31": {1: 200}, "2026-01-30": USUAL})
    assert found["leaves"][0] == {"leaf_id": 1, "n": 370, "share": 0.37, "train_share": 0.2125}
    assert found["days"][0] == {"day": "2026-01-30", "n": 800, "psi": 0, "shifted": False}
    assert found["days"][1]["psi"] > found["psi"] > 0
    assert (found["n"], codes(found["warnings"])) == (1000, ["leaf_shift"] * 2)


@pytest.mark.parametrize(("to_leaf", "expected"), [(4, []), (6, ["leaf_shift"])])
def test_a_small_but_certain_shift_is_warned_of_only_if_it_changes_the_risk(to_leaf, expected):
    nodes = [replace(n, train=Sums(tuple(1000 * c for c in n.train.rows))) for n in LOAN_TREE.nodes]
    served = {leaf: nodes[leaf].train.n for leaf in OF_LEAF}
    served[8] -= 36_000
    served[to_leaf] += 36_000
    found = summarise_traffic(Tree(tuple(nodes)), LOANS, {"2026-01-30": served})
    assert codes(found["warnings"]) == expected


def test_no_traffic_has_no_index():
    found = summarise_traffic(LOAN_TREE, LOANS, {})
    assert (found["n"], found["psi"], found["days"], found["warnings"]) == (0, None, [], [])


def test_a_shifted_day_is_found_after_twenty_usual_ones():
    days = {f"2026-01-{day:02}": USUAL for day in range(1, 21)}
    found = summarise_traffic(LOAN_TREE, LOANS, days | {"2026-01-21": USUAL | {1: 900}})
    assert found["psi"] < 0.05
    assert [day["shifted"] for day in found["days"]] == [False] * 20 + [True]
    assert found["warnings"][-1]["message"].startswith("The records of 2026-01-21")


def test_a_shifted_week_of_quiet_days_is_found():
    days = {f"2026-01-{day:02}": USUAL if day < 21 else {1: 20} for day in range(1, 28)}
    [warning] = summarise_traffic(LOAN_TREE, LOANS, days)["warnings"]
    assert warning["message"].startswith("The records since 2026-01-21")


def test_a_handful_of_records_is_no_drift():
    assert summarise_traffic(LOAN_TREE, LOANS, {"2026-01-30": {6: 5}})["warnings"] == []


def test_a_weighted_model_has_not_drifted_on_rows_like_its_own_or_like_their_weights():
    rows = rows_of(TRAINING)
    weights = relative_weights(np.where(rows.labels == 0, 1.0, 20.0))
    tree = count_rows(
        LOAN_TREE, replace(rows, weights=weights), None, None, Classes(tuple(range(2)))
    )
    as_weighted = {leaf: bad + 20 * good for leaf, (bad, good) in TRAINING.items()}
    for served, is_weighted in (USUAL, False), (as_weighted, True):
        found = summarise_traffic(tree, LOANS, {"2026-01-30": served})
        assert (found["warnings"], found["weighted"]) == ([], is_weighted)
        assert found["psi"] == pytest.approx(0)
    assert summarise_traffic(tree, LOANS, {"2026-01-30": {6: 300}})["warnings"]
