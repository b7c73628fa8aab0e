"""A teacher's lesson as rows of the training table."""

import numpy as np

from mctree.learner.kernels.arrays import BinnedTable, Ints, Records


def with_made_rows(
    table: BinnedTable, sources: Ints, made: Records, real_share: float
) -> BinnedTable:
    """The table with made rows after its own, which keep `real_share` of their mass."""
    real = table.statistics.copy()
    real["first_mass"] *= real_share
    real["second_mass"] *= real_share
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
