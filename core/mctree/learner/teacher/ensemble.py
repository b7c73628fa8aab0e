"""The teacher's model: four scikit-learn classifiers, weighted by how they do on held-out rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from mctree.learner.kernels.arrays import Floats, Ints
from mctree.learner.tuning import TEACHER

Matrix = NDArray[np.float32]


def importances(known: Matrix, labels: Ints, seed: int) -> Floats:
    forest = ExtraTreesClassifier(20, max_features=0.33, random_state=seed).fit(known, labels)
    return np.asarray(forest.feature_importances_)


def members(known: Matrix, n_classes: int, seed: int) -> list[Callable[[], Any]]:
    makers: list[Callable[[], Any]] = [
        lambda: LogisticRegression(tol=1e-3, max_iter=1000),
        lambda: ExtraTreesClassifier(80, max_features=0.33, random_state=seed),
    ]
    if len(known) <= TEACHER.max_svm_rows and known.size <= TEACHER.max_svm_cells:
        makers.append(lambda: SVC(C=3.0))
    if n_classes <= TEACHER.max_boosted_classes:
        makers.append(
            lambda: HistGradientBoostingClassifier(
                max_iter=50,
                learning_rate=0.2,
                max_leaf_nodes=10,
                min_samples_leaf=8,
                l2_regularization=1.0,
                max_features=0.5,
                max_bins=127,
                early_stopping=False,
                random_state=seed,
            )
        )
    return makers


def evidence(model: Any, known: Matrix, labels: Ints, asked: Matrix, n_classes: int) -> Floats:
    """Fit the model, and give its log odds for each asked row and class, centred on 0."""
    odds = np.zeros((len(asked), n_classes))
    if len(np.unique(labels)) < 2:
        return odds
    model.fit(known, labels)
    if isinstance(model, SVC):
        margins = model.decision_function(asked)
        margins = np.column_stack([-margins, margins]) if margins.ndim == 1 else 2 * margins
        odds += margins.min()
        odds[:, model.classes_] = margins
    else:
        odds[:, model.classes_] = model.predict_proba(asked)
        odds = np.log(odds + TEACHER.rate_floor / n_classes)
    return np.asarray(odds - odds.mean(axis=1, keepdims=True))


def fit_blend(
    held_out: Floats, labels: Ints, least_gain: float
) -> Callable[[Floats], Floats] | None:
    """Find the proportions in which the members' evidence best predicts the held-out rows.

    The result maps evidence [member, row, class] to class rates. It is None if its log
    likelihood is not `least_gain` above that of the class priors.
    """
    n_members, _, n_classes = held_out.shape
    truth = np.eye(n_classes)[labels]
    prior = np.log(truth.sum(axis=0) + 0.5)
    prior -= prior.mean()

    def log_rates(parameters: Floats, odds: Floats) -> Floats:
        weights, bias = parameters[:n_members], parameters[n_members:]
        blended = np.tensordot(weights, odds - prior, 1) + prior + bias
        return np.asarray(log_softmax(blended, axis=1))

    def penalised_log_loss(parameters: Floats) -> tuple[float, Floats]:
        weights, bias = parameters[:n_members], parameters[n_members:]
        predicted = log_rates(parameters, held_out)
        residual = np.exp(predicted) - truth
        # A ridge, which draws the weights toward each other more than toward 0.
        pull = np.concatenate([weights - 0.8 * weights.mean(), TEACHER.bias_ridge * bias])
        slope = np.concatenate([np.tensordot(held_out - prior, residual, 2), residual.sum(axis=0)])
        return float(pull @ parameters - (predicted * truth).sum()), slope + 2 * pull

    start = np.concatenate([np.full(n_members, 1 / n_members), np.zeros(n_classes)])
    bounds = [(0, None)] * n_members + [(None, None)] * n_classes
    fitted = minimize(penalised_log_loss, start, jac=True, method="L-BFGS-B", bounds=bounds)
    if penalised_log_loss(0 * start)[0] - fitted.fun < least_gain:
        return None
    return lambda odds: np.exp(log_rates(fitted.x, odds))
