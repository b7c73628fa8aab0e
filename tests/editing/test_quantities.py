"""A user's tree for a number or a count."""

from dataclasses import replace

import pytest

from mctree.editing import broken_constraints, own_tree, with_event
from mctree.errors import Invalid
from mctree.options import JobOptions
from mctree.problems import build_problem
from tests.support.outcomes import claims, houses
from tests.tables.samples import LIMITS, read

pytestmark = pytest.mark.parametrize("example", [houses(), claims()], ids=["number", "count"])


def stump(example, **leaf):
    test = {"feature": example.features[0], "op": "<", "threshold": example.threshold}
    return {"test": test, "yes": leaf, "no": {}}


def test_a_leaf_is_counted_as_the_learner_counts_it(example):
    tree = own_tree(stump(example), example.problem(), JobOptions(**example.options))
    assert tree.nodes[1] == example.tree().nodes[1]


def test_what_needs_classes_is_refused_by_name(example):
    problem, options = example.problem(), JobOptions(**example.options)
    with pytest.raises(Invalid, match=r"^threshold: It needs classes"):
        own_tree(stump(example), problem, options, threshold=0.5)
    with pytest.raises(Invalid, match=r"^tree\.yes .*A label needs classes"):
        own_tree(stump(example, label=1), problem, options)
    with pytest.raises(Invalid, match=r"^positive_class: It needs classes"):
        with_event(problem.schema, 1)


@pytest.mark.parametrize(
    ("way", "codes"), [("increasing", []), ("decreasing", ["breaks_monotone"])]
)
def test_a_direction_is_that_of_the_value(example, way, codes):
    schema, options = example.problem().schema, JobOptions(**example.options)
    first, *others = schema.features
    directed = replace(schema, features=(replace(first, monotone=way), *others))
    assert [w["code"] for w in broken_constraints(example.tree(), directed, options)] == codes


def test_a_start_tree_must_keep_the_directions(example):
    def started(way):
        directed = {example.features[0]: {"monotone": way}}
        options = JobOptions(**example.options, features=directed, start_tree=stump(example))
        return build_problem(read(example.csv), options, LIMITS)[0].start_tree

    assert started("increasing").n_leaves == 2
    with pytest.raises(Invalid, match=r"^start_tree: .*whose value breaks"):
        started("decreasing")


def test_a_leafs_share_goes_by_weight_and_exposure(example):
    example = example.weighted()
    frame, problem = example.frame[: len(example.frame) * 3 // 4], example.problem()
    sizes = frame["weight"] * frame.get("years", 1)
    share = sizes[frame[example.features[0]] < example.threshold].sum() / sizes.sum()
    for floor, expected in (share, []), (share + 1e-6, ["breaks_min_leaf_share"]):
        options = JobOptions(**example.options, min_leaf_share=floor)
        tree = own_tree(stump(example), problem, options)
        assert [w["code"] for w in broken_constraints(tree, problem.schema, options)] == expected


def test_a_start_tree_with_too_small_a_leaf_is_refused(example):
    options = JobOptions(**example.options, min_leaf_share=0.45, start_tree=stump(example))
    with pytest.raises(Invalid, match=r"^start_tree: Leaf 1 .* min_leaf_share is 0.45"):
        build_problem(read(example.records), options, LIMITS)
