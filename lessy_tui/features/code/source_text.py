"""A file's text for editing, which goes back to bytes with the encoding and the line ends that it had."""

import codecs
import difflib
import re
from collections import Counter

from lessy_tui.core.tool import ToolError
from lessy_tui.documents.file_text import PACKED
from lessy_tui.text import encoding_of, with_newlines

_LINE_END = re.compile(r"(\r(?:\r?\n)?|\n)")  # As `with_newlines` reads them.
_MARKS = {  # These codecs keep the byte order that the file has.
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


class SourceText:
    def __init__(self, data: bytes) -> None:
        self._mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
        encoding = _MARKS.get(self._mark) or encoding_of(data)
        if encoding is None or data.startswith(PACKED):
            raise ToolError("It is not a text file.")
        self._encoding = "utf-8" if data.isascii() and b"\0" not in data else encoding
        try:
            self._written = data[len(self._mark) :].decode(self._encoding, "surrogateescape")
        except UnicodeError as error:
            raise ToolError(f"It is not valid {self._encoding}.") from error
        self.text = with_newlines(self._written)
        if self.encode(self.text) != data:
            raise ToolError(f"It cannot be written back as {self._encoding} without changing other lines.")

    def encode(self, text: str) -> bytes:
        try:
            return self._mark + self._with_line_ends(text).encode(self._encoding, "surrogateescape")
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            raise ToolError(f"The file is in {self._encoding}, which has no {character!a}.") from error

    def _with_line_ends(self, text: str) -> str:
        """Where line ends are mixed, each line that stays or is changed in place keeps its own."""
        parts = _LINE_END.split(self._written)
        old_lines, old_ends = parts[::2], parts[1::2]
        counts = Counter(old_ends or ["\n"])
        usual = max(counts, key=counts.__getitem__)
        if len(counts) == 1:
            return text.replace("\n", usual)
        *lines, last = text.split("\n")
        ends = [usual] * len(lines)
        for _, start, stop, new_start, new_stop in difflib.SequenceMatcher(None, old_lines[:-1], lines).get_opcodes():
            kept = min(stop - start, new_stop - new_start)
            ends[new_start : new_start + kept] = old_ends[start : start + kept]
        return "".join(line + end for line, end in zip(lines, ends, strict=True)) + last
