"""What a client of one tree would misread, if another took its place."""

from mctree.model.risk import positive_class
from mctree.model.schema import Label, Schema, label_key
from mctree.model.tree import Tree


def breaking_changes(served: tuple[Tree, Schema], offered: tuple[Tree, Schema]) -> list[str]:
    """A clause for each difference, said of the offered tree."""
    old, new = served[1], offered[1]
    changes = []
    if new.target != old.target:
        changes.append(f"it predicts {new.target!r}, not {old.target!r}")
    # Typed, because to a client 1, "1" and true are three labels.
    if {(type(c), c) for c in old.classes} != {(type(c), c) for c in new.classes}:
        changes.append(f"its classes are {_listed(*new.classes)}, not {_listed(*old.classes)}")
    elif (event := _event(*offered)) != (old_event := _event(*served)):
        changes.append(f"its event (positive_class) is {event}, not {old_event}")
    old_kinds = {feature.name: feature.kind for feature in old.features}
    return changes + [
        f"column {feature.name!r} is {feature.kind}, not {old_kinds[feature.name]}"
        for feature in new.features
        if old_kinds.get(feature.name, feature.kind) != feature.kind
    ]


def _event(tree: Tree, schema: Schema) -> str:
    index = positive_class(tree, schema)
    return "none" if index is None else _listed(schema.classes[index])


def _listed(*labels: Label) -> str:
    return ", ".join(repr(c) if isinstance(c, str) else label_key(c) for c in labels)
