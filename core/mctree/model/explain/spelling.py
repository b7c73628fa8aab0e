"""A record's coded values, as JSON and in words."""

import math
from collections.abc import Mapping
from functools import lru_cache

from mctree.model.explain import wording
from mctree.model.schema import Label, Schema

Unseen = Mapping[int, tuple[Label, ...]]  # as in Rows
Fact = tuple[Label, str]  # a value in JSON, and "age is 31 years"

_FACTS_CACHED = 256


class Speller:
    """For one feature's values that are present. All the leaves of a tree share it."""

    def __init__(self, index: int, schema: Schema) -> None:
        self._index = index
        self._feature = feature = schema.features[index]
        self._before, self._after = wording.unit_affixes(feature)
        self._head = f"{wording.spoken_name(feature)} is "
        # Values below this are spelled without the categories that only their batch has.
        self.first_unseen = len(feature.categories) if feature.kind == "categorical" else math.inf
        self.known_fact = lru_cache(_FACTS_CACHED)(lambda value: self.fact(value, {}))

    def fact(self, value: float, unseen: Unseen) -> Fact:
        spelled, words = self.spell(value, unseen)
        return spelled, self._head + words

    def spell(self, value: float, unseen: Unseen) -> tuple[Label, str]:
        feature = self._feature
        if feature.kind == "numeric":
            if value.is_integer() and -1e15 < value < 1e15:
                whole = int(value)
                return whole, f"{self._before}{whole}{self._after}"
            return value, f"{self._before}{wording.number_text(value)}{self._after}"
        if feature.kind == "date":
            text = wording.date_text(value)
            return text, text
        code, n_known = int(value), len(feature.categories)
        category = (
            feature.categories[code] if code < n_known else unseen[self._index][code - n_known]
        )
        return category, wording.spoken_category(category)
