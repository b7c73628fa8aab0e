"""Made rows near the real ones, labelled by an ensemble, which steady the search's choices."""

from mctree.learner.teacher.teaching import TOO_SLOW_NOTICE, Lesson, OutOfTime, teach

__all__ = ["TOO_SLOW_NOTICE", "Lesson", "OutOfTime", "teach"]
