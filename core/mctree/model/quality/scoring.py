"""The former home of `label_scores`, until the learner imports it from its new one."""

from mctree.model.outcomes.classes.formulas import label_scores

__all__ = ["label_scores"]
