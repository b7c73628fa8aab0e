"""The ensemble's members. Each learns the known rows, and gives log odds [class, asked row]."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import Bounds, minimize

from mctree.learner.kernels.arrays import Floats
from mctree.learner.kernels.random_trees import Matrix
from mctree.learner.teacher.inputs import Examples
from mctree.learner.teacher.random_trees import grow_trees
from mctree.learner.tuning import TEACHER, TreesTuning

Member = Callable[[Examples, np.random.Generator], Floats]

_MAX_LINEAR_STEPS = 60
_LINEAR_TOLERANCE = 1e-4  # a step that lowers the loss by less than this share is the last
_KERNEL_JITTER = 1e-3  # landmarks may coincide
_ODDS_A_RATE = 4  # the slope of log odds at a rate of a half


def members_for(examples: Examples) -> list[Member]:
    """Those that can obey the examples' directions."""
    smooth = [linear] if examples.directions.any() else [kernel_ridge, linear]
    return [boosted_trees, forest, greedy_trees, *smooth]


def log_rates(odds: Floats) -> Floats:
    """Log softmax over the first axis. SciPy's takes several times as long on a small table."""
    shifted = odds - odds.max(axis=0)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=0)))


def linear(examples: Examples, _: np.random.Generator) -> Floats:
    """Logistic regression, where a direction bounds the sign of a coefficient."""
    known, n_outputs = examples.known, examples.n_outputs
    inputs, weights = examples.inputs[:, known], examples.weights[known]
    truth = np.arange(examples.n_classes)[:, None] == examples.labels[known]
    # The optimiser needs few steps where inputs are centred and the loss curves alike in all.
    centre = inputs.mean(axis=1, keepdims=True)
    scale = np.sqrt(inputs.var(axis=1, keepdims=True) * len(known) / 8 + TEACHER.linear_ridge)
    ridge = np.append(TEACHER.linear_ridge / scale**2, 0)

    def design(rows: Matrix) -> Matrix:
        constant = np.full((1, rows.shape[1]), (8 / len(known)) ** 0.5, np.float32)
        return np.vstack([(rows - centre) / scale, constant])

    def odds(parameters: Floats, rows: Matrix) -> Floats:
        coefficients = parameters.reshape(n_outputs, -1).astype(np.float32)
        return _every_class(coefficients @ rows) + prior

    def penalised_loss(parameters: Floats) -> tuple[float, Floats]:
        predicted = log_rates(odds(parameters, learned))
        residual = (weights * (np.exp(predicted) - truth))[-n_outputs:].astype(np.float32)
        pull = (ridge * parameters.reshape(n_outputs, -1)).ravel()
        loss = pull @ parameters / 2 - (predicted * truth).sum(axis=0) @ weights
        return float(loss), (residual @ learned.T).ravel() + pull

    learned, prior = design(inputs), _prior_odds(examples)[:, None]
    signs = np.tile(np.append(examples.directions, 0), n_outputs)
    fitted = minimize(
        penalised_loss,
        np.zeros(len(signs)),
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)),
        options={"maxiter": _MAX_LINEAR_STEPS, "ftol": _LINEAR_TOLERANCE},
    )
    rates = np.exp(log_rates(odds(fitted.x, design(examples.inputs[:, examples.asked]))))
    return _floored_log(rates, TEACHER.linear_rate_floor)


def kernel_ridge(examples: Examples, rng: np.random.Generator) -> Floats:
    """Least squares on Gaussian bumps around some of the rows, which follows smooth boundaries."""
    inputs, known = examples.inputs, examples.known
    landmarks = inputs[:, rng.permutation(known)[: TEACHER.n_landmarks]]
    sharpness = TEACHER.kernel_sharpness / (float(inputs[:, known].var(axis=1).sum()) or 1.0)

    def bumps(rows: Matrix) -> Matrix:
        closeness: Matrix = (2 * sharpness * landmarks.T) @ rows
        closeness -= sharpness * (rows**2).sum(axis=0)
        closeness -= sharpness * (landmarks**2).sum(axis=0)[:, None]
        return np.exp(closeness, out=closeness)

    shares = examples.class_weights()[:, None] / examples.weights[known].sum()
    truth = np.arange(examples.n_classes)[:, None] == examples.labels[known]
    root_weights = np.sqrt(examples.weights[known])
    learned = bumps(inputs[:, known]) * root_weights
    ridge = TEACHER.kernel_ridge * bumps(landmarks) + _KERNEL_JITTER * np.eye(len(learned))
    aims = learned @ (root_weights * (truth - shares)).T
    coefficients = np.linalg.solve(learned @ learned.T + ridge, aims).astype(np.float32)
    departures = coefficients.T @ bumps(inputs[:, examples.asked])
    return np.asarray(_prior_odds(examples)[:, None] + _ODDS_A_RATE * departures)


def forest(examples: Examples, rng: np.random.Generator) -> Floats:
    return _averaged_trees(examples, TEACHER.forest, rng)


def greedy_trees(examples: Examples, rng: np.random.Generator) -> Floats:
    """A few trees that try many cuts, and so keep the sharp edges that the others blur."""
    return _averaged_trees(examples, TEACHER.greedy_trees, rng)


def boosted_trees(examples: Examples, rng: np.random.Generator) -> Floats:
    prior = _prior_odds(examples)
    start = (prior - prior[0])[-examples.n_outputs :]
    return _every_class(grow_trees(examples, TEACHER.boosting, start, rng)[0])


def _averaged_trees(examples: Examples, tuning: TreesTuning, rng: np.random.Generator) -> Floats:
    rates, _ = grow_trees(examples, tuning, None, rng)
    rates = np.vstack([1 - rates, rates]) if len(rates) == 1 else rates
    return _floored_log(rates, TEACHER.forest_rate_floor)


def _prior_odds(examples: Examples) -> Floats:
    return np.log(examples.class_weights() + 0.5)


def _every_class(outputs: Floats | Matrix) -> Floats:
    odds = np.asarray(outputs, np.float64)
    return np.vstack([np.zeros_like(odds), odds]) if len(odds) == 1 else odds


def _floored_log(rates: Floats, floor: float) -> Floats:
    return np.log(rates + floor / len(rates))
