"""How a text file separates and quotes its cells."""

import io
import itertools
import re
from typing import NamedTuple

from mctree.tables.formats.text import Text
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.header import HEAD_ROWS, is_value

DECLARATION = re.compile(rb'"?sep=([\t !#-~])"?[,;]*[\r\n]', re.IGNORECASE)  # Excel reads it

_USUAL = "\t;|,"  # on a tie the earlier wins, since commas also occur within cells
_SAMPLE_LENGTH = 6_000
_LINE_LENGTH = 20_000
_ESCAPED = re.compile(rb"""\\["',;|\t]""")


class CsvDialect(NamedTuple):
    delimiter: str
    quote: str = '"'
    escape: str = ""
    padded: bool = False  # spaces follow the delimiters


def find_dialect(text: Text, options: ReadOptions) -> CsvDialect:
    head, delimiter = text.head(), options.delimiter
    if declared := DECLARATION.match(head):
        delimiter = delimiter or declared[1].decode()
    lines = _sample(head.decode())
    single = re.search(rb"(?m)(^|[,;|\t ])'.*'([,;|\t\r]|$)", head[:_SAMPLE_LENGTH])
    quotes = "\"'" if single and not re.search(rb'(?m)(^|[,;|\t])"', head) else '"'
    quotes = {"double": '"', "single": "'", None: quotes}[options.quote]
    dialect, rows = _likeliest(
        lines[:1] + _escaped_lines(text) + lines[1:], delimiter or _USUAL, quotes
    )
    if delimiter is None and 5 * sum(len(row) > 1 for row in rows) <= len(rows):
        # Offered with the others, the space would win wherever cells hold several words.
        spaced = [" ".join(line.split()) + "\n" for line in lines]
        dialect, rows = _likeliest(spaced, " ", quotes)
        width = len(rows[0])
        if len(rows) < 2 or width < 2:
            return dialect._replace(delimiter=",")
        is_quoted = lines[0].startswith('"')
        has_row_names = is_quoted or rows[1][:1] == ["1"]  # as R writes them
        is_regular = {len(row) for row in rows[1:]} in ({width}, {width + has_row_names})
        if not is_regular or not (is_quoted or any(map(is_value, rows[1]))):
            return dialect._replace(delimiter=",")
    elif delimiter is None and len(rows[0]) == 1 and all(map(is_value, lines[1:])):
        return CsvDialect(
            ";" if dialect.delimiter == "," else ","
        )  # one column of 1,5 and the like
    n_padded = sum(cell.startswith(" ") for row in rows for cell in row)
    return dialect._replace(padded=dialect.delimiter == " " or 2 * n_padded >= len(rows))


def _likeliest(
    lines: list[str], delimiters: str, quotes: str
) -> tuple[CsvDialect, list[list[str]]]:
    import clevercsv  # slow to load
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    sample = "".join(lines).replace("\0", "")
    present = [delimiter for delimiter in delimiters if delimiter in sample] or delimiters[-1]
    # Where quotes are doubled, a backslash is only a backslash.
    escapes = [""] if re.search(r'""[^,;|\t \n]', sample) else ["\\", ""]
    offered = [
        SimpleDialect(delimiter, quote, escape)
        for delimiter, quote, escape in itertools.product(present, quotes, escapes)
        if not escape or escape + quote in sample or escape + delimiter in sample
    ]
    best = offered[0]
    if len(offered) > 1:
        scores = ConsistencyDetector().compute_consistency_scores(sample, offered)
        best = max(offered, key=lambda dialect: scores[dialect].Q or 0)
    rows = list(clevercsv.reader(io.StringIO(sample, newline=""), best))
    return CsvDialect(str(best.delimiter), str(best.quotechar), str(best.escapechar)), rows or [[]]


def _sample(head: str) -> list[str]:
    lines = list(itertools.islice(filter(str.strip, io.StringIO(head, newline="")), HEAD_ROWS))
    lines = [line for line in lines if not line.startswith("#")] or lines
    lines = [line.rstrip("\r\n")[:_LINE_LENGTH] + "\n" for line in lines]
    ends = itertools.accumulate(map(len, lines))
    return lines[: max(6, sum(end <= _SAMPLE_LENGTH for end in ends))]


def _escaped_lines(text: Text) -> list[str]:
    """The first lines that may have a backslash escape, however far into the file they are."""
    chunk = next((c for c in text.chunks() if b"\\" in c and _ESCAPED.search(c)), b"")
    lines = itertools.islice(filter(_ESCAPED.search, chunk.splitlines()), 4)
    return [line.decode()[:_SAMPLE_LENGTH] + "\n" for line in lines]
