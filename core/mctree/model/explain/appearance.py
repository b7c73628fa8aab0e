"""The colours, and the branches' words, wherever a tree is drawn."""

from typing_extensions import TypedDict

from mctree.messages import one_line
from mctree.model.explain import wording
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
        subject = one_line(wording.spoken_name(before.feature))
        for yes, child in ((True, node.yes), (False, node.no)):
            reached = before.after(test, yes)
            regions[child] = {**region, test.feature: reached}
            claim = one_line(_claim(Condition.of(test, yes, schema), reached))
            found[child] = {"subject": subject, "claim": claim, "text": f"{subject} {claim}"}
    return dict(sorted(found.items()))


def gaps_note(tree: Tree, schema: Schema) -> str | None:
    """What `branches` leaves unsaid."""
    features = schema.tested_by(tree)
    if all(feature.had_gaps for feature in features):
        return None
    return (
        "Missing values are marked only for columns that had them in training. Elsewhere a missing "
        "value takes a default branch, which the rules state."
    )


def _claim(own: Condition, reached: Condition) -> str:
    """`own` is the branch's test alone; `reached` adds the tests of its feature above it."""
    feature = own.feature
    if reached.only_gaps:
        return "is missing"
    if own.op in ("<", ">=") and feature.kind == "numeric":
        sign, threshold = ("<", own.high) if own.op == "<" else ("≥", own.low)
        claim = f"{sign} {wording.with_unit(feature, threshold)}"
    else:
        claim = f"is {(reached if feature.ordered else own).phrase(in_full=True)}"
    if not (reached.or_missing and feature.had_gaps):
        return claim
    return f"{claim}, or missing" if feature.kind != "categorical" else f"is missing, or {claim}"
