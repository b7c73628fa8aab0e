"""What a client of one tree would misread, if another took its place."""

from mctree.model.schema import Schema


def breaking_changes(old: Schema, new: Schema) -> list[str]:
    """A clause for each difference, said of the new tree."""
    changes = []
    if new.target != old.target:
        changes.append(f"it predicts {new.target!r}, not {old.target!r}")
    if new.outcome.kind != old.outcome.kind:
        changes.append(f"its outcome is a {new.outcome.kind}, not a {old.outcome.kind}")
    else:
        changes += new.outcome.differences(old.outcome)
    old_kinds = {feature.name: feature.kind for feature in old.features}
    return changes + [
        f"column {feature.name!r} is {feature.kind}, not {old_kinds[feature.name]}"
        for feature in new.features
        if old_kinds.get(feature.name, feature.kind) != feature.kind
    ]
