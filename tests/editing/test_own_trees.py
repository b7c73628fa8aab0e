"""A user's tree: how it is read, counted and labelled."""

from dataclasses import replace

import numpy as np
import pytest

from mctree.editing import own_tree, with_event
from mctree.errors import Invalid
from mctree.model.explain.structure import tree_json
from mctree.model.outcomes.classes.rates import smoothed_rates
from mctree.model.routing import route, walk
from mctree.model.rows import relative_weights
from mctree.model.schema import Problem
from mctree.problems import settle_job
from tests.editing.drafts import LOANS, LOANS_JOB, LOANS_TABLE, below, split
from tests.model.trees import code, random_case
from tests.tables.samples import LIMITS, job, problem, read


def own(given, **arguments):
    named = replace(LOANS, schema=with_event(LOANS.schema, "bad"))
    return own_tree(given, named, LOANS_JOB, **arguments)


def labels(tree):
    return [LOANS.schema.outcome.labels[node.label] for node in tree.nodes if node.test is None]


@pytest.mark.parametrize("seed", range(24))
def test_any_trees_json_keeps_its_tests_and_is_counted_row_by_row(seed):
    tree, schema, records = random_case(seed)
    rng = np.random.default_rng(seed)
    rows = code(
        schema, records, [schema.outcome.labels[i % schema.outcome.n_labels] for i in range(150)]
    )
    if seed % 2:
        rows = replace(rows, weights=relative_weights(rng.uniform(0, 3, len(rows))))
    train, test = rows.take(np.arange(100)), rows.take(np.arange(100, 150))
    ours = own_tree(tree_json(tree, schema), Problem(schema, train, test), job())
    assert [node.test for node in ours.nodes] == [node.test for node in tree.nodes]
    for leaf_id in tree.leaf_ids:
        leaf = ours.nodes[leaf_id]
        assert leaf.label == tree.nodes[leaf_id].label
        for part, counts, weights in [
            (train, leaf.train.rows, leaf.train.weights),
            (test, leaf.test_rows.rows, leaf.test_rows.weights),
        ]:
            inside = np.array([walk(tree, row) == leaf_id for row in part.values.T.tolist()])
            by_class = [inside & (part.labels == c) for c in range(schema.outcome.n_labels)]
            assert counts == tuple(members.sum() for members in by_class)
            if seed % 2:
                assert weights == pytest.approx([part.weights[m].sum() for m in by_class])
    assert own_tree(ours, Problem(schema, train, test), job()) == ours


def test_a_leaf_keeps_the_label_that_it_gives_and_else_takes_its_rows():
    assert labels(own(below("score", 600))) == ["bad", "good"]
    assert labels(own(below("score", 600, yes={"label": "good"}))) == ["good", "good"]
    assert labels(own({})) == ["good"]


def test_a_leaf_without_rows_is_labelled_as_the_node_above_it():
    nobody = below("day", "2000-01-01")
    assert labels(own(below("score", 600, nobody, nobody))) == ["bad", "bad", "good", "good"]


@pytest.mark.parametrize(("threshold", "side"), [(520, "no"), (780, "yes")])
def test_a_gap_goes_with_most_rows_unless_the_test_says(threshold, side):
    def gaps(given):
        return tree_json(own(given), LOANS.schema)["root"]["test"]["missing"]

    assert gaps(below("score", threshold)) == side
    other = {"yes": "no", "no": "yes"}[side]
    assert gaps(split("score", "<", threshold=threshold, missing=other)) == other


def test_rows_that_a_gap_sent_down_count_in_the_tests_below():
    table = read("a,b,y\n0,1,p\n0,1,q\n0,0,p\n1,1,q\n" + ",0,p\n" * 4)
    tree = own_tree(below("a", 0.5, below("b", 0.5)), problem(table)[0], job())
    assert [node.test.missing_goes_yes for node in tree.nodes if node.test] == [True, True]


def test_a_cut_off_flags_the_leaves_at_or_above_it_and_no_others():
    given = below("score", 550, {"label": "good"}, below("score", 650, {}, {"label": "bad"}))
    tree = own(given)
    high, middle, low = (smoothed_rates(tree, leaf)[0] for leaf in tree.leaf_ids)
    assert high > middle > low
    assert labels(own(given, threshold=middle)) == ["bad", "bad", "good"]
    assert labels(own(given, threshold=np.nextafter(middle, 1))) == ["bad", "good", "good"]
    assert labels(own(given, threshold=1)) == ["good"] * 3


def test_a_cut_off_needs_a_named_event():
    with pytest.raises(Invalid, match=r"positive_class: .*'bad' \(\d+.*'good' \(\d+"):
        own_tree({}, LOANS, LOANS_JOB, threshold=0.5)


