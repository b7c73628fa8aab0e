"""The immutable tree: predict, explain, export and measure it. NumPy only."""
