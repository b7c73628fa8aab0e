"""The ensemble's members. Each learns the known rows, and gives scores [score, asked row]."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import Bounds, minimize

from mctree.learner.kernels.arrays import Floats
from mctree.learner.kernels.random_trees import Matrix
from mctree.learner.teacher.inputs import Examples
from mctree.learner.teacher.random_trees import grow_trees
from mctree.learner.tuning import TreesTuning

Member = Callable[[Examples, np.random.Generator], Floats]

_MAX_LINEAR_STEPS = 60
_LINEAR_TOLERANCE = 1e-4  # a step that lowers the loss by less than this share is the last
_KERNEL_JITTER = 1e-3  # landmarks may coincide


def members_for(examples: Examples) -> list[Member]:
    """Those that can obey the examples' directions, and afford their rows."""
    is_large = len(examples.targets.weights) > examples.tuning.max_kernel_rows
    smooth: list[Member] = (
        [linear] if examples.directions.any() or is_large else [kernel_ridge, linear]
    )
    if examples.tuning.has_discriminant and not examples.directions.any():
        smooth.append(discriminant)
    return [boosted_trees, forest, greedy_trees, *smooth]


def linear(examples: Examples, _: np.random.Generator) -> Floats:
    """A generalised linear model, where a direction bounds the sign of a coefficient."""
    inputs, targets = examples.inputs[:, examples.known], examples.targets.take(examples.known)
    n_outputs, curvature, tuning = targets.n_outputs, targets.curvature(), examples.tuning
    # The optimiser needs few steps where inputs are centred and the loss curves alike in all.
    centre = inputs.mean(axis=1, keepdims=True)
    scale = np.sqrt(inputs.var(axis=1, keepdims=True) * curvature + tuning.linear_ridge)
    ridge = np.append(tuning.linear_ridge / scale**2, 0)

    def design(rows: Matrix) -> Matrix:
        constant = np.full((1, rows.shape[1]), (1 / curvature) ** 0.5, np.float32)
        return np.vstack([(rows - centre) / scale, constant])

    def scores(parameters: Floats, rows: Matrix) -> Floats:
        coefficients = parameters.reshape(n_outputs, -1).astype(np.float32)
        return targets.scores(coefficients @ rows) + prior

    def penalised_loss(parameters: Floats) -> tuple[float, Floats]:
        loss, slope = targets.loss(scores(parameters, learned))
        residual = slope[-n_outputs:].astype(np.float32)
        pull = (ridge * parameters.reshape(n_outputs, -1)).ravel()
        return float(pull @ parameters / 2 + loss), (residual @ learned.T).ravel() + pull

    learned, prior = design(inputs), targets.prior()
    signs = np.tile(np.append(examples.directions, 0), n_outputs)
    fitted = minimize(
        penalised_loss,
        np.zeros(len(signs)),
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)),
        options={"maxiter": _MAX_LINEAR_STEPS, "ftol": _LINEAR_TOLERANCE},
    )
    means = targets.means(scores(fitted.x, design(examples.inputs[:, examples.asked])))
    return targets.floored_scores(means, tuning.linear_rate_floor)


def discriminant(examples: Examples, _: np.random.Generator) -> Floats:
    """Normal classes of one shape. It learns many classes from fewer rows than `linear` needs."""
    inputs, targets = examples.inputs[:, examples.known], examples.targets.take(examples.known)
    prior, tuning = targets.prior(), examples.tuning
    inputs = inputs - (centre := np.average(inputs, 1, targets.weights, keepdims=True))
    weights = np.eye(len(prior))[targets.labels] * targets.weights[:, None]
    centres = inputs @ weights / np.exp(prior.T)  # a class without rows is at the centre
    spread = inputs - centres[:, targets.labels]
    scatter = (spread * targets.weights) @ spread.T + tuning.scatter_ridge * np.eye(len(inputs))
    slopes = np.linalg.solve(scatter / targets.weights.sum(), centres)
    scores = slopes.T @ (examples.inputs[:, examples.asked] - centre)
    scores += prior - (slopes * centres).sum(axis=0)[:, None] / 2
    return targets.floored_scores(targets.means(scores), tuning.linear_rate_floor)


def kernel_ridge(examples: Examples, rng: np.random.Generator) -> Floats:
    """Least squares on Gaussian bumps around some of the rows, which follows smooth boundaries."""
    inputs, known, tuning = examples.inputs, examples.known, examples.tuning
    landmarks = inputs[:, rng.permutation(known)[: tuning.n_landmarks]]
    sharpness = tuning.kernel_sharpness / (float(inputs[:, known].var(axis=1).sum()) or 1.0)

    def bumps(rows: Matrix) -> Matrix:
        closeness: Matrix = (2 * sharpness * landmarks.T) @ rows
        closeness -= sharpness * (rows**2).sum(axis=0)
        closeness -= sharpness * (landmarks**2).sum(axis=0)[:, None]
        return np.exp(closeness, out=closeness)

    targets = examples.targets.take(known)
    root_weights = np.sqrt(targets.weights)
    learned = bumps(inputs[:, known]) * root_weights
    ridge = tuning.kernel_ridge * bumps(landmarks) + _KERNEL_JITTER * np.eye(len(learned))
    aims = learned @ (root_weights * targets.departures()).T
    coefficients = np.linalg.solve(learned @ learned.T + ridge, aims).astype(np.float32)
    departures = coefficients.T @ bumps(inputs[:, examples.asked])
    return np.asarray(targets.prior() + targets.score_a_mean * departures)


def forest(examples: Examples, rng: np.random.Generator) -> Floats:
    return _averaged_trees(examples, examples.tuning.forest, rng)


def greedy_trees(examples: Examples, rng: np.random.Generator) -> Floats:
    """A few trees that try many cuts, and so keep the sharp edges that the others blur."""
    return _averaged_trees(examples, examples.tuning.greedy_trees, rng)


def boosted_trees(examples: Examples, rng: np.random.Generator) -> Floats:
    start = examples.targets.take(examples.known).boosting_start()
    return examples.targets.scores(grow_trees(examples, examples.tuning.boosting, start, rng)[0])


def _averaged_trees(examples: Examples, trees: TreesTuning, rng: np.random.Generator) -> Floats:
    means = examples.targets.averaged_means(grow_trees(examples, trees, None, rng)[0])
    return examples.targets.floored_scores(means, examples.tuning.forest_rate_floor)
