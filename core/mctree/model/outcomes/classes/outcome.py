"""An outcome that is one of a few classes."""

from dataclasses import dataclass
from typing import ClassVar, Self

from mctree.errors import suggest
from mctree.messages import quote, quote_all, refused
from mctree.model.arrays import Floats, Indexes
from mctree.model.outcomes.base import Outcome, OutcomeKind
from mctree.model.outcomes.classes.answers import ClassAnswers
from mctree.model.outcomes.classes.editor import ClassEditor
from mctree.model.outcomes.classes.looks import ClassLooks
from mctree.model.outcomes.classes.rates import node_rates
from mctree.model.outcomes.classes.scoring import ClassScorer
from mctree.model.rows import Label, Rows, label_key
from mctree.model.schema import Schema
from mctree.model.tree import Tree


@dataclass(frozen=True)
class Classes(Outcome):
    kind: ClassVar[OutcomeKind] = "class"
    scoring = ClassScorer

    labels: tuple[Label, ...]
    positive_class: int | None = None  # index into `labels`
    event_is_named: bool = False  # if not, `positive_class` names figures and decides nothing
    error_costs: tuple[tuple[float, ...], ...] | None = None  # [actual][predicted]
    min_recall: float | None = None

    @property
    def n_labels(self) -> int:
        return len(self.labels)

    def editor(self, schema: Schema) -> ClassEditor:
        return ClassEditor(schema)

    def answers(self, tree: Tree, schema: Schema) -> ClassAnswers:
        return ClassAnswers(tree, schema)

    def looks(self, tree: Tree, schema: Schema) -> ClassLooks:
        return ClassLooks(tree, schema)

    def strata(self, rows: Rows) -> Indexes:
        assert rows.labels is not None
        return rows.labels

    def levels(self, tree: Tree) -> Floats | None:
        return None if self.positive_class is None else node_rates(tree)[:, self.positive_class]

    def differences(self, served: Self) -> list[str]:
        # Typed, because to a client 1, "1" and true are three labels.
        if {(type(c), c) for c in served.labels} != {(type(c), c) for c in self.labels}:
            return [f"its classes are {_spelled(*self.labels)}, not {_spelled(*served.labels)}"]
        if self._event_text() != served._event_text():
            return [
                f"its event (positive_class) is {self._event_text()}, not {served._event_text()}"
            ]
        return []

    def index(self, label: Label, option: str) -> int:
        """Of the class that `option` names. A query or a form can only spell it, so "1" finds 1."""
        keys, key = list(map(label_key, self.labels)), label_key(label)
        if key in keys:
            return keys.index(key)
        if label in self.labels:
            return self.labels.index(label)
        advice = suggest(key, keys) or f" The classes are {quote_all(keys, 20)}."
        raise refused(option, f"There is no class {quote(key)}.{advice}")

    def _event_text(self) -> str:
        return "none" if self.positive_class is None else _spelled(self.labels[self.positive_class])


def _spelled(*labels: Label) -> str:
    return ", ".join(repr(c) if isinstance(c, str) else label_key(c) for c in labels)
