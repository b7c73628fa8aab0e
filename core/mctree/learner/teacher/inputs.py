"""A task's rows as the ensemble's examples."""

from typing import NamedTuple, Self

import numpy as np

from mctree.learner.kernels.arrays import GAP_BIN, BinnedTable, Floats, Ints
from mctree.learner.kernels.random_trees import Matrix
from mctree.learner.task import Task
from mctree.learner.teacher.targets import Targets
from mctree.learner.tuning import TEACHER, TeacherTuning

_MAX_DEVIATIONS = 5
_TWO_CATEGORIES_APART = 1.5  # about as far as two one-hot categories


class Examples(NamedTuple):
    """What a member learns from and is asked about. Made rows follow the real ones."""

    inputs: Matrix  # [input, row]
    features: Ints  # [input]: the feature that it comes from
    directions: Floats  # [input]: 1 or -1 if the output may only rise or fall with it
    targets: Targets  # of every real row
    tuning: TeacherTuning
    known: Ints  # the rows to learn from
    asked: Ints

    def asking_about_made_rows(self, sources: Ints) -> Self:
        pairs = zip(self.inputs, self.features, strict=True)
        inputs = np.hstack([self.inputs, [values[sources[feature]] for values, feature in pairs]])
        return self._replace(inputs=inputs, asked=np.arange(self.inputs.shape[1], inputs.shape[1]))

    def spread_by_weight(self, rows: Ints, n_places: int, rng: np.random.Generator) -> Ints:
        """The rows in their order, each filling as many of the places as it weighs."""
        ends = np.cumsum(self.targets.weights[rows])
        marks = (np.arange(n_places) + rng.random()) * ends[-1] / n_places
        return np.asarray(rows[np.searchsorted(ends[:-1], marks)])


def count_inputs(table: BinnedTable) -> int:
    """Nearly, and without encoding anything."""
    one_hot = np.minimum(table.columns["n_bins"], TEACHER.max_one_hot)
    return int(np.where(table.columns["is_categorical"], one_hot, 1).sum())


def examples_of(task: Task, targets: Targets, tuning: TeacherTuning, sign: int) -> Examples:
    encoded = [_encode(task.table, feature) for feature in range(len(task.table.columns))]
    widths = np.array([len(inputs) for inputs in encoded])
    directions = np.zeros(widths.sum())
    directions[np.cumsum(widths) - widths] = [f.direction for f in task.schema.features]
    return Examples(
        inputs=np.ascontiguousarray(np.vstack(encoded), np.float32),
        features=np.repeat(np.arange(len(widths)), widths),
        directions=sign * directions,
        targets=targets,
        tuning=tuning,
        known=np.flatnonzero(targets.weights),
        asked=np.arange(0),
    )


def _encode(table: BinnedTable, feature: int) -> Floats:
    """The commonest categories one-hot; a number between its z-score and its rank, then its gap."""
    bins = table.bins[:, feature]
    if table.columns[feature]["is_categorical"]:
        present = np.flatnonzero(np.bincount(bins))[: TEACHER.max_one_hot]
        one_hot = np.asarray(bins == present[:, None], np.float64)
        return one_hot[:1] * _TWO_CATEGORIES_APART if len(present) == 2 else one_hot
    is_gap = bins == GAP_BIN
    inputs = np.vstack([np.zeros(len(bins)), is_gap])
    known = table.values[feature, ~is_gap]
    if len(known) and known.min() < known.max():
        scaled = known / np.abs(known).max()  # the largest floats cannot be squared
        _, places, counts = np.unique(known, return_inverse=True, return_counts=True)
        ranks = (np.cumsum(counts) - counts / 2)[places]
        between = (_standardised(scaled) + _standardised(ranks)) / 2
        inputs[0, ~is_gap] = np.clip(between, -_MAX_DEVIATIONS, _MAX_DEVIATIONS)
    return inputs if is_gap.any() else inputs[:1]


def _standardised(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / (values.std() or 1.0))
