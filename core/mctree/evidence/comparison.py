"""Two trees on the same rows: by how much one is better, and how sure that is."""

from typing import NamedTuple

from mctree.evidence.landing import Landed
from mctree.messages import refused
from mctree.model.outcomes.scorer import Scorer
from mctree.model.quality.sample import leaf_places
from mctree.model.quality.verdict import Differences, Verdict
from mctree.model.rows import Rows
from mctree.model.schema import Schema
from mctree.model.tree import Tree


class Rival(NamedTuple):
    tree: Tree
    schema: Schema
    rows: Rows  # the same rows, coded against its own schema


def check_comparable(ours: Schema, theirs: Schema) -> None:
    if (kind := theirs.outcome.kind) != ours.outcome.kind:
        raise refused("against", f"That tree predicts a {kind}, not a {ours.outcome.kind}.")


def compare(landed: Landed, ours: Scorer, rival: Rival) -> tuple[Differences, Verdict]:
    """On the rows that have an outcome."""
    leaf, rows = landed.take(has_outcome := landed.has_outcome)
    theirs = rival.schema.outcome.scorer(rival.tree, rival.schema)
    return ours.compare(theirs, rows, (leaf, leaf_places(rival.tree, rival.rows)[has_outcome]))
