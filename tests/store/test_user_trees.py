from mctree.editing import own_tree
from mctree.model.outcomes.editor import labelled
from mctree.store.records import NO_EDIT
from mctree.store.sql_tables import user_trees
from tests.editing.drafts import LOANS, LOANS_JOB, below
from tests.support.work import queue


def test_a_tree_saved_before_labels_were_marked_has_its_overrides_marked(store):
    job, by_rows = queue(store), own_tree(below("score", 600), LOANS, LOANS_JOB)
    overridden = labelled(by_rows, {1: by_rows.nodes[2].label})
    store.user_trees.add(job, LOANS.schema, overridden, NO_EDIT)

    def marks(**edit):
        with store.database.write() as connection:
            connection.execute(user_trees.update().values(edit=NO_EDIT | edit))
        return [node.fixed_label for node in store.user_trees.find(job, LOANS.schema, 1).tree.nodes]

    assert marks() == [None, by_rows.nodes[2].label, None]
    assert marks(threshold=0.99) == [None] * 3
