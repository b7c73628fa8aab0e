"""The searches that decide which splits to open."""
