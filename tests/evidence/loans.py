"""Rows for the loan tree, leaf by leaf."""

from tests.model.trees import LOAN_TREE, LOANS, code

YOUNG, OLD = {"age": 20}, {"age": 70}
OF_LEAF = {
    1: YOUNG,
    4: {"age": 50, "debt": 0.1},
    6: {"age": 50, "debt": 0.9, "job": "clerk"},
    7: {"age": 50, "debt": 0.9, "job": "driver"},
    8: OLD,
}
TRAINING = {leaf: LOAN_TREE.nodes[leaf].train.rows for leaf in OF_LEAF}


def rows_of(counts):
    """From the number of bad and of good rows in each leaf."""
    pairs = [
        ({"debt": 0.1, "job": "clerk", **OF_LEAF[leaf]}, label)
        for leaf, by_class in counts.items()
        for label, n in zip(LOANS.outcome.labels, by_class, strict=True)
        for _ in range(n)
    ]
    return code(LOANS, *zip(*pairs, strict=True))
