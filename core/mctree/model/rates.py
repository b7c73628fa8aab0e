"""A leaf's class probabilities. Stored trees depend on this formula, so it never changes."""

from collections.abc import Sequence

from mctree.model.schema import Schema, label_key
from mctree.model.tree import Tree


def smoothed_rates(tree: Tree, node_id: int) -> list[float]:
    """The node's rates after adding one row, shared out as the classes are at the root."""
    overall, counts = tree.nodes[0].counts, tree.nodes[node_id].counts
    # The root's own rates get a row per class, so that no probability is ever zero.
    n_overall, n_rows = sum(overall) + len(overall), sum(counts) + 1
    return [
        (count + (everywhere + 1) / n_overall) / n_rows
        for count, everywhere in zip(counts, overall, strict=True)
    ]


def by_class(schema: Schema, figures: Sequence[float]) -> dict[str, float]:
    return dict(zip(map(label_key, schema.classes), figures, strict=True))
