"""What a job takes from a table: its target, features, groups and test rows."""
