"""The words that several exports share."""

from mctree.model.explain import wording
from mctree.model.explain.conditions import Condition
from mctree.model.schema import Schema, label_key
from mctree.model.tree import SplitTest, Tree, TreeNode

CLEANING = (
    "Values are compared as given; cleaning them is left to the caller. Give numbers as plain "
    "numbers (0.05, not 5%), dates as ISO 8601 in UTC (2024-03-01, or 2024-03-01T09:30:00), and "
    "categories exactly as they are spelled here, in case and spaces too. Turn every spelling of a "
    "gap (an empty text, ?, n/a) into a missing value. A category that is not listed takes the "
    "branch for all other values."
)


def title(tree: Tree, schema: Schema) -> str:
    leaves = "1 leaf" if tree.n_leaves == 1 else f"{tree.n_leaves} leaves"
    rows = wording.counted(sum(tree.nodes[0].counts), "training row")
    return wording.one_line(f"Decision tree for {schema.target}: {leaves}, {rows}")


def question(test: SplitTest, schema: Schema) -> tuple[str, str]:
    """A test in two lines: its subject, then what is asked of it."""
    condition = Condition.of(test, True, schema)
    asked = condition.phrase()
    if test.op == "in":  # in full, where a sentence would cut a long list short
        asked = wording.listed([wording.quoted(c) for c in condition.named_categories()], "or")
    return wording.one_line(wording.spoken_name(condition.feature)), wording.one_line(
        f"is {asked}?"
    )


def answer(test: SplitTest, yes: bool) -> str:
    word = "yes" if yes else "no"
    return f"{word}, or missing" if test.op != "missing" and test.missing_goes_yes == yes else word


def verdict(leaf: TreeNode, schema: Schema) -> tuple[str, str]:
    """A leaf in two lines: its label, then how many training rows bear it out."""
    rows = f"{leaf.counts[leaf.label]:,} of {wording.counted(sum(leaf.counts), 'row')}"
    return wording.one_line(label_key(schema.classes[leaf.label])), rows


def class_colour(index: int) -> str:
    """From the Okabe-Ito palette, which colour-blind readers can tell apart."""
    palette = (
        "#0072b2",
        "#e69f00",
        "#009e73",
        "#cc79a7",
        "#56b4e9",
        "#d55e00",
        "#f0e442",
        "#000000",
    )
    return palette[index % len(palette)]
