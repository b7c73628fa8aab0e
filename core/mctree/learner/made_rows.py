"""A teacher's lesson as rows of the training table."""

import numpy as np

from mctree.learner.kernels.arrays import STATISTICS, BinnedTable
from mctree.learner.teacher import Lesson

_UNITS_A_ROW = 256


def with_made_rows(table: BinnedTable, lesson: Lesson, real_share: float) -> BinnedTable:
    """The table with the lesson's rows after its own, which keep `real_share` of the same mass.

    A made row keeps its likeliest class, and gives the rest of its mass to one other class, drawn
    by rate. That is right on average, and costs the same for any number of classes.
    """
    sources, rates, rng = lesson
    real, made = table.statistics.copy(), np.zeros(len(rates), STATISTICS)
    real["first_mass"] *= real_share
    unit = (1 - real_share) * len(real) / (len(made) * _UNITS_A_ROW)
    first_units = np.rint(_UNITS_A_ROW * rates.max(axis=1))
    made["first"] = rates.argmax(axis=1)
    made["first_mass"], made["second_mass"] = (
        unit * first_units,
        unit * (_UNITS_A_ROW - first_units),
    )
    others = np.where(np.arange(rates.shape[1]) == made["first"][:, None], 0.0, rates)
    made["second"] = (others / rng.exponential(size=others.shape)).argmax(axis=1)
    statistics = np.concatenate([real, made])
    for mass in "first_mass", "second_mass":
        statistics[mass] = np.rint(statistics[mass] / table.mass_step) * table.mass_step
    return table._replace(
        values=np.ascontiguousarray(
            np.hstack([table.values, np.take_along_axis(table.values, sources, axis=1)])
        ),
        bins=np.ascontiguousarray(
            np.vstack([table.bins, np.take_along_axis(table.bins, sources.T, axis=0)])
        ),
        statistics=statistics,
    )
