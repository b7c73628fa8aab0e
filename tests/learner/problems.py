"""Synthetic tables, and plain walks of the trees learned from them."""

from dataclasses import fields, replace

import numpy as np

from mctree.learner import learn
from mctree.learner.collect import Collector
from mctree.model.outcomes.classes.access import with_classes
from mctree.model.outcomes.classes.labels import leaf_labels
from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.rows import Rows, relative_weights
from mctree.model.schema import Feature, Problem, Schema
from mctree.model.storage.packed import unpack_trees
from mctree.options import JobOptions

METHODS = ("frontier", "uct", "greedy", "c45")


def problem_of(columns, labels, *, categorical=(), dates=(), groups=None, costs=None, **schema):
    values = np.array(columns, dtype=np.float64).reshape(len(columns), len(labels))
    features = []
    for index, column in enumerate(values):
        kind = "categorical" if index in categorical else "date" if index in dates else "numeric"
        categories = range(int(np.nanmax(column)) + 1) if index in categorical else ()
        cost = 0.0 if costs is None else costs[index]
        features.append(Feature(f"x{index}", kind, tuple(categories), cost=cost))
    labels = np.asarray(labels, dtype=np.int32)
    classes = tuple(range(max(labels.max() + 1, 2)))
    of_classes = {
        field.name: schema.pop(field.name) for field in fields(Classes) if field.name in schema
    }
    outcome = Classes(classes, **of_classes)
    return Problem(Schema("y", outcome, tuple(features), **schema), Rows(values, labels, groups))


def mixed_problem(seed, n_rows=300, n_classes=3, **arguments):
    """Numbers, counts and categories, with gaps; the test rows also hold unseen categories."""
    rng = np.random.default_rng(seed)
    n = n_rows + n_rows // 2
    columns = np.array(
        [
            rng.normal(size=n),
            rng.integers(0, 6, n),
            rng.integers(0, 7, n),
            rng.exponential(size=n).round(2),
            rng.integers(0, 2, n),
        ]
    )
    signal = columns[0] + (columns[1] > 2) * columns[3] + np.isin(columns[2], (1, 4)) - columns[4]
    noisy = signal + rng.normal(scale=0.5, size=n)
    labels = np.digitize(noisy, np.quantile(noisy, np.linspace(0, 1, n_classes + 1)[1:-1] ** 0.6))
    labels[:n_classes] = np.arange(n_classes)
    columns[[0, 2]] = np.where(rng.random((2, n)) < 0.1, np.nan, columns[[0, 2]])
    columns[:, n_rows:] = np.where(rng.random((5, n - n_rows)) < 0.05, np.nan, columns[:, n_rows:])
    columns[2, n_rows::9] = 7
    train = problem_of(columns[:, :n_rows], labels[:n_rows], categorical=(2, 4), **arguments)
    test = Rows(columns[:, n_rows:].copy(), labels[n_rows:].astype(np.int32))
    return Problem(train.schema, train.train, test)


def constrained(problem, monotone=None, ordered=()):
    """`monotone` maps features to 1 or -1, as the rate of class 1 should move."""
    directions = {1: "increasing", -1: "decreasing", None: None}
    features = tuple(
        replace(feature, monotone=directions[(monotone or {}).get(i)], ordered=i in ordered)
        for i, feature in enumerate(problem.schema.features)
    )
    return replace(
        problem, schema=with_classes(replace(problem.schema, features=features), positive_class=1)
    )


def weighted(rows, weights):
    return replace(rows, weights=relative_weights(np.asarray(weights, dtype=np.float64)))


def all_trees(collector):
    return unpack_trees(collector.shapes, lambda _: collector.blocks)


def quick(method, **options):
    """Options for a short run of any method."""
    short = {"frontier": {"iterations": 120, "teacher": "off"}, "uct": {"iterations": 400}}
    return {"method": method, **short.get(method, {}), **options}


def aim_of(problem):
    """The options that a job must have to suit the problem's objective and costs."""
    schema = problem.schema
    options = {"features": {feature.name: {"cost": feature.cost} for feature in schema.features}}
    if schema.objective == "hazard":
        options |= {"event_column": "status", "event_value": 2}
    return options | {"objective": schema.objective}


def retune(monkeypatch, tuning, **values):
    for name, value in values.items():
        assert hasattr(tuning, name)
        monkeypatch.setitem(vars(tuning), name, value)


def run(problem, observer=None, threads=None, **options):
    collector = Collector(problem) if observer is None else observer
    collector.outcome = learn(
        problem, JobOptions(target="y", **options), collector, threads=threads
    )
    return collector


def says_yes(test, values):
    column = values[test.feature]
    if test.op == "missing":
        return np.isnan(column)
    known = column < test.threshold if test.op == "<" else np.isin(column, list(test.categories))
    return np.where(np.isnan(column), test.missing_goes_yes, known)


def rows_by_node(tree, values):
    """A mask of the rows that reach each node."""
    reached = {0: np.ones(values.shape[1], dtype=bool)}
    for number, node in enumerate(tree.nodes):
        if node.test is not None:
            yes = says_yes(node.test, values)
            reached[node.yes], reached[node.no] = reached[number] & yes, reached[number] & ~yes
    return reached


def predict(tree, values):
    labels = np.empty(values.shape[1], dtype=int)
    for number, reached in rows_by_node(tree, values).items():
        if tree.nodes[number].test is None:
            labels[reached] = tree.nodes[number].label
    return labels


def paths(tree, number=0, above=()):
    """Each leaf, with the features tested on the way to it."""
    node = tree.nodes[number]
    if node.test is None:
        return [(node, above)]
    above = (*above, node.test.feature)
    return paths(tree, node.yes, above) + paths(tree, node.no, above)


def some(collector, n=40):
    """The frontier, and other candidates from all through the run."""
    return sorted({*collector.frontier(), *range(0, len(collector), len(collector) // n + 1)})


def assert_labelled_by_the_rule(tree, schema, method):
    labels = {i: node.label for i, node in enumerate(tree.nodes) if node.test is None}
    assert labels == leaf_labels(tree, schema, method)


def idle_splits(tree):
    """The nodes whose two children are leaves of one label."""
    pairs = {i: (tree.nodes[n.yes], tree.nodes[n.no]) for i, n in enumerate(tree.nodes) if n.test}
    return [i for i, (a, b) in pairs.items() if not (a.test or b.test) and a.label == b.label]
