"""Bytes, records and frames to a sheet: a module for each format."""
