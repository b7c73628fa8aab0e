"""The memory behind the teacher's random trees, which `kernels.random_trees` grows."""

import math

import numpy as np

from mctree.learner.kernels.arrays import Floats, Ints
from mctree.learner.kernels.random_trees import NODE, Growth, grow_all
from mctree.learner.teacher.inputs import Examples
from mctree.learner.tuning import TreesTuning

_LEAST_CURVATURE = 1e-9


def grow_trees(
    examples: Examples, tuning: TreesTuning, start: Floats | None, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    """Outputs [output, asked row], and the known rows in the order of the last tree's leaves.

    With a `start` for each output the trees are boosted. Without, they are averaged.
    """
    targets = examples.targets
    n_outputs, (n_inputs, n_rows) = targets.n_outputs, examples.inputs.shape
    scores = np.zeros((n_outputs, n_rows))
    if start is not None:
        scores += start[:, None]
    max_depth = tuning.max_depth + int(math.log2(n_outputs))  # the classes share each tree
    growth = Growth(
        examples.inputs,
        examples.directions,
        targets.link,
        targets.labels,
        targets.weights,
        targets.amounts,
        known=examples.known.astype(np.uint32),
        asked=examples.asked.astype(np.uint32),
        scores=scores,
        terms=np.empty((n_outputs, len(targets.labels), 2)),
        totals=np.empty((n_outputs, 2)),
        stack=np.zeros(max_depth + 1, NODE),
        random=rng.integers(2**62, size=1),
        is_boosted=start is not None,
        max_depth=max_depth,
        min_leaf_rows=max(tuning.min_leaf_rows, round(tuning.leaf_share * len(examples.known))),
        max_judged_rows=tuning.max_judged_rows,
        n_tries=min(max(round(tuning.tried_share * n_inputs), tuning.min_tries), tuning.max_tries),
        ridge=tuning.ridge + _LEAST_CURVATURE,
        step=tuning.total_step / tuning.n_trees,
        max_value=math.inf if start is None else targets.max_step,
    )
    grow_all(growth, tuning.n_trees)
    return scores[:, examples.asked], growth.known.astype(np.int64)
