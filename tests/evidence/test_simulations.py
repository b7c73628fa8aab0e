"""Seeded simulations in which the truth is known."""

import numpy as np
import pytest

from benchmarks.held_out import on_noise
from benchmarks.intervals import WORLDS, World, cart, draw, schema_of, simulate, simulate_risks
from mctree.evidence.evaluation import evaluate

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", [name for name, world in WORLDS.items() if not world.target])
def test_intervals_cover_the_truth_and_false_alarms_are_rare(name):
    covered, differences_covered, warned = simulate(WORLDS[name], n_trees=20, n_samples=15)
    for shares in covered, differences_covered:
        assert 0.92 <= np.mean(list(shares.values())) <= 0.98
        # In 300 samples, chance alone moves one metric's share by up to three points.
        assert min(shares.values()) >= 0.9, shares
    assert max(warned.values()) <= 0.05


@pytest.mark.parametrize("name", ["100 numbers", "1,000 overdispersed counts"])
def test_the_intervals_of_numbers_and_counts_cover_the_truth(name):
    covered, differences_covered, warned = simulate(WORLDS[name], n_trees=2, n_samples=30)
    assert 0.9 <= np.mean([*covered.values(), *differences_covered.values()]) <= 0.99
    assert max(warned.values()) <= 0.05


@pytest.mark.parametrize("name", [name for name, world in WORLDS.items() if world.follow_up])
def test_the_intervals_of_risks_cover_the_truth_under_censoring(name):
    _, on_new_rows = simulate_risks(WORLDS[name], n_trees=25, n_samples=2)
    assert 0.92 <= on_new_rows <= 0.98


def test_both_warnings_fire_when_the_event_rate_rises_from_21_to_48_percent():
    world, rng = World(1000, (1.85,)), np.random.default_rng(0)
    schema, population = schema_of(world), draw(world, 100_000, rng)
    assert population.labels.mean() == pytest.approx(0.21, abs=0.01)
    events, others = (np.flatnonzero(population.labels == label) for label in (1, 0))
    for _ in range(20):
        tree = cart(draw(world, 2000, rng), schema, 12)
        shifted = population.take(np.r_[rng.choice(events, 480), rng.choice(others, 520)])
        warnings = evaluate(tree, schema, shifted)["warnings"]
        assert [warning["code"] for warning in warnings] == ["leaf_shift", "miscalibrated"]


def test_on_noise_the_training_auc_climbs_and_the_held_out_auc_does_not():
    fitted, held_out = on_noise()
    assert max(fitted) > 0.65
    assert held_out == pytest.approx([0.5] * len(held_out), abs=0.05)
