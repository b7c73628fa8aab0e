"""Measuring a tree on rows, and describing what was found."""
