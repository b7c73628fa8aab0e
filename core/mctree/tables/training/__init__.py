"""A table and a job's options to a problem for the learner."""
