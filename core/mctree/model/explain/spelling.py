"""A record's coded values, as JSON and in words."""

import math
from collections.abc import Callable, Mapping
from functools import lru_cache

from mctree.messages import json_number, number_text
from mctree.model.explain import wording
from mctree.model.rows import Label
from mctree.model.schema import Feature, Schema

Unseen = Mapping[int, tuple[Label, ...]]  # as in Rows
Fact = tuple[Label, str]  # a value in JSON, and "age is 31 years"

_FACTS_CACHED = 256


class Speller:
    """For one feature's values that are present. All the leaves of a tree share it."""

    def __init__(self, index: int, schema: Schema) -> None:
        self._index = index
        feature = schema.features[index]
        self._head = f"{wording.spoken_name(feature)} is "
        # Values below this are spelled without the categories that only their batch has.
        self.first_unseen = len(feature.categories) if feature.kind == "categorical" else math.inf
        self._known = _spelling(feature, "")
        self.known_fact = lru_cache(_FACTS_CACHED)(_spelling(feature, self._head))

    def spell(self, value: float, unseen: Unseen) -> tuple[Label, str]:
        """The value in JSON, and its words alone."""
        if value < self.first_unseen:
            return self._known(value)
        category = unseen[self._index][int(value - self.first_unseen)]
        return category, wording.spoken_category(category)

    def fact(self, value: float, unseen: Unseen) -> Fact:
        spelled, words = self.spell(value, unseen)
        return spelled, self._head + words


def _spelling(feature: Feature, head: str) -> Callable[[float], Fact]:
    before, after = wording.unit_affixes(feature)
    before = head + before

    def number(value: float) -> Fact:
        if value.is_integer() and -1e15 < value < 1e15:
            whole = int(value)
            return whole, f"{before}{whole}{after}"
        return value, f"{before}{number_text(value)}{after}"

    def percentage(value: float) -> Fact:
        return json_number(value), head + wording.with_unit(feature, value)

    def date(value: float) -> Fact:
        text = wording.moment_text(feature, value)
        return text, head + text

    def category(value: float) -> Fact:
        spelled = feature.categories[int(value)]
        return spelled, head + wording.spoken_category(spelled)

    if wording.is_percentage(feature):
        return percentage
    return {"numeric": number, "date": date, "categorical": category}[feature.kind]
