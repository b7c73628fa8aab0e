"""Trees to test on: a small one written out, and random ones with awkward names and values."""

import math
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from mctree.model.counting import count_rows
from mctree.model.outcomes.classes.access import with_classes
from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.outcomes.counts.outcome import Count
from mctree.model.outcomes.numbers.outcome import Number
from mctree.model.outcomes.times.outcome import Time
from mctree.model.rows import Rows, relative_weights
from mctree.model.schema import Feature, Schema
from mctree.model.tree import SplitTest, Sums, Tree, TreeNode

QUANTITIES = ("number", "count", "time")
DAY = 86_400
EPOCH = datetime(1970, 1, 1)
AWKWARD = (
    "plain",
    "it's",
    'say "hi"',
    "back\\slash\\",
    "two\nlines",
    "<script>alert(1)</script>&amp;",
    "*/ -- %s {0} :x ?",
    "'''\"\"\"",
    "Žluťoučký 日本",
    "bell\x07",
)
CLASS_SETS = (("bad", "good"), (0, 1), (False, True), (1.5, 2, 3), AWKWARD[1:6])

LOANS = Schema(
    target="risk",
    outcome=Classes(("bad", "good"), positive_class=0),
    features=(
        Feature("age", "numeric", low=18, high=75, whole=True),
        Feature("job", "categorical", categories=("manager", "clerk", "driver")),
        Feature("debt", "numeric", low=0.0, high=0.95, had_gaps=True),
        Feature("town", "categorical", categories=("Ely", "Rye")),
    ),
)
LOAN_TREE = Tree(
    (
        TreeNode(1, Sums((240, 560)), None, Sums((60, 140)), SplitTest(0, "<", False, 42.5), 1, 2),
        TreeNode(0, Sums((130, 40)), None, Sums((30, 12))),
        TreeNode(1, Sums((110, 520)), None, Sums((30, 128)), SplitTest(0, "<", False, 60.5), 3, 8),
        TreeNode(1, Sums((108, 422)), None, Sums((29, 100)), SplitTest(2, "<", True, 0.45), 4, 5),
        TreeNode(1, Sums((18, 332)), None, Sums((5, 80))),
        TreeNode(
            0,
            Sums((90, 90)),
            None,
            Sums((24, 20)),
            SplitTest(1, "in", False, 0, frozenset([1])),
            6,
            7,
        ),
        TreeNode(0, Sums((50, 10)), None, Sums((14, 2))),
        TreeNode(1, Sums((40, 80)), None, Sums((10, 18))),
        TreeNode(1, Sums((2, 98)), None, Sums((1, 28))),
    )
)
CLERK = {"age": 50, "job": "clerk", "debt": 0.6}  # reaches leaf 6


def with_features(schema, **changes):
    features = tuple(replace(f, **changes.get(f.name, {})) for f in schema.features)
    return replace(schema, features=features)


def stump(yes_counts, no_counts, test=LOAN_TREE.nodes[0].test):
    counts = tuple(map(sum, zip(yes_counts, no_counts, strict=True)))
    root = TreeNode(1, Sums(counts), test=test, yes=1, no=2)
    return Tree((root, TreeNode(0, Sums(yes_counts)), TreeNode(1, Sums(no_counts))))


def code(schema, records, labels=None, groups=None):
    values = np.full((len(schema.features), len(records)), np.nan)
    unseen = {}
    for index, feature in enumerate(schema.features):
        known = list(feature.categories)
        for row, record in enumerate(records):
            value = record.get(feature.name)
            if value is None:
                continue
            if feature.kind == "categorical":
                known += [value] * (value not in known)
                value = known.index(value)
            elif feature.kind == "date":
                value = (datetime.fromisoformat(value) - EPOCH).total_seconds()
            values[index, row] = value
        if len(known) > len(feature.categories):
            unseen[index] = tuple(known[len(feature.categories) :])
    if labels is not None:
        labels = np.array([schema.outcome.labels.index(label) for label in labels], dtype=np.int32)
    return Rows(values, labels, None if groups is None else np.array(groups, np.int32), unseen)


def random_schema(rng):
    names = [str(name) for name in rng.permutation(AWKWARD)]
    scale = 10.0 ** int(rng.choice([-30, -7, -1, 0, 0, 0, 3, 18]))
    shapes = [
        {"kind": "numeric", "low": -5.0, "high": 30.0, "whole": True},
        {"kind": "numeric", "low": -1.25 * scale, "high": 8.5 * scale},
        {"kind": "categorical", "categories": AWKWARD},
        {"kind": "categorical", "categories": (3, 1, 20)},
        {"kind": "categorical", "categories": (True, False)},
        {"kind": "date", "low": -400.0 * DAY, "high": 20_000.0 * DAY, "whole": True},
        {"kind": "date", "low": 1.7e9, "high": 1.7e9 + 3 * DAY},
    ]
    features = tuple(
        Feature(name, **shape, fixed=rng.random() < 0.2, had_gaps=rng.random() < 0.5)
        for name, shape in zip(names, shapes, strict=False)
    )
    return Schema(names[-1], Classes(CLASS_SETS[rng.integers(len(CLASS_SETS))]), features)


