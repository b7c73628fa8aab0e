"""A table's columns as the ensemble's inputs."""

import numpy as np
from scipy.stats import rankdata

from mctree.learner.kernels.arrays import GAP_BIN, Floats, Table
from mctree.learner.teacher.ensemble import Matrix
from mctree.learner.tuning import TEACHER


def encode(table: Table, feature: int) -> Matrix:
    """Model inputs: the commonest categories one-hot; a number between its z-score and its rank."""
    bins = table.bins[:, feature]
    if table.columns[feature]["is_categorical"]:
        present = np.unique(bins)[: TEACHER.max_one_hot]
        one_hot = np.asarray(bins[:, None] == present, np.float32)
        return one_hot[:, :1] * np.float32(1.5) if len(present) == 2 else one_hot
    is_gap = bins == GAP_BIN
    inputs = np.column_stack([np.zeros(len(bins)), is_gap]).astype(np.float32)
    known = table.values[feature, ~is_gap]
    if len(known) and known.min() < known.max():
        scaled = known / np.abs(known).max()  # the largest floats cannot be squared
        inputs[~is_gap, 0] = np.clip(
            (_standardised(scaled) + _standardised(rankdata(known))) / 2, -5, 5
        )
    return inputs if is_gap.any() else inputs[:, :1]


def _standardised(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / (values.std() or 1.0))
