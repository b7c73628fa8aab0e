"""The proportions in which the members' scores best predict held-out rows."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from mctree.learner.kernels.arrays import Floats
from mctree.learner.teacher.targets import Targets
from mctree.learner.tuning import TEACHER


class Blend(NamedTuple):
    shares: Floats  # [member]; never negative, so the blend keeps the members' directions
    offset: Floats  # [score, 1]

    def scores(self, by_member: Floats) -> Floats:
        """[score, row], from [member, score, row]."""
        return np.asarray(np.tensordot(self.shares, by_member, 1) + self.offset)


def fit_blend(held_out: Floats, targets: Targets) -> tuple[Blend, float]:
    """The blend, and the nats of log likelihood that it gains over the prior alone."""
    n_members, n_scores, _ = held_out.shape
    targets = targets.as_evidence()
    prior = targets.prior()
    evidence = held_out - prior

    def blend_of(parameters: Floats) -> Blend:
        shares, bias = parameters[:n_members], parameters[n_members:]
        return Blend(shares, (1 - shares.sum()) * prior + bias[:, None])

    def penalised_loss(parameters: Floats) -> tuple[float, Floats]:
        shares, bias = parameters[:n_members], parameters[n_members:]
        loss, residual = targets.loss(blend_of(parameters).scores(held_out))
        # A ridge, which draws the shares toward each other more than toward 0.
        pull = np.concatenate([shares - 0.8 * shares.mean(), TEACHER.bias_ridge * bias])
        slope = np.concatenate([np.tensordot(evidence, residual, 2), residual.sum(axis=1)])
        return float(pull @ parameters + loss), slope + 2 * pull

    start = np.concatenate([np.full(n_members, 1 / n_members), np.zeros(n_scores)])
    bounds = [(0, None)] * n_members + [(None, None)] * n_scores
    fitted = minimize(penalised_loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6)
    return blend_of(fitted.x), penalised_loss(0 * start)[0] - float(fitted.fun)
