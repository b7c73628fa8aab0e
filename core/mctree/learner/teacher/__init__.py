"""Made rows near the real ones, labelled by an ensemble, which steady the search's choices."""

from mctree.learner.teacher.made_rows import with_made_rows
from mctree.learner.teacher.teaching import TOO_SLOW_NOTICE, Course, Lesson, OutOfTime, teach

__all__ = ["TOO_SLOW_NOTICE", "Course", "Lesson", "OutOfTime", "teach", "with_made_rows"]
