import numpy as np
import pytest
import sqlalchemy as sa

from mctree.errors import DiskFull
from tests.support.work import TABLE, row_counts


def test_loading_every_column_reads_the_header_once(store):
    dataset, statements = store.datasets.add(TABLE, None, "", {}), []
    sa.event.listen(
        store.database.engine, "before_cursor_execute", lambda *a: statements.append(a[2])
    )
    _, load_column = store.datasets.open(dataset.id)
    for index in range(len(TABLE.columns)):
        assert load_column(index) == TABLE.pack_column(index)
    assert sum("header" in text or "summary" in text for text in statements) == 1


def test_an_upload_that_fails_midway_is_undone_at_once(store):
    class Filling(type(TABLE)):
        def pack_column(self, index):
            if index == 2:
                assert row_counts(store)["dataset_chunks"]
                raise DiskFull("The disk is full.")
            return np.random.default_rng(0).bytes(17 << 20) if index == 0 else b""

    empty = row_counts(store)
    with pytest.raises(DiskFull):
        store.datasets.add(Filling(**vars(TABLE)), None, "", {})
    assert row_counts(store) == empty
