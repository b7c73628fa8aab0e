"""The least leaf of a risk tree, whose rates get quoted."""

_RISK_LEAF_ROWS = 20
_SHARE_OF_A_CLASS = 1 / 8  # of its mean rows, on a table too small for such leaves


def risk_leaf_rows(n_train: int, n_classes: int) -> int:
    """The default `min_leaf_rows` of `frontier` under `log_loss` and `min_recall`."""
    return min(max(int(_SHARE_OF_A_CLASS * n_train / n_classes), 1), _RISK_LEAF_ROWS)
