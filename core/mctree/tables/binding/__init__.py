"""New rows to a trained schema, and their answers as CSV."""
