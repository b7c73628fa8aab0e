"""A tree's report for a validator or a journal: one HTML document that prints well."""

from mctree.report.document import report
from mctree.report.provenance import Provenance

__all__ = ["Provenance", "report"]
