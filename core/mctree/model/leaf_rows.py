"""The least leaf of a tree whose rates or values get quoted."""

from mctree.model.schema import RISK_OBJECTIVES

_MOST_ROWS = 20
_SHARE_OF_A_CLASS = 1 / 8  # of its mean rows, on a table too small for such leaves
# A mean of fewer rows is noise, and nearly one person's value.
_FEWEST_ROWS_OF_A_VALUE = 5
_SHARE_OF_A_VALUE = 1 / 400
VALUE_OBJECTIVES = ("squared_error", "poisson", "hazard")


def default_leaf_rows(objective: str, n_train: int, n_labels: int) -> int:
    """The default `min_leaf_rows` of `frontier`."""
    if objective in RISK_OBJECTIVES:
        return min(max(int(_SHARE_OF_A_CLASS * n_train / n_labels), 1), _MOST_ROWS)
    if objective in VALUE_OBJECTIVES:
        fewest = min(max(n_train // 4, 2), _FEWEST_ROWS_OF_A_VALUE)
        return min(max(int(_SHARE_OF_A_VALUE * n_train), fewest), _MOST_ROWS)
    return 1
