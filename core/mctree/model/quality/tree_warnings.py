"""What a reader should know of a tree before trusting it."""

from collections.abc import Iterator, Sequence

from mctree.errors import Notice
from mctree.messages import counted, listed
from mctree.model.explain import wording
from mctree.model.explain.record_warnings import SMALL_LEAF_ROWS
from mctree.model.outcomes.classes.access import classes_of, is_risk_tree
from mctree.model.quality.figures import Metrics, MetricSets
from mctree.model.rows import label_key
from mctree.model.schema import Schema
from mctree.model.tree import Tree

_FEW_EVENTS = 10
_LEAVES_NAMED = 10


def tree_warnings(tree: Tree, schema: Schema, metrics: MetricSets) -> list[Notice]:
    found = [*_one_label(tree, schema), *_thin_leaves(tree)]
    if (test := metrics["test"]) and (positive := classes_of(schema).positive_class) is not None:
        found += _doubts_of_test(schema, positive, test)
    return found


def _one_label(tree: Tree, schema: Schema) -> Iterator[Notice]:
    label, *others = {tree.nodes[leaf].label for leaf in tree.leaf_ids}
    if not others:
        message = f"This tree labels every record {wording.class_text(schema, label)}."
        if tree.n_leaves > 1 and is_risk_tree(schema):
            message += " Its probabilities still rank records: use them, or set a cut-off."
        yield {"code": "one_label", "message": message}


def _thin_leaves(tree: Tree) -> Iterator[Notice]:
    rows = {leaf: tree.nodes[leaf].train.n for leaf in tree.leaf_ids}
    if empty := [leaf for leaf, n_rows in rows.items() if not n_rows]:
        yield {"code": "empty_leaf", "message": f"No training row reaches {_named(empty)}."}
    if small := [leaf for leaf, n_rows in rows.items() if 0 < n_rows < SMALL_LEAF_ROWS]:
        which = _named(small) if len(small) == 1 else f"each of {_named(small)}"
        yield {
            "code": "small_leaf",
            "message": f"Fewer than {SMALL_LEAF_ROWS} training rows reach {which}, so the "
            "probabilities there are rough.",
        }


def _doubts_of_test(schema: Schema, positive: int, test: Metrics) -> Iterator[Notice]:
    n_events = test["per_class"][label_key(classes_of(schema).labels[positive])]["n"]
    if n_events < _FEW_EVENTS:
        yield {
            "code": "few_test_events",
            "message": f"The test figures are rough, as {wording.class_text(schema, positive)} "
            f"occurs in {n_events} of the {counted(test['n'], 'test row')}. "
            "Cross-validation uses more.",
        }
    yield from recall_warnings(schema, test, "the test rows")


def recall_warnings(schema: Schema, metrics: Metrics, rows: str) -> Iterator[Notice]:
    classes = classes_of(schema)
    interval = metrics["intervals"].get("recall")
    if interval and classes.min_recall and interval[1] < classes.min_recall:
        yield {
            "code": "recall_below_floor",
            "message": f"Recall on {rows} is {metrics['recall']:.1%}: below the "
            f"{100 * classes.min_recall:g}% asked for, by more than chance explains.",
        }


def _named(leaves: Sequence[int]) -> str:
    shown = [str(leaf) for leaf in leaves[:_LEAVES_NAMED]]
    if len(leaves) > len(shown):
        shown[-1] = f"{len(leaves) - len(shown) + 1} others"
    return f"{'leaf' if len(leaves) == 1 else 'leaves'} {listed(shown, 'and')}"
