"""A run's packed data: series of blocks, each numbered by the first item that it holds."""

import io
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from mctree.model.candidates import Block
from mctree.store.sql_tables import run_blocks

# `ranking`, `features`, `recall` and `statistics` are NumPy arrays with a row per candidate.
# Lists are filtered and sorted on them, which no SQL index could do for every mix of filters.
Series = Literal[
    "tree_parts",
    "train_rows",
    "test_rows",
    "ranking",
    "features",
    "recall",
    "statistics",
    "searches",
]

RANKING = np.dtype(
    [
        ("score", "<f8"),
        ("max_feature_cost", "<f8"),
        ("parent_seq", "<i4"),
        ("n_leaves", "<u2"),
        ("depth", "<u2"),
    ]
)
STATISTICS = np.dtype([("value", "<f8"), ("visits", "<i4"), ("pruned", "?")])
# `searches` has a row for each further search that ran to its end. NaN stands for None.
SEARCHES = np.dtype([("without", "<f8"), ("max_feature_cost", "<f8"), ("agreement", "<f8")])


def array_block(first: int, array: NDArray[Any]) -> Block:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return Block(first, buffer.getvalue())


def record_array(dtype: np.dtype[Any], source: Any) -> NDArray[Any]:
    """Gather the arrays of `source` that the fields of `dtype` name."""
    return np.rec.fromarrays([getattr(source, name) for name in dtype.names or ()], dtype=dtype)


def write_blocks(
    connection: sa.Connection, run: int, series: Series, blocks: Iterable[Block]
) -> None:
    rows = [{"run": run, "series": series, **block._asdict()} for block in blocks]
    if rows:
        connection.execute(run_blocks.insert(), rows)


def read_blocks(
    connection: sa.Connection, run: int, series: Series, holding: Sequence[int] | None = None
) -> list[Block]:
    """The whole series, or only the blocks that hold the given items."""
    in_series = (run_blocks.c.run == run) & (run_blocks.c.series == series)
    query = sa.select(run_blocks.c.first).where(in_series).order_by(run_blocks.c.first)
    if holding is not None:
        firsts = connection.scalars(query).all()
        wanted = {firsts[bisect_right(firsts, item) - 1] for item in holding if firsts}
        query = query.where(run_blocks.c.first.in_(wanted))
    return [Block(*row) for row in connection.execute(query.add_columns(run_blocks.c.packed))]


def join_arrays(blocks: Sequence[Block]) -> NDArray[Any]:
    return np.concatenate([np.load(io.BytesIO(b.packed), allow_pickle=False) for b in blocks])
