"""Files and records to typed columns: one reader for training and for prediction."""

from mctree.tables.binding.binder import Binder, Bound
from mctree.tables.binding.output import csv_answer
from mctree.tables.binding.pieces import file_pieces
from mctree.tables.columns.table import Table
from mctree.tables.formats.frames import frame_names
from mctree.tables.formats.json_text import parse_json
from mctree.tables.read_options import ReadOptions
from mctree.tables.readers import read_file, read_frame, read_json_upload, read_records

__all__ = [
    "Binder",
    "Bound",
    "ReadOptions",
    "Table",
    "csv_answer",
    "file_pieces",
    "frame_names",
    "parse_json",
    "read_file",
    "read_frame",
    "read_json_upload",
    "read_records",
]