def random_test(rng, schema):
    index = int(rng.integers(len(schema.features)))
    feature, gaps_yes = schema.features[index], bool(rng.integers(2))
    if rng.random() < 0.1:
        return SplitTest(index, "missing", True)
    if feature.kind == "categorical":
        n = len(feature.categories)
        chosen = rng.choice(n, rng.integers(1, n), replace=False).tolist()
        return SplitTest(index, "in", gaps_yes, categories=frozenset(chosen))
    threshold = rng.uniform(feature.low, feature.high)
    if feature.kind == "date":
        step = DAY if feature.whole else 1
        threshold = math.ceil(threshold / step) * step
    else:
        threshold = f"{threshold:.{rng.choice([1, 2, 3, 9, 17])}g}"
    return SplitTest(index, "<", gaps_yes, float(threshold))


def random_tree(rng, schema, n_leaves, chain=False):
    """Its tests ignore each other, so it also has redundant tests and leaves nothing reaches."""
    nodes = []

    def grow(n_leaves):
        node_id = len(nodes)
        nodes.append(None)
        label = int(rng.integers(schema.outcome.n_labels))
        if n_leaves == 1:
            counts = rng.integers(0, 4, schema.outcome.n_labels) ** 3
            counts[rng.integers(len(counts))] += 1
            nodes[node_id] = TreeNode(label, Sums(tuple(counts.tolist())))
            return node_id
        n_yes = int(rng.choice([1, n_leaves - 1]) if chain else rng.integers(1, n_leaves))
        yes, no = grow(n_yes), grow(n_leaves - n_yes)
        counts = tuple(np.add(nodes[yes].train.rows, nodes[no].train.rows).tolist())
        nodes[node_id] = TreeNode(
            label, Sums(counts), test=random_test(rng, schema), yes=yes, no=no
        )
        return node_id

    grow(n_leaves)
    return Tree(tuple(nodes))


def spelled_date(seconds):
    return (EPOCH + timedelta(seconds=seconds)).isoformat().removesuffix("T00:00:00")


def telling_values(tree, schema, index):
    """A gap, unseen categories, and each threshold with its nearest value on either side."""
    feature = schema.features[index]
    if feature.kind == "categorical":
        unseen = {str: ["new", "PLAIN"], int: [7], bool: []}[type(feature.categories[0])]
        return [None, *feature.categories, *unseen]
    tests = [node.test for node in tree.nodes if node.test and node.test.feature == index]
    points = [feature.low, feature.high, *(test.threshold for test in tests if test.op == "<")]
    if feature.kind == "date":
        step = DAY if feature.whole else 1
        return [None, *(spelled_date(point + d) for point in points for d in (-step, 0, step))]
    near = [math.nextafter(point, to) for point in points for to in (-math.inf, point, math.inf)]
    return [None, *near, feature.high * 3]


def random_case(seed, n_records=150):
    rng = np.random.default_rng(seed)
    schema = random_schema(rng)
    tree = random_tree(rng, schema, 1 + seed % 24)
    return tree, schema, random_records(rng, tree, schema, n_records)


def labelled_case(seed, weighted):
    """A tree that counts some training and test rows. Odd seeds leave a class without test rows."""
    tree, schema, records = random_case(seed, n_records=61 + 3 * seed)
    rng, n_classes = np.random.default_rng(seed), schema.outcome.n_labels
    costs = rng.integers(1, 9, (n_classes, n_classes)) * (1 - np.eye(n_classes))
    positive = None if seed % 3 and n_classes > 2 else int(rng.integers(n_classes))
    schema = with_classes(
        schema, positive_class=positive, error_costs=tuple(map(tuple, costs.tolist()))
    )
    labels = rng.integers(0, n_classes, len(records)).astype(np.int32)
    labels[60:] %= n_classes - seed % 2
    weights = relative_weights(rng.lognormal(size=len(records))) if weighted else None
    rows = replace(code(schema, records), labels=labels, weights=weights)
    train, test = rows.take(np.arange(60)), rows.take(np.arange(60, len(rows)))
    return count_rows(tree, train, None, test, schema.outcome), schema, test


def with_quantity(rng, tree, schema, records, kind):
    """The tree, counted on these records with a made-up number, count or time of any size."""
    unit, n_rows = str(rng.choice([*AWKWARD[4:7], "$", "%"])), len(records)
    amounts = rng.lognormal(0, 2, n_rows) * 10.0 ** int(rng.choice([-9, -2, 0, 0, 5, 17]))
    rows = replace(code(schema, records), labels=np.zeros(n_rows, np.int32))
    if kind == "time":  # some leaves are not followed to the horizon
        outcome = Time(unit=unit, horizon=float(np.quantile(amounts, 0.8)), cut_offs=(0.3, 0.6))
        rows = replace(rows, target=amounts, events=1.0 * (rng.random(n_rows) < 0.5))
    elif kind == "number":
        outcome = Number(unit=unit)
        rows = replace(rows, target=amounts * rng.choice([1, -1], n_rows))
    else:
        outcome = Count(unit=unit, exposure_column=AWKWARD[5] * 2)
        amounts[1:] *= rng.random(n_rows - 1) < 0.4
        rows = replace(rows, target=amounts, exposure=rng.uniform(0.1, 2, n_rows))
    shape = Tree(tuple(replace(node, label=0) for node in tree.nodes))
    return count_rows(shape, rows, None, rows, outcome), replace(schema, outcome=outcome)


def random_records(rng, tree, schema, n_records):
    choices = {f.name: telling_values(tree, schema, i) for i, f in enumerate(schema.features)}
    return [
        {name: values[rng.integers(len(values))] for name, values in choices.items()}
        for _ in range(n_records)
    ]
