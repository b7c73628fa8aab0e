"""The service's reader, learner and predictor behind scikit-learn's interfaces."""

from mctree.estimator.classifier import MCTreeClassifier
from mctree.estimator.regressor import MCTreeRegressor
from mctree.estimator.survival import MCTreeSurvival

# Pickles name this module, which outlasts any layout within.
MCTreeClassifier.__module__ = MCTreeRegressor.__module__ = MCTreeSurvival.__module__ = __name__

__all__ = ["MCTreeClassifier", "MCTreeRegressor", "MCTreeSurvival"]
