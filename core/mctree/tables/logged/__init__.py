"""The tables of a log of decisions: outcomes that come late, and the log as a dataset."""
