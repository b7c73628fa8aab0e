"""Reading the outcome of each row: for training, and for rows to evaluate a tree on."""
