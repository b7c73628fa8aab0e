"""The tree drawn as SVG, from left to right, so that many leaves make it tall and not wide."""

import textwrap
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

from mctree.model.export import captions
from mctree.model.schema import Schema
from mctree.model.tree import Tree, TreeNode

# In pixels.
_MARGIN = 20
_HEADING = 36
_LINE = 16
_PADDING = 8
_CHARACTER = 7.2  # a generous mean at the font's size, since the viewer picks the font
_BETWEEN_ROWS = 10
_BETWEEN_COLUMNS = 108  # holds "yes, or missing"
_ELBOW = 12

_LINE_LENGTH = 32
_MAX_LINES = 4  # of each part of a box; the tooltip has the rest
_INK, _FAINT_INK, _RULE = "#1f2933", "#52606d", "#9aa5b1"


@dataclass
class _Box:
    tooltip: str
    heading: list[str]
    detail: list[str]
    depth: int = 0
    x: float = 0.0
    middle: float = 0.0

    @property
    def width(self) -> float:
        bold = max(map(_text_width, self.heading), default=0) * 1.1
        return max(bold, *map(_text_width, self.detail)) + 2 * _PADDING

    @property
    def height(self) -> float:
        return (len(self.heading) + len(self.detail)) * _LINE + _PADDING


def to_svg(tree: Tree, schema: Schema) -> str:
    boxes = [_box(node, schema) for node in tree.nodes]
    _place_columns(tree, boxes)
    _place_rows(tree, boxes)
    title = captions.title(tree, schema)
    right = max(_MARGIN + 1.25 * _text_width(title), *(box.x + box.width for box in boxes))
    bottom = max(box.middle + box.height / 2 for box in boxes)
    width, height = round(right + _MARGIN), round(bottom + _MARGIN)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img" font-size="12" fill="{_INK}" '
        'font-family="Helvetica, Arial, sans-serif">',
        f"<title>{escape(title)}</title>",
        f"<desc>{escape(captions.CLEANING)}</desc>",
        '<rect width="100%" height="100%" fill="#ffffff"/>',
        f'<text x="{_MARGIN}" y="{_MARGIN + 12}" font-size="15" font-weight="bold">'
        f"{escape(title)}</text>",
    ]
    for node, box in zip(tree.nodes, boxes, strict=True):
        if node.test is not None:
            lines += _edge(box, boxes[node.yes], captions.answer(node.test, True))
            lines += _edge(box, boxes[node.no], captions.answer(node.test, False))
        lines += _drawn(node, box)
    return "\n".join([*lines, "</svg>", ""])


def _text_width(text: str) -> float:
    def characters(letter: str) -> float:
        if unicodedata.east_asian_width(letter) in "WF":
            return 1.8
        return 1.3 if letter.isupper() or letter in "mw@%" else 0.9

    return _CHARACTER * sum(map(characters, text))


def _box(node: TreeNode, schema: Schema) -> _Box:
    parts = captions.question(node.test, schema) if node.test else captions.verdict(node, schema)
    heading, detail = (
        textwrap.wrap(part, _LINE_LENGTH, max_lines=_MAX_LINES, placeholder=" …") for part in parts
    )
    return _Box(" ".join(parts) if node.test else ": ".join(parts), heading, detail)


def _place_columns(tree: Tree, boxes: list[_Box]) -> None:
    widths: dict[int, float] = {}
    for node, box in zip(tree.nodes, boxes, strict=True):
        widths[box.depth] = max(widths.get(box.depth, 0.0), box.width)
        if node.test is not None:
            boxes[node.yes].depth = boxes[node.no].depth = box.depth + 1
    for box in boxes:
        box.x = _MARGIN + sum(widths[depth] + _BETWEEN_COLUMNS for depth in range(box.depth))


def _place_rows(tree: Tree, boxes: list[_Box]) -> None:
    """Each leaf has a row, grown to make room for the tests above it, which sit midway."""
    tallest = [box.height for box in boxes]
    top = float(_MARGIN + _HEADING)
    for node, box, height in zip(tree.nodes, boxes, tallest, strict=True):
        if node.test is None:
            box.middle = top + height / 2
            top += height + _BETWEEN_ROWS
        else:
            for child in (node.yes, node.no):
                tallest[child] = max(tallest[child], height / 2)
    for node, box in zip(reversed(tree.nodes), reversed(boxes), strict=True):
        if node.test is not None:
            box.middle = (boxes[node.yes].middle + boxes[node.no].middle) / 2


def _edge(parent: _Box, child: _Box, answer: str) -> Iterator[str]:
    elbow = child.x - _BETWEEN_COLUMNS + _ELBOW
    yield (
        f'<path d="M{parent.x + parent.width:.0f} {parent.middle:.0f}H{elbow:.0f}'
        f'V{child.middle:.0f}H{child.x:.0f}" fill="none" stroke="{_RULE}"/>'
    )
    yield (
        f'<text x="{elbow + 6:.0f}" y="{child.middle - 5:.0f}" font-size="11" '
        f'fill="{_FAINT_INK}">{answer}</text>'
    )


def _drawn(node: TreeNode, box: _Box) -> Iterator[str]:
    top = box.middle - box.height / 2
    colour = _RULE if node.test else captions.class_colour(node.label)
    yield f"<g><title>{escape(box.tooltip)}</title>"
    yield (
        f'<rect x="{box.x:.0f}" y="{top:.0f}" width="{box.width:.0f}" height="{box.height:.0f}" '
        f'rx="5" stroke="{colour}" fill="{colour}" fill-opacity="{0.08 if node.test else 0.18}"/>'
    )
    for number, line in enumerate([*box.heading, *box.detail], start=1):
        weight = ' font-weight="bold"' if number <= len(box.heading) else ""
        place = f'x="{box.x + _PADDING:.0f}" y="{top + number * _LINE:.0f}"'
        yield f"<text {place}{weight}>{escape(line)}</text>"
    yield "</g>"
