"""A node's words and bar, wherever a tree is shown: exports, report, page and commands."""

from abc import ABC, abstractmethod
from typing import NotRequired

from typing_extensions import TypedDict

from mctree.model.schema import Schema
from mctree.model.tree import Tree


class BarPart(TypedDict):
    """From `start` to `end`, on a track from 0 to 1."""

    start: float
    end: float
    colour: str


class Sketch(TypedDict):
    """A small plot. Each point is [x, y], both from 0 to 1, and holds until the next."""

    steps: list[list[float]]
    overall: list[list[float]]  # the same of all rows
    mark: float  # an x


class NodeLook(TypedDict):
    """A node's words, colour and bar.

    `answer` is a leaf's answer, and `aside` its risk, range or relativity. `support` and `test` are
    its training and test rows in words. `figures` are the lines of its box in a picture, and
    `facts` a fuller list. `mark` is the value's place on the `bar`, and `bar_text` says both in
    words. For a time, `sketch` has the leaf's curve, that of all rows, and the horizon.
    """

    answer: str | None  # of a leaf
    aside: str | None  # what qualifies that answer
    support: str  # its training rows, and how far they bear the answer out
    test: str | None  # the same of a leaf's test rows
    figures: list[str]  # the lines of its box in a picture
    facts: list[str]  # all that is known of it, for a reader who asks
    colour: str | None  # of a leaf, where colours tell answers apart
    bar: list[BarPart]
    mark: float | None  # a place on the bar's track
    bar_text: str
    sketch: NotRequired[Sketch]


class LegendEntry(TypedDict):
    text: str
    colour: str


class LooksJson(TypedDict):
    nodes: dict[str, NodeLook]
    legend: list[LegendEntry]
    note: str


class Looks(ABC):
    """Every text is one line."""

    def __init__(self, tree: Tree, schema: Schema) -> None:
        self.tree, self.schema = tree, schema

    @abstractmethod
    def node(self, node_id: int) -> NodeLook: ...

    @abstractmethod
    def caption(self, leaf_id: int) -> str:
        """A leaf's answer, and what it rests on."""

    def subject(self) -> str:
        """What the tree is for, in a title."""
        return self.schema.target

    @abstractmethod
    def legend(self) -> list[LegendEntry]: ...

    @abstractmethod
    def note(self) -> str:
        """How to read the boxes and bars."""

    def to_json(self) -> LooksJson:
        nodes = {str(node_id): self.node(node_id) for node_id in range(len(self.tree.nodes))}
        return {"nodes": nodes, "legend": self.legend(), "note": self.note()}
