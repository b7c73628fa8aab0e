"""The release number, recorded with every job and model version."""

__version__ = "0.3.0"
