"""Which character separates the cells of a text file."""

import csv
import io
import itertools
import re
from collections import Counter

from mctree.tables.sheet.header import HEAD_ROWS, is_value

_USUAL = "\t;|,"  # on a tie the earlier wins, since commas also occur within cells
_DECLARATION = re.compile(r'"?sep=([\t !#-~])"?[,;]*[\r\n]', re.IGNORECASE)
_LINE_SAMPLE = 100_000


def declared_delimiter(head: str) -> str | None:
    """That of a first line such as `sep=;`, which Excel reads and some programs write for it."""
    match = _DECLARATION.match(head)
    return match[1] if match else None


def sniff_delimiter(head: str) -> str:
    lines = list(itertools.islice(filter(str.strip, io.StringIO(head, newline="")), HEAD_ROWS))
    lines = [line for line in lines if not line.startswith("#")] or lines
    lines = [line[:_LINE_SAMPLE] for line in lines]
    scores = {delimiter: _regularity(lines, delimiter) for delimiter in _USUAL}
    best = max(scores, key=scores.__getitem__)
    if scores[best] > 0.2:
        one_column = best == "," and "," not in lines[0] and all(map(is_value, lines[1:]))
        return ";" if one_column else best
    words = [line.split() for line in lines]
    if len(words) > 1 and len(set(map(len, words))) == 1 and any(map(is_value, words[1])):
        return " "
    return ","


def _regularity(lines: list[str], delimiter: str) -> float:
    try:
        rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return 0
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    width, count = widths.most_common(1)[0]
    score = (count + widths.total()) / (2 * len(rows))
    # A decimal comma is as regular as a delimiter, but it does not split the column names.
    first = next(row for row in rows if len(row) == width)
    return score * (0.8 if any(re.match(r"\s*[-+]?\d", cell) for cell in first) else 1)
