"""A teacher's lesson as rows of the training table."""

import numpy as np

from mctree.learner.kernels.layout import SHARE, Table
from mctree.learner.teacher import Lesson

UNITS_A_ROW = 256


def with_made_rows(table: Table, lesson: Lesson) -> Table:
    """The table with the lesson's rows after its own.

    A made row keeps its likeliest class, and gives the rest of its units to one other class, drawn
    by rate. That is right on average, and costs the same for any number of classes.
    """
    sources, rates, rng = lesson
    shares = np.zeros(len(rates), SHARE)
    shares["first"] = rates.argmax(axis=1)
    shares["first_units"] = np.rint(UNITS_A_ROW * rates.max(axis=1))
    shares["second_units"] = UNITS_A_ROW - shares["first_units"]
    others = np.where(np.arange(rates.shape[1]) == shares["first"][:, None], 0.0, rates)
    shares["second"] = (others / rng.exponential(size=others.shape)).argmax(axis=1)
    return table._replace(
        values=np.ascontiguousarray(
            np.hstack([table.values, np.take_along_axis(table.values, sources, axis=1)])
        ),
        bins=np.ascontiguousarray(
            np.vstack([table.bins, np.take_along_axis(table.bins, sources.T, axis=0)])
        ),
        shares=np.concatenate([table.shares, shares]),
    )
