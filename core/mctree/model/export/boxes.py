"""A tree's nodes as boxes of text, from left to right: many leaves make it tall, not wide."""

import re
import textwrap
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

from mctree.model.explain import appearance
from mctree.model.outcomes.looks import NodeLook
from mctree.model.schema import Schema
from mctree.model.tree import Tree

# In pixels, for a font of 12.
LINE = 15
PADDING = 7
BAR = 5
SKETCH = 46
BETWEEN_COLUMNS = 24
_BETWEEN_ROWS = 8
_CHARACTER = 7.2  # a generous mean, since the viewer picks the font
_BOLD = 1.08

_BOUND = re.compile(r"(?<= )(at least|at most|below|=) ")
_LINE_LENGTH = 26
_LEAST_LINES = 3  # of a box that has no children
_MAX_LINES = 6  # of each part of a box; the tooltip has the rest


@dataclass(frozen=True)
class Box:
    """From the top: the condition, the figures, a bar, what follows, any sketch."""

    look: NodeLook
    tooltip: str
    condition: list[str]
    figures: list[str]
    ending: list[str]
    x: float = 0.0
    top: float = 0.0
    width: float = 0.0

    @property
    def height(self) -> float:
        text = len(self.condition + self.figures + self.ending) * LINE
        return text + BAR + SKETCH * ("sketch" in self.look) + 2 * PADDING

    @property
    def middle(self) -> float:
        return self.top + self.height / 2


class Layout(NamedTuple):
    boxes: dict[int, Box]  # by node id
    width: float
    height: float


def text_width(text: str) -> float:
    def characters(letter: str) -> float:
        if unicodedata.east_asian_width(letter) in "WF":
            return 1.8
        if letter in " .,:;'\"ijlt·":
            return 0.55
        return 1.35 if letter.isupper() or letter in "mw@%→" else 0.95

    return _CHARACTER * sum(map(characters, text))


def node_boxes(tree: Tree, schema: Schema) -> list[Box]:
    branches, boxes = appearance.branches(tree, schema), []
    looks = schema.outcome.looks(tree, schema)
    for node_id, node in enumerate(tree.nodes):
        look = looks.node(node_id)
        condition = branches[node_id]["text"] if node_id else "All rows"
        figures = look["figures"]
        ending = "" if node.test else f"Leaf {node_id} → {look['answer']}"
        tooltip = "; ".join(filter(None, [condition, *figures, ending]))
        if len(joined := " · ".join(figures[:2])) <= _LINE_LENGTH:
            figures = [joined, *figures[2:]]
        boxes.append(Box(look, tooltip, _wrap(condition), _wrap(*figures), _wrap(ending)))
    return boxes


def lay_out(tree: Tree, boxes: list[Box], root: int, opened: Collection[int]) -> Layout:
    """The subtree at `root`, with the children of the splits in `opened`."""
    children = {i: (tree.nodes[i].yes, tree.nodes[i].no) for i in sorted(opened)}
    depths = {root: 0}
    for parent, pair in children.items():
        depths |= dict.fromkeys(pair, depths[parent] + 1)
    shown = sorted(depths)

    widths = [0.0] * (max(depths.values()) + 1)
    for i in shown:
        widths[depths[i]] = max(widths[depths[i]], _least_width(boxes[i]))

    # Each subtree has a band of its own, which is at least as tall as its top box.
    bands: dict[int, float] = {}
    for i in reversed(shown):
        below = sum(bands[child] for child in children.get(i, ()))
        bands[i] = max(boxes[i].height + _BETWEEN_ROWS, below)
    starts = {root: 0.0}
    for parent, (yes, no) in children.items():
        starts[yes] = starts[parent] + (bands[parent] - bands[yes] - bands[no]) / 2
        starts[no] = starts[yes] + bands[yes]

    placed: dict[int, Box] = {}
    for i in reversed(shown):
        top, height = starts[i], boxes[i].height
        if i in children:
            wanted = sum(placed[child].middle for child in children[i]) / 2 - height / 2
            top = min(max(wanted, top), top + bands[i] - _BETWEEN_ROWS - height)
        x = sum(widths[: depths[i]]) + depths[i] * BETWEEN_COLUMNS
        placed[i] = replace(boxes[i], x=x, top=top, width=widths[depths[i]])
    width = sum(widths) + (len(widths) - 1) * BETWEEN_COLUMNS
    return Layout(dict(sorted(placed.items())), width, bands[root] - _BETWEEN_ROWS)


def lay_out_in_parts(tree: Tree, boxes: list[Box], width: float, height: float) -> list[Layout]:
    """The tree cut into parts of about this size. A box that is cut off names its own part."""

    def laid_out(root: int, opened: list[int], first_part: int) -> tuple[Layout, list[int]]:
        children = (child for i in opened for child in (tree.nodes[i].yes, tree.nodes[i].no))
        cut = sorted(i for i in children if tree.nodes[i].test and i not in opened)
        marked = list(boxes)
        for part, i in enumerate(cut, first_part):
            marked[i] = replace(boxes[i], ending=[f"Continued in part {part}"])
        return lay_out(tree, marked, root, opened), cut

    def fits(root: int, opened: list[int]) -> bool:
        if len(opened) * _LEAST_LINES * LINE > height:
            return False
        layout, _ = laid_out(root, opened, first_part=tree.n_leaves)
        return layout.width <= width and layout.height <= height

    roots, parts = [0], []
    for root in roots:
        opened: list[int] = []
        waiting = splits_from(tree, root)[:1]
        for split in waiting:  # breadth first
            whole = splits_from(tree, split)
            if fits(root, opened + whole):
                opened += whole
            # What fits in a part of its own is kept together.
            elif not opened or (fits(root, [*opened, split]) and not fits(split, whole)):
                opened.append(split)
                waiting += [i for i in (tree.nodes[split].yes, tree.nodes[split].no) if i in whole]
        layout, cut = laid_out(root, opened, first_part=len(roots) + 1)
        parts.append(layout)
        roots += cut
    return parts


def splits_from(tree: Tree, root: int) -> list[int]:
    """The ids of a subtree's splits."""
    last = root
    while tree.nodes[last].test is not None:
        last = tree.nodes[last].no
    return [i for i in range(root, last) if tree.nodes[i].test is not None]


def _wrap(*paragraphs: str) -> list[str]:
    wrapper = textwrap.TextWrapper(
        _LINE_LENGTH, break_on_hyphens=False, max_lines=_MAX_LINES, placeholder=" …"
    )
    # A bound stays with its number. Captions hold no NUL, and textwrap does not break at one.
    glued = (_BOUND.sub(lambda bound: bound[0].replace(" ", "\0"), text) for text in paragraphs)
    return [line.replace("\0", " ") for text in glued for line in wrapper.wrap(text)]


def _least_width(box: Box) -> float:
    bold = max(map(text_width, box.condition + box.ending)) * _BOLD
    return round(max(bold, *map(text_width, box.figures)) + 2 * PADDING)
