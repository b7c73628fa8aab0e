"""The tree drawn as SVG: a figure for a paper, with rows, figures and a bar at every node."""

import textwrap
from collections.abc import Iterator
from html import escape

from mctree.model.explain import appearance
from mctree.model.export import captions, values
from mctree.model.export.boxes import (
    BAR,
    BETWEEN_COLUMNS,
    LINE,
    PADDING,
    SKETCH,
    Box,
    Layout,
    lay_out,
    lay_out_in_parts,
    node_boxes,
    splits_from,
    text_width,
)
from mctree.model.outcomes.looks import Sketch
from mctree.model.schema import Schema
from mctree.model.tree import Tree

# In pixels.
_MARGIN = 20
_HEADING = 34
_LEAST_WIDTH = 420
_SWATCH = 11
_NOTE_CHARACTER = 5.8

_INK, _FAINT_INK, _RULE, _TRACK = "#1f2933", "#52606d", "#9aa5b1", "#e4e7eb"


def to_svg(tree: Tree, schema: Schema) -> str:
    layout = lay_out(tree, node_boxes(tree, schema), 0, splits_from(tree, 0))
    title = captions.title(tree, schema)
    width = max(layout.width, 1.35 * text_width(title), _LEAST_WIDTH)
    footer, bottom = _footer(tree, schema, _HEADING + layout.height + LINE, width)
    body = [
        f"<desc>{escape(values.CLEANING)}</desc>",
        f'<text y="14" font-size="15" font-weight="bold">{escape(title)}</text>',
        f'<g transform="translate(0 {_HEADING})">',
        *_drawing(tree, layout),
        "</g>",
        *footer,
    ]
    return _picture(title, body, width, bottom, _MARGIN)


def svg_parts(tree: Tree, schema: Schema, width: float, height: float) -> list[str]:
    """The boxes alone, in as many pictures of about this size as they need."""
    title = captions.title(tree, schema)
    return [
        _picture(title, list(_drawing(tree, part)), part.width, part.height, margin=1)
        for part in lay_out_in_parts(tree, node_boxes(tree, schema), width, height)
    ]


def _picture(title: str, body: list[str], width: float, height: float, margin: int) -> str:
    size = f'width="{width + 2 * margin:.0f}" height="{height + 2 * margin:.0f}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img" font-size="12" fill="{_INK}" '
        f'viewBox="0 0 {width + 2 * margin:.0f} {height + 2 * margin:.0f}" '
        'font-family="Helvetica, Arial, sans-serif">',
        f"<title>{escape(title)}</title>",
        f'<rect {size} fill="#ffffff"/>',
        f'<g transform="translate({margin} {margin})">',
    ]
    return "\n".join([*lines, *body, "</g>", "</svg>", ""])


def _drawing(tree: Tree, layout: Layout) -> Iterator[str]:
    narrowest = min(box.width for box in layout.boxes.values())
    has_scale = any(box.look["mark"] is not None for box in layout.boxes.values())
    for node_id, box in layout.boxes.items():
        node = tree.nodes[node_id]
        if node.yes in layout.boxes:
            yield from (_edge(box, layout.boxes[child]) for child in (node.yes, node.no))
        colour = box.look["colour"] or appearance.PLAIN_COLOUR
        paint = f'stroke="{colour}" fill="{colour}" fill-opacity="0.12"'
        if node.test is not None:
            paint = f'stroke="{_RULE}" fill="none"'
        yield f'<g class="node"><title>{escape(box.tooltip)}</title>'
        yield _rect(box.x, box.top, box.width, box.height, f'rx="4" {paint}')
        # Shares fill their box, but places on a scale need tracks of one length.
        yield from _contents(box, narrowest if has_scale else box.width)
        yield "</g>"


def _edge(parent: Box, child: Box) -> str:
    return (
        f'<path d="M{parent.x + parent.width:.0f} {parent.middle:.0f}h{BETWEEN_COLUMNS // 2}'
        f'V{child.middle:.0f}H{child.x:.0f}" fill="none" stroke="{_RULE}"/>'
    )


def _contents(box: Box, box_width: float) -> Iterator[str]:
    x, y, width = box.x + PADDING, box.top + PADDING - 4, box_width - 2 * PADDING
    for number, line in enumerate(box.condition + box.figures):
        y += LINE
        yield _text(x, y, line, 'font-weight="bold"' if number < len(box.condition) else "")
    yield _rect(x, y + 5, width, BAR, f'fill="{_TRACK}"')
    for part in box.look["bar"]:
        start, length = part["start"] * width, round(part["end"] - part["start"], 12) * width
        yield _rect(x + start, y + 5, length, BAR, f'fill="{part["colour"]}"')
    if (mark := box.look["mark"]) is not None:
        yield _rect(x + mark * width - 1, y + 3.5, 2, BAR + 3, f'fill="{_INK}"')
    for line in box.ending:
        y += LINE
        yield _text(x, y + BAR + 4, line, 'font-weight="bold"')
    if sketch := box.look.get("sketch"):
        colour = box.look["colour"] or _INK
        yield from _sketch(
            sketch, colour, x, box.top + box.height - SKETCH, width, SKETCH - PADDING
        )


def _sketch(
    sketch: Sketch, colour: str, left: float, top: float, width: float, height: float
) -> Iterator[str]:
    yield _rect(left, top, width, height, f'fill="#ffffff" stroke="{_TRACK}"')
    upright = f"M{left + sketch['mark'] * width:.1f} {top:.1f}v{height:.1f}"
    yield f'<path d="{upright}" stroke="{_RULE}" stroke-dasharray="2 2"/>'
    for steps, ink, thickness in (sketch["overall"], _RULE, 1), (sketch["steps"], colour, 1.6):
        line = "".join(f"H{left + x * width:.1f}V{top + (1 - y) * height:.1f}" for x, y in steps)
        paint = f'fill="none" stroke="{ink}" stroke-width="{thickness}"'
        yield f'<path d="M{left:.1f} {top:.1f}{line}" {paint}/>'


def _footer(tree: Tree, schema: Schema, top: float, width: float) -> tuple[list[str], float]:
    """The legend and the notes, and where they end."""
    elements, x, y = [], 0.0, top + LINE
    for entry in schema.outcome.looks(tree, schema).legend():
        name, colour = textwrap.shorten(entry["text"], 60, placeholder=" …"), entry["colour"]
        room = _SWATCH + text_width(name) + 3 * PADDING
        if x and x + room > width:
            x, y = 0.0, y + LINE
        elements.append(_rect(x, y - _SWATCH + 1, _SWATCH, _SWATCH, f'fill="{colour}"'))
        elements.append(_text(x + _SWATCH + 5, y, name))
        x += room
    y += 4 if elements else -LINE
    for line in textwrap.wrap(" ".join(captions.notes(tree, schema)), int(width / _NOTE_CHARACTER)):
        y += LINE
        elements.append(_text(0, y, line, f'font-size="11" fill="{_FAINT_INK}"'))
    return elements, y


def _rect(x: float, y: float, width: float, height: float, paint: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" {paint}/>'


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{style and " "}{style}>{escape(text, False)}</text>'
