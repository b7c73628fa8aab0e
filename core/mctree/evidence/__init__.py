"""Evidence that a tree will hold: new rows, subgroups, rivals, drift and cross-validation."""
