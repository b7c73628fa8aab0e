"""What may leave a job with a tree: what the tree needs, and nothing that points to a person."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from mctree.errors import Notice
from mctree.messages import notice, quote, rough
from mctree.model.common import proven_common
from mctree.model.outcomes.scorer import SMALLEST_LEAF
from mctree.model.ranges import rounded_range
from mctree.model.schema import Feature, Schema
from mctree.model.tree import Tree, TreeNode
from mctree.model.withheld import fingerprints, plain_form

# The warnings that are known to quote no cell. Any other loses its text.
_QUOTE_NO_CELL = frozenset(
    [
        *("assumed_decimal", "chosen_sheet", "empty_column", "free_text", "gives_target_away"),
        *("identifier", "many_categories", "measured_target", "no_test_rows", "one_column"),
        *("other_style", "rare_classes", "repeated_rows", "repeating_identifier"),
        *("rows_without_group", "unit_in_cells", "unlabelled_rows", "unnamed_column"),
        *("unweighted_rows", "ignores_constraints", "one_label", "direction_contradicted"),
        *("absent_columns", "assumed_zone", "other_test_rows", "short_rows", "training_rows"),
        *("leaf_shift", "miscalibrated", "missing_value", "out_of_range", "unseen_category"),
        *("recall_below_floor", "few_events", "other_states", "looks_like_time"),
        *("leaf_cap", "column_shift", "rows_without_order", "returning_groups"),
        *("uneven_test_rows", "repeats_without_ignored", "recall_unsure"),
    ]
)


def disclosed(tree: Tree, schema: Schema) -> tuple[Tree, Schema]:
    """The tree with the same answers, and a schema that anyone may read.

    Every feature keeps its place, but only a tested one keeps any values: its range, rounded
    outward, its profile, and the categories that are common or that a test names. Categories are
    numbered anew, so rows must be coded against the schema that is returned. Sums of the
    target over a few test rows are rounded.
    """
    [tree], schema = disclosed_together([tree], schema)
    return Tree(tuple(map(_without_lone_targets, tree.nodes))), schema


def disclosed_together(trees: Sequence[Tree], schema: Schema) -> tuple[list[Tree], Schema]:
    """`disclosed`, for trees that share a schema."""
    named: dict[int, set[int]] = defaultdict(set)
    for test in (node.test for tree in trees for node in tree.nodes if node.test):
        named[test.feature] |= test.categories
    known = list(schema.features)
    for tree in trees:
        for index, common in proven_common(tree, schema).items():
            known[index] = replace(known[index], common=max(tuple(common), known[index].common))
    codes = {index: _new_codes(known[index], named[index]) for index in named}
    features = tuple(
        _without_strays(_tested(f, codes[i], named[i]) if i in named else _untested(f))
        for i, f in enumerate(known)
    )
    trees = [replace(t, nodes=tuple(_recoded(node, codes) for node in t.nodes)) for t in trees]
    return trees, replace(schema, features=features)


def disclosed_options(options: Mapping[str, Any], schema: Schema) -> dict[str, Any]:
    """A job's options as JSON, without the levels that the disclosed `schema` lacks."""
    ordered = {feature.name for feature in schema.features if feature.ordered}
    features = {
        name: {**about, "levels": None} if about.get("levels") and name not in ordered else about
        for name, about in options.get("features", {}).items()
    }
    return {**options, "features": features} if features else dict(options)


def disclosed_warnings(warnings: Iterable[Notice]) -> list[Notice]:
    return [w if _quotes_no_cell(w["code"]) else _without_text(w) for w in warnings]


def _new_codes(feature: Feature, named: set[int]) -> dict[int, int]:
    """By the old code of each category that stays. Levels are a declared scale, and all stay."""
    forms = list(map(plain_form, feature.categories))
    shown = set(forms) if feature.ordered else {forms[code] for code in (*named, *feature.common)}
    shown |= {"true", "false"}  # they name nobody, and exports tell the column's type by them
    # With "2" shown, "2.0" tells nothing more, and would be read as "2" if it went.
    kept = [code for code, form in enumerate(forms) if form in shown]
    return {old: new for new, old in enumerate(kept)}


def _tested(feature: Feature, codes: Mapping[int, int], named: set[int]) -> Feature:
    low, high = rounded_range(feature)
    dropped = (value for code, value in enumerate(feature.categories) if code not in codes)
    if (profile := feature.profile) and feature.kind == "categorical":
        profile = replace(profile, cuts=tuple(codes[int(code)] for code in profile.cuts))
    return replace(
        feature,
        profile=profile,
        low=low,
        high=high,
        categories=tuple(feature.categories[code] for code in codes),
        common=tuple(codes[code] for code in feature.common),
        withheld=tuple(sorted(fingerprints(dropped).union(feature.withheld))),
        spellings={
            text: None if code is None else codes[code]
            for text, code in feature.spellings.items()
            if code is None or code in named
        },
    )


def _untested(feature: Feature) -> Feature:
    """What is left tells a known column from a misspelt one, and checks a value's kind."""
    withheld = () if feature.kind == "categorical" else feature.withheld
    bare = replace(feature, categories=(), common=(), ordered=False, withheld=withheld)
    return replace(bare, low=None, high=None, spellings={}, profile=None)


def _without_strays(feature: Feature) -> Feature:
    """Older schemas do not list theirs, but a word without a digit is no number or date."""
    words = () if feature.kind == "categorical" else feature.reading.get("gap_words", ())
    strays = {*feature.strays, *(word for word in words if not any(map(str.isdigit, word)))}
    if not strays:
        return feature
    reading = {**feature.reading, "gap_words": [word for word in words if word not in strays]}
    withheld = tuple(sorted(fingerprints(strays).union(feature.withheld)))
    return replace(feature, reading=reading, strays=(), withheld=withheld)


def _without_lone_targets(node: TreeNode) -> TreeNode:
    """A leaf has a least number of training rows, but may have a single test row."""
    if (sums := node.test_rows) is None or not sums.target or sums.n >= SMALLEST_LEAF:
        return node
    rounded = tuple(float(rough(amount)) for amount in sums.target)
    return replace(node, test_rows=sums._replace(target=rounded))


def _recoded(node: TreeNode, codes: Mapping[int, Mapping[int, int]]) -> TreeNode:
    if node.test is None or node.test.op != "in":
        return node
    new = codes[node.test.feature]
    test = replace(node.test, categories=frozenset(new[code] for code in node.test.categories))
    seen = None if node.seen is None else frozenset(new[c] for c in node.seen if c in new)
    return replace(node, test=test, seen=seen)


def _quotes_no_cell(code: str) -> bool:
    return code in _QUOTE_NO_CELL or code.startswith("breaks_")


def _without_text(warning: Notice) -> Notice:
    column = warning.get("column")
    subject = "The data" if column is None else f"Column {quote(column)}"
    message = (
        f'{subject} had the warning "{warning["code"].replace("_", " ")}". Its text may quote '
        "people's values, so only the job shows it."
    )
    return notice(warning["code"], message, column)
