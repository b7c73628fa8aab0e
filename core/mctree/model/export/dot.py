"""The tree in Graphviz's DOT language."""

import textwrap

from mctree.model.explain import appearance
from mctree.model.export import captions, values
from mctree.model.schema import Schema
from mctree.model.tree import Tree

_LINE_LENGTH = 40


def to_dot(tree: Tree, schema: Schema) -> str:
    heading = _label(captions.title(tree, schema), *captions.notes(tree, schema), width=100)
    lines = [f"// {line}" for line in textwrap.wrap(values.CLEANING, 97)]
    lines += [
        "digraph tree {",
        f'  graph [label={heading}, labelloc="t", fontname="Helvetica"];',
        '  node [shape="box", style="rounded", fontname="Helvetica"];',
        '  edge [fontname="Helvetica", fontsize="10"];',
    ]
    branches, looks = appearance.branches(tree, schema), schema.outcome.looks(tree, schema)
    for node_id, node in enumerate(tree.nodes):
        look = looks.node(node_id)
        figures = look["figures"]
        if node.test is None:
            colour = look["colour"] or appearance.PLAIN_COLOUR
            style = f'style="rounded,filled", color="{colour}", fillcolor="{colour}30"'
            label = _label(look["answer"] or "", *figures)
            lines.append(f"  {node_id} [label={label}, {style}];")
            continue
        lines.append(f"  {node_id} [label={_label(branches[node.yes]['subject'], *figures)}];")
        for child in (node.yes, node.no):
            lines.append(f"  {node_id} -> {child} [label={_label(branches[child]['claim'])}];")
    return "\n".join([*lines, "}", ""])


def _label(*paragraphs: str, width: int = _LINE_LENGTH) -> str:
    lines = [line for paragraph in paragraphs for line in textwrap.wrap(paragraph, width)]
    # Graphviz expands backslash escapes and HTML entities even in a quoted label.
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(line.translate(escapes) for line in lines) + '"'
