"""The tree in Graphviz's DOT language."""

import textwrap

from mctree.model.export import captions
from mctree.model.schema import Schema
from mctree.model.tree import Tree

_LINE_LENGTH = 40


def to_dot(tree: Tree, schema: Schema) -> str:
    lines = [f"// {line}" for line in textwrap.wrap(captions.CLEANING, 97)]
    lines += [
        "digraph tree {",
        f'  graph [label={_label(captions.title(tree, schema), width=200)}, labelloc="t", '
        'fontname="Helvetica"];',
        '  node [shape="box", style="rounded", fontname="Helvetica"];',
        '  edge [fontname="Helvetica", fontsize="10"];',
    ]
    for node_id, node in enumerate(tree.nodes):
        if node.test is None:
            colour = captions.class_colour(node.label)
            style = f'style="rounded,filled", color="{colour}", fillcolor="{colour}30"'
            lines.append(f"  {node_id} [label={_label(*captions.verdict(node, schema))}, {style}];")
            continue
        lines.append(f"  {node_id} [label={_label(*captions.question(node.test, schema))}];")
        for child, yes in ((node.yes, True), (node.no, False)):
            lines.append(
                f"  {node_id} -> {child} [label={_label(captions.answer(node.test, yes))}];"
            )
    return "\n".join([*lines, "}", ""])


def _label(*paragraphs: str, width: int = _LINE_LENGTH) -> str:
    lines = [line for paragraph in paragraphs for line in textwrap.wrap(paragraph, width)]
    # Graphviz expands backslash escapes and HTML entities even in a quoted label.
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(line.translate(escapes) for line in lines) + '"'
