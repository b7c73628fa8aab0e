import tracemalloc

import numpy as np
import pytest

from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.schema import Feature, Schema
from mctree.store.caches import SizedCache, footprint


def schema_of(n_values):
    values = tuple(f"customer {i}" for i in range(n_values))
    spellings = {value.upper(): code for code, value in enumerate(values)}
    return Schema(
        "t", Classes((0, 1)), (Feature("who", "categorical", values, spellings=spellings),)
    )


@pytest.mark.parametrize("make", [schema_of, lambda n: {"rows": [np.ones(n), np.ones(n)]}])
def test_a_footprint_is_the_memory_that_was_taken(make):
    tracemalloc.start()
    try:
        made = make(20_000)
        taken, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert footprint(made) == pytest.approx(taken, rel=0.1)


def test_large_entries_make_room_sooner_than_small_ones():
    cache = SizedCache(int(2.5 * footprint(schema_of(2000))))
    cache.update((key, schema_of(10)) for key in range(50))
    assert len(cache) == 50
    cache.update((key, schema_of(2000)) for key in "abc")
    assert set(cache) == {"b", "c"}
    cache["huge"] = schema_of(10_000)
    assert set(cache) == {"huge"}
