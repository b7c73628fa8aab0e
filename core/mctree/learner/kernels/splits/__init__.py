"""Choosing tests for a region: histograms, their cuts, the ranking of those, exact values."""
