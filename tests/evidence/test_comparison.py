from dataclasses import replace

import pytest

from mctree.errors import Invalid
from mctree.evidence.comparison import Rival
from mctree.evidence.evaluation import evaluate
from mctree.model.outcomes.classes.access import with_classes
from mctree.model.tree import SplitTest, Sums, Tree, TreeNode
from tests.evidence.loans import TRAINING, rows_of
from tests.model.trees import LOAN_TREE, LOANS
from tests.tables.samples import codes


def by_age(bad_first=True):
    """The loan tree's first split, perhaps from a job that orders the classes the other way."""
    step = 1 if bad_first else -1
    young, old = (0, 1)[::step]
    root = TreeNode(old, Sums((240, 560)[::step]), test=SplitTest(0, "<", False, 42.5), yes=1, no=2)
    tree = Tree(
        (root, TreeNode(young, Sums((130, 40)[::step])), TreeNode(old, Sums((110, 520)[::step])))
    )
    return tree, with_classes(LOANS, labels=LOANS.outcome.labels[::step])


def test_a_paired_difference_is_sure_where_the_two_intervals_overlap():
    rows = rows_of({leaf: (bad // 2, good // 2) for leaf, (bad, good) in TRAINING.items()})
    found = evaluate(LOAN_TREE, LOANS, rows, against=Rival(*by_age(), rows))
    other = evaluate(*by_age(), rows, against=Rival(LOAN_TREE, LOANS, rows))
    ours, theirs = found["metrics"], other["metrics"]
    assert ours["intervals"]["accuracy"][0] < theirs["intervals"]["accuracy"][1]
    assert found["difference"]["accuracy"]["low"] > 0
    for name, difference in found["difference"].items():
        assert difference["value"] == pytest.approx(ours[name] - theirs[name])
    assert (found["verdict"]["better"], other["verdict"]["better"]) == ("this", "that")
    assert found["verdict"]["text"].startswith("This tree is better")
    assert other["verdict"]["text"].startswith("The other tree is better")
    assert found["verdict"]["by_metric"]["log_loss"] == "this"
    assert found["verdict"]["by_metric"]["specificity"] == "that"
    reordered = evaluate(LOAN_TREE, LOANS, rows, against=Rival(*by_age(bad_first=False), rows))
    assert reordered["difference"] == found["difference"]


def test_the_verdict_is_on_the_metric_that_the_job_optimised():
    rows, schema = (
        rows_of(TRAINING),
        with_classes(replace(LOANS, objective="specificity"), positive_class=0),
    )
    verdict = evaluate(LOAN_TREE, schema, rows, against=Rival(*by_age(), rows))["verdict"]
    assert (verdict["metric"], verdict["better"]) == ("specificity", "that")
    assert verdict["text"].endswith("has the worse recall.")


@pytest.mark.parametrize("disputed", [(1, 0), (0, 1), (2, 0), (0, 2), (2, 2)])
def test_a_few_disagreements_settle_no_figure_of_the_labels(disputed):
    rows = rows_of({1: (30, 10), 4: (5, 80), 6: disputed})
    winners = evaluate(LOAN_TREE, LOANS, rows, against=Rival(*by_age(), rows))["verdict"][
        "by_metric"
    ]
    of_labels = (
        "accuracy",
        "f1_macro",
        "balanced_accuracy",
        "recall",
        "specificity",
        "precision",
        "npv",
        "lr_positive",
        "lr_negative",
    )
    assert [name for name in of_labels if winners[name]] == []


def test_a_rival_with_other_classes_is_refused():
    rows, schema = rows_of(TRAINING), with_classes(LOANS, labels=("bad", "fine"))
    with pytest.raises(Invalid, match="'fine'") as refusal:
        evaluate(LOAN_TREE, LOANS, rows, against=Rival(LOAN_TREE, schema, rows))
    assert refusal.value.errors[0].field == "against"


def with_labels(*flagged):
    nodes = [replace(n, label=int(i not in flagged)) for i, n in enumerate(LOAN_TREE.nodes)]
    return Tree(tuple(nodes))


def compared(ours, theirs, counts, floor=0.95):
    schema = with_classes(
        replace(LOANS, objective="specificity"), positive_class=0, min_recall=floor
    )
    rows = rows_of(counts)
    return evaluate(ours, schema, rows, against=Rival(theirs, schema, rows))


def test_a_tree_that_misses_the_recall_floor_is_never_the_better_one():
    counts = {1: (36, 10), 6: (60, 200), 8: (4, 290)}
    lax, careful = with_labels(1), with_labels(1, 6)
    found = compared(lax, careful, counts)
    assert found["difference"]["specificity"]["low"] > 0.3
    verdict = found["verdict"]
    assert (verdict["better"], verdict["misses_floor"]) == ("that", ["this"])
    assert verdict["by_metric"]["specificity"] is None
    assert "This tree catches 36.0% of the events, and the other 96.0%" in verdict["text"]
    assert "recall_below_floor" in codes(found["warnings"])
    assert compared(careful, lax, counts)["verdict"]["better"] == "this"
    both = compared(lax, with_labels(6), counts)["verdict"]
    assert (both["better"], both["misses_floor"]) == (None, ["this", "that"])


def test_a_chance_shortfall_is_forgiven_only_if_the_other_tree_catches_no_more():
    ours, theirs = with_labels(1), with_labels(1, 6)
    alike = compared(ours, theirs, {1: (93, 10), 6: (0, 200), 8: (7, 290)})["verdict"]
    assert (alike["better"], alike["misses_floor"]) == ("this", [])
    few = compared(ours, theirs, {1: (2, 10), 6: (2, 200), 8: (0, 290)}, floor=0.8)["verdict"]
    assert (few["better"], few["misses_floor"]) == (None, ["this"])


def test_a_rate_of_no_rows_wins_and_loses_nothing():
    found = compared(with_labels(1), with_labels(), {1: (95, 5), 8: (5, 200)}, floor=None)
    assert found["metrics"]["precision"] == 0.95
    assert found["difference"]["precision"] is found["verdict"]["by_metric"]["precision"] is None
