"""What a later release stored is refused with the cause, never misread."""

import pytest

from mctree import MCTreeClassifier
from mctree.errors import UnsupportedFormat
from mctree.model.storage.packed import unpack_tree
from mctree.model.storage.schemas import schema_from_stored
from mctree.model.storage.stored import tree_from_stored
from mctree.tables import Table
from mctree.tables.sheet.cells import Cells

LATER = {"format": 9}
READERS = {
    "schema": lambda: schema_from_stored(LATER, None),
    "tree": lambda: tree_from_stored(LATER),
    "packed tree": lambda: unpack_tree(bytes([9, 1, 0]), lambda parts: []),
    "dataset": lambda: Table.restore(LATER, lambda column: b""),
    "column": lambda: Cells.unpack(b"MCC9"),
    "classifier": lambda: MCTreeClassifier().__setstate__(LATER),
}


@pytest.mark.parametrize("what", READERS)
def test_a_later_format_is_refused_with_advice(what):
    with pytest.raises(UnsupportedFormat, match=f"{what.split()[-1]}, in format 9.*Upgrade mctree"):
        READERS[what]()


@pytest.mark.parametrize(
    "read",
    [
        lambda: schema_from_stored({"format": 0}, None),
        lambda: tree_from_stored({"format": 0, "nodes": []}),
        lambda: Cells.unpack(b"XYZ" + Cells.of_values(["a"]).pack()[3:]),
    ],
    ids=["schema", "tree", "column"],
)
def test_a_format_that_no_release_wrote_is_refused(read):
    with pytest.raises(UnsupportedFormat):
        read()
