"""Small, readable decision trees, learned by Monte Carlo tree search."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mctree.version import __version__

if TYPE_CHECKING:
    from mctree.estimator import MCTreeClassifier, MCTreeRegressor, MCTreeSurvival
    from mctree.sklearn_trees import from_sklearn

__all__ = ["MCTreeClassifier", "MCTreeRegressor", "MCTreeSurvival", "__version__", "from_sklearn"]


def __getattr__(name: str) -> Any:
    # Lazy, so that the API process loads neither numba nor scikit-learn.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "sklearn_trees" if name == "from_sklearn" else "estimator"
    return getattr(import_module(f"mctree.{module}"), name)
