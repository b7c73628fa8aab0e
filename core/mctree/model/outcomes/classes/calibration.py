"""Whether an event's risks are right on other rows: on average, and in how far they spread."""

import math

import numpy as np

from mctree.model.arrays import Floats, Mask
from mctree.model.quality import formats
from mctree.model.quality.intervals import Z_95
from mctree.model.quality.sample import Sample
from mctree.model.quality.shapes import Calibration

_MOST_STEPS = 100
_CONVERGED = 1e-10
_LONGEST_STEP = 2.0  # in log odds; a longer one can overshoot where a leaf is nearly pure


def mean_risk(sample: Sample, risks: Floats) -> float:
    return float(np.average(risks[sample.leaf], weights=sample.weight))


def calibration(scored: Sample, risks: Floats, positive: int) -> Calibration:
    is_event = scored.actual == positive
    found: Calibration = {
        "expected": mean_risk(scored, risks),
        "observed": float(np.average(is_event, weights=scored.weight)),
        "slope": None,
        "slope_interval": None,
    }
    if fitted := _slope(scored, np.log(risks / (1 - risks))[scored.leaf], is_event):
        slope, error = fitted
        found["slope"] = slope
        found["slope_interval"] = [slope - Z_95 * error, slope + Z_95 * error]
    return found


def calibration_text(found: Calibration, event: str) -> str:
    text = f"Rate of {event}: predicted {formats.share(found['expected'])}"
    if found["observed"] is not None:
        text += f", observed {formats.share(found['observed'])}"
    if ends := found.get("slope_interval"):
        slope, low, high = (formats.decimal(number, 2) for number in (found["slope"], *ends))
        text += f". Calibration slope {slope} (95% interval {formats.span(low, high)}; 1 is ideal)"
    return f"{text}."


def _slope(sample: Sample, log_odds: Floats, is_event: Mask) -> tuple[float, float] | None:
    """With its standard error, by logistic regression. None if a cut-off parts the classes."""
    events, others = (log_odds[side & (sample.weight > 0)] for side in (is_event, ~is_event))
    if not (len(events) and len(others)):
        return None
    if events.min() >= others.max() or others.min() >= events.max():
        return None
    centred = log_odds - np.average(log_odds, weights=sample.weight)
    spread = float(np.ptp(centred))
    inputs, coefficients = np.stack([np.ones(len(centred)), centred / spread]), np.zeros(2)
    for _ in range(_MOST_STEPS):
        fitted = (1 + np.tanh(coefficients @ inputs / 2)) / 2
        inverse = np.linalg.pinv((inputs * sample.weight * fitted * (1 - fitted)) @ inputs.T)
        step = inverse @ inputs @ (sample.weight * (is_event - fitted))
        if (length := np.abs(step).max()) < _CONVERGED:
            break
        coefficients += step * min(_LONGEST_STEP / length, 1)
    else:
        return None
    influence = inverse[1] @ inputs
    variance = sample.squares @ (influence**2 * fitted * (1 - fitted))
    if sample.n_groups:  # a few groups may agree by chance, so they only ever widen it
        errors = influence * (is_event - fitted)
        variance = max(variance, sample.variance_of_sums(errors, np.zeros_like(sample.leaf), 1)[0])
    return float(coefficients[1] / spread), math.sqrt(variance) / spread
