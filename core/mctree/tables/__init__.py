"""Files and records to typed columns: one reader for training and for prediction."""

from mctree.tables.binder import Binder, Bound
from mctree.tables.frames import frame_names
from mctree.tables.json_text import parse_json
from mctree.tables.output import predictions_csv
from mctree.tables.problem import build_problem, check_job
from mctree.tables.read_options import ReadOptions
from mctree.tables.readers import read_file, read_frame, read_records
from mctree.tables.table import Table

__all__ = [
    "Binder",
    "Bound",
    "ReadOptions",
    "Table",
    "build_problem",
    "check_job",
    "frame_names",
    "parse_json",
    "predictions_csv",
    "read_file",
    "read_frame",
    "read_records",
]
