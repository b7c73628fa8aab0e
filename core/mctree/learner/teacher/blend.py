"""The proportions in which the members' log odds best predict held-out rows."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from mctree.learner.kernels.arrays import Floats, Ints
from mctree.learner.teacher.members import log_rates
from mctree.learner.tuning import TEACHER


class Blend(NamedTuple):
    shares: Floats  # [member]; never negative, so the blend keeps the members' directions
    offset: Floats  # [class, 1]

    def log_rates(self, odds: Floats) -> Floats:
        """[class, row], from odds [member, class, row]."""
        return log_rates(np.tensordot(self.shares, odds, 1) + self.offset)


def fit_blend(held_out: Floats, labels: Ints, weights: Floats) -> tuple[Blend, float]:
    """The blend, and the nats of log likelihood that it gains over the classes' shares alone."""
    n_members, n_classes, _ = held_out.shape
    weights = weights * weights.sum() / (weights @ weights)  # they now sum to the effective rows
    truth = weights * (np.arange(n_classes)[:, None] == labels)
    prior = np.log(truth.sum(axis=1, keepdims=True) + 0.5)
    evidence = held_out - prior

    def blend_of(parameters: Floats) -> Blend:
        shares, bias = parameters[:n_members], parameters[n_members:]
        return Blend(shares, (1 - shares.sum()) * prior + bias[:, None])

    def penalised_loss(parameters: Floats) -> tuple[float, Floats]:
        shares, bias = parameters[:n_members], parameters[n_members:]
        predicted = blend_of(parameters).log_rates(held_out)
        residual = weights * np.exp(predicted) - truth
        # A ridge, which draws the shares toward each other more than toward 0.
        pull = np.concatenate([shares - 0.8 * shares.mean(), TEACHER.bias_ridge * bias])
        slope = np.concatenate([np.tensordot(evidence, residual, 2), residual.sum(axis=1)])
        return float(pull @ parameters - (predicted * truth).sum()), slope + 2 * pull

    start = np.concatenate([np.full(n_members, 1 / n_members), np.zeros(n_classes)])
    bounds = [(0, None)] * n_members + [(None, None)] * n_classes
    fitted = minimize(penalised_loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6)
    return blend_of(fitted.x), penalised_loss(0 * start)[0] - float(fitted.fun)
