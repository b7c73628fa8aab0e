"""A teacher's lesson as the masses of classes."""

import numpy as np

from mctree.learner.kernels.arrays import STATISTICS, Records
from mctree.learner.teacher import Lesson

_UNITS_A_ROW = 256


def made_statistics(lesson: Lesson, total_mass: float) -> Records:
    """The made rows' masses.

    A made row keeps its likeliest class, and gives the rest of its mass to one other class, drawn
    by rate. That is right on average, and costs the same for any number of classes.
    """
    rates, rng = lesson.means, lesson.rng
    made = np.zeros(len(rates), STATISTICS)
    unit = total_mass / (len(made) * _UNITS_A_ROW)
    first_units = np.rint(_UNITS_A_ROW * rates.max(axis=1))
    made["first"] = rates.argmax(axis=1)
    made["first_mass"], made["second_mass"] = (
        unit * first_units,
        unit * (_UNITS_A_ROW - first_units),
    )
    others = np.where(np.arange(rates.shape[1]) == made["first"][:, None], 0.0, rates)
    made["second"] = (others / rng.exponential(size=others.shape)).argmax(axis=1)
    return made
