"""Weka's ARFF: declarations of the columns, and then comma-separated rows."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from mctree.errors import Malformed, UnsupportedFormat
from mctree.tables.formats.delimited import Delimited
from mctree.tables.formats.dialect import CsvDialect
from mctree.tables.formats.text import Text
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.header import Header
from mctree.tables.sheet.sheet import Sheet, SizeGuard

ARFF_START = re.compile(rb"(?i)(?:\s*+%.*+)*+\s*@relation\s")

_ATTRIBUTE = re.compile(r"""(?im)^[ \t]*@attribute\s+(?:(['"])(.*?)(?<!\\)\1|([^\s{]+))\s*(.)""")


class Arff(Delimited):
    def __init__(
        self, text: Text, options: ReadOptions, guard: SizeGuard, known: Collection[str]
    ) -> None:
        # The names are declared, and every row is data.
        self._options = options.model_copy(update={"skip_rows": 0, "footer_rows": 0})
        self._text, self._guard, self._head = text, guard, []
        above, *below = re.split(r"(?im)^[ \t]*@data\b", text.head().decode(), maxsplit=1)
        attributes = _ATTRIBUTE.findall(above)
        if not below or not attributes:
            raise Malformed("The ARFF file needs its @attribute lines, and then a line @data.")
        if re.search(r"(?m)^[ \t]*\{", below[0]):
            raise UnsupportedFormat("The ARFF file is sparse. Save it with every value written.")
        self._is_nominal = [kind == "{" for *_, kind in attributes]
        names = [re.sub(r"\\(.)", r"\1", quoted) or bare for _, quoted, bare, _ in attributes]
        self.header = Header(names, above.count("\n") + 1, [], bool(known))
        quote = '"' if re.search(r'(?m)^(?!%)(.*,)? *"', below[0]) else "'"
        self.dialect = CsvDialect(options.delimiter or ",", quote, "\\", padded=True)

    def read(self) -> Sheet:
        sheet = super().read()
        sheet.columns = [
            replace(cells, declared="categorical") if is_nominal else cells
            for cells, is_nominal in zip(sheet.columns, self._is_nominal, strict=False)
        ]
        return sheet

    def _blocks(self) -> Iterator[bytes]:
        return (re.sub(rb"(?m)^%.*", b"", b) if b"%" in b else b for b in super()._blocks())