def test_another_event_than_that_of_the_jobs_floor_is_refused():
    schema = problem(LOANS_TABLE, min_recall=0.9, positive_class="bad")[0].schema
    with pytest.raises(Invalid, match="are about 'bad'"):
        with_event(schema, "good")


def test_a_node_knows_the_categories_that_reached_it():
    inner = split("grade", "in", values=["poor", "fair"])
    tree = own(split("grade", "in", values=["poor"], no=inner))
    names = LOANS.schema.features[tree.nodes[0].test.feature].categories
    seen = [{names[c] for c in node.seen} for node in tree.nodes if node.test]
    assert seen == [{"poor", "fair", "fine"}, {"fair", "fine"}]


@pytest.mark.parametrize(
    "given",
    [
        below("age", 70),
        split("ward", "in", values=["acute"]),
        split("ward", "in", values=["acute"], missing="yes"),
        split("ward", "in", values=["day", "rest"]),
    ],
)
def test_under_a_floor_what_training_never_had_is_flagged(given):
    options = {"min_recall": 0.9, "positive_class": "ill"}
    table = read("age,ward,y\n" + "80,acute,ill\n" * 20 + "30,day,well\n40,rest,well\n" * 40)
    built = problem(table, **options)[0]
    tree = own_tree(given, built, job(**options))
    records = [
        {"age": None, "ward": None},
        {"age": None, "ward": "new"},
        {"age": 30, "ward": "day"},
    ]
    leaves = route(tree, code(built.schema, records, ["ill"] * 3).values)
    assert [built.schema.outcome.labels[tree.nodes[i].label] for i in leaves] == [
        "ill",
        "ill",
        "well",
    ]


def test_under_uct_validation_rows_are_counted_apart():
    root = own_tree({}, LOANS, job(method="uct")).nodes[0]
    assert 0 < root.validation.n == len(LOANS.train) - root.train.n


def chain(n_tests):
    return below("score", 600, no=chain(n_tests - 1)) if n_tests else {}


def full(depth):
    return below("score", 600, full(depth - 1), full(depth - 1)) if depth else {}


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (below("score", 1, no=below("scor", 1)), r"tree\.no \(node 2\): .*Did you mean 'score'"),
        (below("y", 1), "'y' is no feature"),
        (below("grade", 1), "'grade' is categorical, so op is 'in' or 'missing', not '<'"),
        (split("score", "in", values=[1]), "'score' is numeric"),
        (split("grade", "in", values=["fare"]), "'fare' is no category.*Did you mean 'fair'"),
        (split("grade", "in", values=[]), "needs values"),
        (below("score", "high"), "must be a number, not 'high'"),
        (below("score", True), "must be a number"),
        (below("score", 10**400), "must be a number"),
        (below("day", 3), "must be a date"),
        (split("score", "<", threshold=1, missing="left"), "missing names the branch"),
        (below("score", 1, yes={"label": "bd"}), r"\(node 1\): 'bd' is no class"),
        ({"test": {"feature": "score", "op": "missing"}, "yes": {}}, "It has no no"),
        (below("score", 1, yes=[]), r"tree\.yes \(node 1\): A node is an object"),
        ({"format": 9, "root": {}}, "reads format 1"),
        (chain(65), "at most 64 tests"),
        (full(9), r"\(node 511\): .*256 leaves"),
    ],
)
def test_a_wrong_tree_is_refused_by_its_node(given, cause):
    with pytest.raises(Invalid, match=cause):
        own(given)


def test_the_largest_trees_are_read():
    assert (own(chain(64)).n_leaves, own(full(8)).n_leaves) == (65, 256)


def test_a_start_tree_keeps_only_its_tests():
    tree = own(below("score", 600, split("grade", "in", values=["poor"])))
    reply = {"id": "tree_1", "rules": [], "tree": tree_json(tree, LOANS.schema)}
    assert "counts" not in str(job(start_tree=reply).start_tree)
    top = problem(LOANS_TABLE, start_tree=reply)[0].start_tree
    assert [(n.test, n.train.rows) for n in top.nodes] == [
        (n.test, n.train.rows) for n in tree.nodes
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"ignore": ["score"]}, r"start_tree \(node 0\): Column 'score' is no feature"),
        ({"max_leaves": 1}, "start_tree: The tree has 2 leaves, but max_leaves is 1"),
        ({"features": {"score": {"monotone": "increasing"}}}, "start_tree: Raising 'score'"),
    ],
)
def test_a_start_tree_that_no_candidate_could_keep_is_refused(options, cause):
    asked = job(start_tree=below("score", 600), positive_class="bad", **options)
    with pytest.raises(Invalid, match=cause):
        settle_job(LOANS_TABLE, asked, LIMITS)
