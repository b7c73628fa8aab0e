"""The colours, and the branches' words, wherever a tree is drawn."""

from typing_extensions import TypedDict

from mctree.model.explain import plain
from mctree.model.explain.conditions import Condition
from mctree.model.schema import Schema
from mctree.model.tree import Tree

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
PALETTE = ("#e69f00", "#0072b2", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#777777")
PLAIN_COLOUR = PALETTE[1]


class Branch(TypedDict):
    """The condition that leads to a node. `text` is `subject`, then `claim`."""

    subject: str
    claim: str
    text: str


def branches(tree: Tree, schema: Schema) -> dict[int, Branch]:
    """By node id, for all but the root."""
    found: dict[int, Branch] = {}
    regions: dict[int, dict[int, Condition]] = {0: {}}
    for node_id, node in enumerate(tree.nodes):
        region = regions.pop(node_id)
        if (test := node.test) is None:
            continue
        before = region.get(test.feature) or Condition(test.feature, schema.features[test.feature])
        subject = plain.subject(before.feature)
        for yes, child in ((True, node.yes), (False, node.no)):
            reached = before.after(test, yes)
            regions[child] = {**region, test.feature: reached}
            claim = plain.claim(Condition.of(test, yes, schema), reached)
            found[child] = {"subject": subject, "claim": claim, "text": f"{subject} {claim}"}
    return dict(sorted(found.items()))


def gaps_note(tree: Tree, schema: Schema) -> str | None:
    """What `branches` leaves unsaid."""
    features = schema.tested_by(tree)
    if all(feature.had_gaps for feature in features):
        return None
    return (
        "Missing values are marked only for columns that had them in training. Elsewhere a missing "
        "value takes a default branch, which the JSON export states."
    )
