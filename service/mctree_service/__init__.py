"""The HTTP service and the `mctree` command."""
