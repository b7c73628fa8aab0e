"""What an estimator has learned, and its form in a pickle."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from mctree.errors import Invalid, Notice
from mctree.model.disclosure import disclosed, disclosed_options, disclosed_together
from mctree.model.outcomes.editor import Threshold
from mctree.model.predictor import Predictor
from mctree.model.quality.figures import describe_metrics
from mctree.model.schema import Schema
from mctree.model.storage.schemas import schema_from_stored, schema_to_stored
from mctree.model.storage.stored import tree_from_stored, tree_to_stored
from mctree.model.tree import Tree
from mctree.tables import Binder
from mctree.version import __version__

FIGURES = ("score", "size_bits", "error_bound", "max_feature_cost", "mean_feature_cost")


class Own(NamedTuple):
    """A tree, or a cut-off, that the user chose."""

    tree: Tree
    threshold: Threshold | None
    warnings: list[Notice]


@dataclass(frozen=True)
class Fitted:
    schema: Schema
    options: Mapping[str, Any]  # the job's, as JSON
    trees: Sequence[Tree]  # the best of each size, fewest leaves first
    figures: Sequence[Mapping[str, float]]  # of each of those
    n_leaves: int  # the tree of this size predicts,
    own: Own | None = None  # unless there is this one
    version: str = __version__  # that learned the trees
    traces: Mapping[str, Any] | None = None  # by which to know the training rows again; no cell

    @cached_property
    def tree(self) -> Tree:
        if self.own is not None:
            return self.own.tree
        return next(tree for tree in self.trees if tree.n_leaves == self.n_leaves)

    @cached_property
    def frontier(self) -> list[dict[str, Any]]:
        return [
            {
                "n_leaves": tree.n_leaves,
                "depth": tree.depth,
                "features": [feature.name for feature in self.schema.tested_by(tree)],
                **figures,
                "metrics": describe_metrics(tree, self.schema),
            }
            for tree, figures in zip(self.trees, self.figures, strict=True)
        ]

    @cached_property
    def served(self) -> tuple[Tree, Schema]:
        return disclosed(self.tree, self.schema)

    @cached_property
    def predictor(self) -> Predictor:
        """Of rows that `binder` has coded."""
        return Predictor(*self.served)

    @cached_property
    def binder(self) -> Binder:
        tree, schema = self.served
        return Binder(schema, tree)

    @property
    def own_warnings(self) -> list[Notice]:
        return [] if self.own is None else self.own.warnings

    def with_leaves(self, n: int, largest: bool) -> Self:
        if not self.trees:
            raise Invalid("This estimator holds only a given tree. Call fit to search for others.")
        if n < (fewest := self.trees[0].n_leaves):
            raise Invalid(f"No tree has at most {n} leaves. The smallest has {fewest}.")
        pairs = zip(self.trees, self.figures, strict=True)
        scores = {tree.n_leaves: figures["score"] for tree, figures in pairs if tree.n_leaves <= n}
        n_leaves = max(scores) if largest else max(scores, key=scores.__getitem__)  # the first best
        schema = self.schema.outcome.editor(self.schema).with_choices(threshold=())
        return replace(self, schema=schema, n_leaves=n_leaves, own=None)

    def to_stored(self) -> dict[str, Any]:
        trees, schema = disclosed_together([*self.trees, self.tree], self.schema)
        *searched, predicting = map(tree_to_stored, trees)
        return {
            "schema": schema_to_stored(schema),
            "trees": searched,
            "own": self.own and [predicting, *self.own[1:]],
            "options": disclosed_options(self.options, schema),
            **{name: vars(self)[name] for name in ("figures", "n_leaves", "version", "traces")},
        }

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        own = stored["own"] and Own(tree_from_stored(stored["own"][0]), *stored["own"][1:])
        trees = [tree_from_stored(tree) for tree in stored["trees"]]
        opened = {
            "schema": schema_from_stored(stored["schema"], lambda: trees[0]),
            "trees": trees,
            "own": own,
        }
        return cls(**{**stored, **opened})
