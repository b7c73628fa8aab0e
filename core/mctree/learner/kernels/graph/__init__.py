"""The graph of regions: the rows of each, the splits between them, and their best subtrees."""
