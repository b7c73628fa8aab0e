"""Random trees with awkward names and values, records on their edges, and the served answers."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from functools import cache
from typing import NamedTuple

import numpy as np

from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.predictor import Predictor
from mctree.model.schema import Feature, Schema
from mctree.model.tree import SplitTest, Sums, Tree, TreeNode
from tests.model.trees import (
    AWKWARD,
    QUANTITIES,
    code,
    random_records,
    random_schema,
    random_tree,
    with_quantity,
)

# As training would record them: each one's category, or None for a gap.
TEXT_SPELLINGS = {" Plain ": 0, "IT'S": 1, "?": None, "": None}
NUMBER_SPELLINGS = {"-999.0": None}
# Unseen, though a database's default collation would find them among the categories.
NEAR_MISSES = ("PLAIN", "plain  ", "Zlutoucky 日本")
NEPAL = timezone(timedelta(hours=5, minutes=45))


def naive(text):
    return datetime.fromisoformat(text)


def aware(text):
    return naive(text).replace(tzinfo=UTC)


class Case(NamedTuple):
    tree: Tree
    schema: Schema
    records: list[dict]
    served: list[dict]  # the predictor's answer to each

    def expected(self, field):
        return [prediction[field] for prediction in self.served]

    @property
    def answer(self):
        """The field that a prediction is."""
        return "label" if self.classes else "value"

    @property
    def classes(self):
        return getattr(self.schema.outcome, "labels", ())

    @property
    def has_risk(self):
        return "risk" in self.served[0]

    def probabilities(self):
        return np.array([list(p.get("probabilities", {}).values()) for p in self.served])

    def sql_outputs(self):
        """The options of each SQL export, and what it should give."""
        found = [
            ({}, self.expected(self.answer)),
            ({"output": "leaf_id"}, self.expected("leaf_id")),
        ]
        if self.classes:
            last = {"output": "probability", "class_": self.classes[-1]}
            found.append((last, self.probabilities()[:, -1].tolist()))
        codes = map(Predictor(self.tree, self.schema).reason_codes, self.expected("leaf_id"))
        found.append(({"output": "reason_2"}, [own[1] if own[1:] else None for own in codes]))
        if self.has_risk:
            found.append(({"output": "risk"}, self.expected("risk")))
        return zip(*found, strict=True)


def served_case(tree, schema, records):
    def as_read(feature, value):
        if (key := value if isinstance(value, str) else repr(value)) not in feature.spellings:
            return value
        index = feature.spellings[key]
        return None if index is None else feature.categories[index]

    read = [{f.name: as_read(f, record[f.name]) for f in schema.features} for record in records]
    served = Predictor(tree, schema).predict(code(schema, read), explain=False)
    return Case(tree, schema, records, served)


@cache
def random_case(seed, n_leaves=None, printable=False, quantity=None):
    """With `printable`, no text has a character that XML cannot hold."""
    rng = np.random.default_rng(seed)
    schema = _with_spellings(random_schema(rng)) if seed % 2 else random_schema(rng)
    if printable:
        schema = _without_bell(schema)
    tree = random_tree(rng, schema, n_leaves or 1 + seed % 24, chain=n_leaves is not None)
    records = random_records(rng, tree, schema, 120)
    if quantity:
        tree, schema = with_quantity(rng, tree, schema, records, quantity)
    for feature in schema.features:
        for record in records[::3]:
            record[feature.name] = _variant(rng, feature, record[feature.name])
    return served_case(tree, schema, records)


def cases(n, **options):
    """`n` with classes, and some without. The last is as large and as deep as a tree gets."""
    return [
        *(random_case(seed, **options) for seed in range(n)),
        *(random_case(s, quantity=QUANTITIES[s % 3], **options) for s in range(1, min(n, 24), 4)),
        random_case(1, 256, **options),
    ]


def _with_spellings(schema):
    def spellings(feature):
        if feature.categories == AWKWARD:
            return TEXT_SPELLINGS
        return NUMBER_SPELLINGS if feature.kind == "numeric" else {}

    features = tuple(replace(f, spellings=spellings(f)) for f in schema.features)
    return replace(schema, features=features)


def _without_bell(schema):
    def plain(value):
        return value.replace("\a", "") if isinstance(value, str) else value

    features = tuple(
        replace(f, name=plain(f.name), categories=tuple(map(plain, f.categories)))
        for f in schema.features
    )
    return replace(schema, target=plain(schema.target), features=features)


def _variant(rng, feature, value):
    if feature.kind == "date":
        has_time = value is not None and "T" in value
        return f"{value}.{rng.choice(['999999', '000001', '500000'])}" if has_time else value
    if feature.kind == "numeric":
        return -999.0 if rng.random() < 0.3 else value
    if isinstance(feature.categories[0], str):
        return str(rng.choice([*feature.spellings, *NEAR_MISSES]))
    return value


def stump(feature, test):
    root = TreeNode(0, Sums((1, 1)), test=test, yes=1, no=2)
    return Tree((root, TreeNode(0, Sums((1, 0))), TreeNode(1, Sums((0, 1))))), Schema(
        "y", Classes((0, 1)), (feature,)
    )


def category_case(categories, *others):
    """The first category goes one way. The records have each, a gap, and `others`."""
    test = SplitTest(0, "in", False, categories=frozenset([0]))
    records = [{"x": value} for value in (*categories, None, *others)]
    return served_case(*stump(Feature("x", "categorical", categories), test), records)


def held_as(case, first, second):
    """The same case, in a table that holds its two categories as other values."""
    held = dict(zip(case.schema.features[0].categories, (first, second), strict=True))
    return case._replace(records=[{"x": held.get(record["x"])} for record in case.records])


# Trained from text and held as booleans, and the other way round.
BOOLEANS = [
    held_as(category_case(("True", "False")), True, False),
    held_as(category_case(("FALSE", "TRUE")), False, True),
    held_as(category_case(("t", "f")), True, False),
    held_as(category_case(("no", "yes")), False, True),
    held_as(category_case((True, False)), "True", "False"),
]
CASE_MATTERS = category_case(("Aa", "aa"), "AA")


def moment_case(seconds):
    """A cut in time, and moments just either side of it."""
    cut = datetime(1970, 1, 1) + timedelta(seconds=seconds)
    steps = [0, 1e-6, 4e-4, 0.5, 1, 3600, 86_400]
    moments = [cut + timedelta(seconds=sign * step) for step in steps for sign in (-1, 1)]
    records = [{"at": None}, *({"at": moment.isoformat()} for moment in moments)]
    return served_case(*stump(Feature("at", "date"), SplitTest(0, "<", False, seconds)), records)


MOMENTS = [moment_case(seconds) for seconds in (1_709_285_400, 1_709_251_200, 1.7e9 + 0.25, -86.5)]
IN_UTC = {
    "with a space": lambda text: str(naive(text)),
    "with a T": lambda text: naive(text).isoformat(),
    "without zero seconds": lambda text: naive(text).isoformat().removesuffix(":00"),
    "with a Z": lambda text: naive(text).isoformat() + "Z",
    "with +00:00": lambda text: str(aware(text)),
    "with microseconds": lambda text: naive(text).isoformat(" ", "microseconds"),
}
