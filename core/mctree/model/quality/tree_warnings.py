"""The warnings that a tree of any outcome may have."""

from collections.abc import Iterator, Sequence

from mctree.errors import Notice
from mctree.messages import listed
from mctree.model.explain.record_warnings import SMALL_LEAF_ROWS
from mctree.model.tree import Tree

_LEAVES_NAMED = 10


def thin_leaf_warnings(tree: Tree, answers: str) -> Iterator[Notice]:
    rows = {leaf: tree.nodes[leaf].train.n for leaf in tree.leaf_ids}
    if empty := [leaf for leaf, n_rows in rows.items() if not n_rows]:
        yield {"code": "empty_leaf", "message": f"No training row reaches {_named(empty)}."}
    if small := [leaf for leaf, n_rows in rows.items() if 0 < n_rows < SMALL_LEAF_ROWS]:
        which = _named(small) if len(small) == 1 else f"each of {_named(small)}"
        yield {
            "code": "small_leaf",
            "message": f"Fewer than {SMALL_LEAF_ROWS} training rows reach {which}, so the "
            f"{answers} there are rough.",
        }


def _named(leaves: Sequence[int]) -> str:
    shown = [str(leaf) for leaf in leaves[:_LEAVES_NAMED]]
    if len(leaves) > len(shown):
        shown[-1] = f"{len(leaves) - len(shown) + 1} others"
    return f"{'leaf' if len(leaves) == 1 else 'leaves'} {listed(shown, 'and')}"
