"""What a model's version stores and shows, whichever release made its content."""

from mctree.model.disclosure import disclosed, disclosed_options, disclosed_warnings
from mctree.model.explain.structure import describe_columns
from mctree.model.storage.schemas import schema_from_stored, schema_to_stored
from mctree.model.storage.stored import tree_from_stored, tree_to_stored
from mctree.store.records import History, ModelContent


def disclosed_content(content: ModelContent) -> ModelContent:
    whole = tree_from_stored(content["tree"])
    tree, schema = disclosed(whole, schema_from_stored(content["schema"], lambda: whole))
    cut: ModelContent = {
        **content,
        "tree": tree_to_stored(tree),
        "schema": schema_to_stored(schema),
        "description": {**content["description"], "columns": describe_columns(tree, schema)},
        "options": disclosed_options(content["options"], schema),
    }
    if "history" in content:
        cut["history"] = disclosed_history(content["history"])
    return cut


def disclosed_history(history: History) -> History:
    if "warnings" not in history:
        return history
    return {**history, "warnings": disclosed_warnings(history["warnings"])}
