"""What a node keeps of a count's rows."""

from typing import NamedTuple


class CountSums(NamedTuple):
    """`Sums.target`, all by weight. The third and fourth give the deviance and the dispersion."""

    exposure: float
    amount: float
    amount_log_rate: float  # each row's amount, times the log of its own rate
    amount_rate: float  # and times that rate
    rows_with_amount: float
