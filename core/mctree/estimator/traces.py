"""What an estimator keeps of its table, as plain data that holds no cell.

That is enough to know the table again, and to give intervals on its test rows.
"""

import hashlib
import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mctree.model.arrays import Indexes
from mctree.model.outcomes.scorer import Kept
from mctree.model.schema import Problem
from mctree.model.tree import Tree
from mctree.tables import Table

Traces = Mapping[str, Any]

_ROWS_DIGESTED = 1000


def traces_of(table: Table, held_out: Indexes, problem: Problem, trees: Sequence[Tree]) -> Traces:
    schema, test, samples = problem.schema, problem.test, {}
    for tree in trees:
        kept = None if test is None else schema.outcome.scorer(tree, schema).kept(test)
        if kept is not None:
            samples[tree.n_leaves] = _packed(kept)
    return {
        "n_rows": table.n_rows,
        "target": _digest(table, schema.target),
        "digests": {f.name: _digest(table, f.name) for f in schema.features},
        "held_out": _packed({"rows": held_out}),
        "samples": samples,
    }


def unlearned_rows(traces: Traces | None, table: Table, target: str) -> Indexes | None:
    """The held-out rows, if this is the table that was learned from, or some of its columns."""
    if traces is None or traces["n_rows"] != table.n_rows:
        return None
    digests = {**traces["digests"], target: traces["target"]}
    if all(_digest(table, name) == digests[name] for name in table.names if name in digests):
        return np.asarray(_unpacked(traces["held_out"])["rows"], np.intp)
    return None


def kept_test_rows(traces: Traces | None, tree: Tree) -> Kept | None:
    packed = traces and traces["samples"].get(tree.n_leaves)
    return _unpacked(packed) if packed else None


def _digest(table: Table, name: str) -> str:
    """Of rows from all over the column."""
    cells = table.load_cells(table.names.index(name))
    some = cells.entry_of(np.arange(0, len(cells), len(cells) // _ROWS_DIGESTED + 1))
    return hashlib.sha256(repr(cells.texts_of(some)).encode()).hexdigest()


def _packed(arrays: Mapping[str, Any]) -> bytes:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    return buffer.getvalue()


def _unpacked(packed: bytes) -> dict[str, Any]:
    with np.load(io.BytesIO(packed), allow_pickle=False) as arrays:
        return {name: array if array.ndim else array.item() for name, array in arrays.items()}
