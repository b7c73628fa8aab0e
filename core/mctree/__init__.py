"""Small, readable decision trees, learned by Monte Carlo tree search."""

from typing import TYPE_CHECKING, Any

from mctree.version import __version__

if TYPE_CHECKING:
    from mctree.estimator import MCTreeClassifier
    from mctree.sklearn_trees import from_sklearn

__all__ = ["MCTreeClassifier", "__version__", "from_sklearn"]


def __getattr__(name: str) -> Any:
    # Lazy, so that the API process loads neither numba nor scikit-learn.
    if name == "MCTreeClassifier":
        from mctree.estimator import MCTreeClassifier

        return MCTreeClassifier
    if name == "from_sklearn":
        from mctree.sklearn_trees import from_sklearn

        return from_sklearn
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
