"""The service's reader, learner and predictor behind scikit-learn's classifier interface."""

from mctree.estimator.classifier import MCTreeClassifier

MCTreeClassifier.__module__ = __name__  # pickles name this, which outlasts any layout within

__all__ = ["MCTreeClassifier"]
