"""CSV and TSV, cited by line."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import Literal

from lessy_tui.documents.document import MAX_TEXT_BYTES, Document
from lessy_tui.documents.tables import check_size, table_blocks
from lessy_tui.errors import LessyError

_DELIMITERS = "\t;,|"  # Of two that fit as well, the earlier wins: a comma may be a decimal one.
_ONE_COLUMN = re.compile(r"[^,;\t|\n]+(?:\n+-?[\d.]+(?:,\d+)?)++\s*")  # Of figures, whose commas are decimal.
_SAMPLE_ROWS = 200


def read_delimited(text: str) -> Document:
    csv.field_size_limit(MAX_TEXT_BYTES)
    if declared := re.match(r'"?sep=(.)"?\n', text):  # Excel's way to name it.
        delimiter, text = declared[1], text[declared.end() - 1 :]
    elif _ONE_COLUMN.fullmatch(text):
        delimiter = ";"
    else:
        delimiter = max(_DELIMITERS, key=lambda each: _fit(text[:100_000], each))
    check_size(text.count(delimiter))
    # A mark alone in a cell is a ditto, if every line is whole without quoting.
    widths = {line.count(delimiter) for line in text.split("\n") if line}
    has_ditto = len(widths) == 1 and f'{delimiter}"{delimiter}' in text.replace("\n", delimiter)
    quoting: Literal[0, 3] = csv.QUOTE_NONE if has_ditto else csv.QUOTE_MINIMAL
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, quoting=quoting)
    rows, numbers = [], [1]
    try:
        for row in reader:
            rows.append(row)
            numbers.append(reader.line_num + 1)
    except csv.Error as error:
        raise LessyError(f"Its line {numbers[-1]} cannot be read: {error}.") from error
    if rows and numbers[-1] - numbers[-2] > 1 and rows[-1][-1].endswith("\n") and not text.rstrip().endswith('"'):
        raise LessyError(f"A quotation mark on its line {numbers[-2]} is never closed.")
    return Document(table_blocks(rows, numbers=numbers))


def _fit(sample: str, delimiter: str) -> int:
    """How many rows have the commonest number of cells. Unlike `csv.Sniffer`, this allows for a title above them."""
    rows = islice(csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True), _SAMPLE_ROWS)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
