"""A tree described in JSON: its nodes, rules, columns and figures."""

from typing import NotRequired, cast

from mctree.errors import Notice
from mctree.model.explain import appearance
from mctree.model.explain.structure import (
    Nodes,
    Rule,
    TreeColumn,
    describe_columns,
    rules_json,
    tree_json,
)
from mctree.model.outcomes.base import OutcomeKind
from mctree.model.outcomes.looks import LooksJson
from mctree.model.outcomes.scorer import Kept
from mctree.model.quality.importances import importances
from mctree.model.quality.panels import Panel
from mctree.model.quality.shapes import Figures
from mctree.model.rows import Label, Rows
from mctree.model.schema import Schema
from mctree.model.tree import Tree


class Description(Figures):
    outcome: OutcomeKind
    classes: NotRequired[list[Label]]
    class_keys: NotRequired[list[str]]
    positive_class: NotRequired[Label | None]
    horizon: NotRequired[float]
    outputs: list[str]  # what an SQL export can give, the default first
    weighted: bool  # rates, probabilities and metrics go by the rows' weights
    main_metric: str  # the one to read first
    leading_metrics: list[str]  # those that a table starts with
    rules: list[Rule]
    tree: Nodes
    columns: list[TreeColumn]
    importances: dict[str, float]
    panels: list[Panel]
    warnings: list[Notice]
    looks: LooksJson
    branches: dict[str, appearance.Branch]
    gaps_note: str | None


def describe_tree(tree: Tree, schema: Schema, test_rows: Rows | Kept | None = None) -> Description:
    """Give `test_rows` where `Scorer.needs_rows`, or else what `Scorer.kept` made of them."""
    outcome = schema.outcome
    scorer, answers = outcome.scorer(tree, schema), outcome.answers(tree, schema)
    figures = scorer.figures(test_rows)
    described = {
        **answers.about(),
        "outcome": outcome.kind,
        "outputs": answers.output_names,
        "weighted": tree.nodes[0].train.weights is not None,
        "main_metric": scorer.main_metric,
        "leading_metrics": scorer.leading_metrics,
        **figures,
        "rules": rules_json(tree, schema),
        "tree": tree_json(tree, schema),
        "columns": describe_columns(tree, schema),
        "importances": importances(tree, schema),
        "panels": scorer.panels(figures),
        "warnings": scorer.warnings(figures["metrics"]),
        "looks": outcome.looks(tree, schema).to_json(),
        "branches": {str(node): words for node, words in appearance.branches(tree, schema).items()},
        "gaps_note": appearance.gaps_note(tree, schema),
    }
    return cast(Description, described)
