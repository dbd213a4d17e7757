"""Source code and other files whose lines matter, cited by line."""

from lessy_tui.documents.document import Document, code_block, tidy_lines


def read_source_code(text: str, name: str, language: str) -> Document:
    text = tidy_lines(text)
    first = len(text) - len(text.lstrip("\n")) + 1
    last = first + text.strip("\n").count("\n")
    block = code_block(text, language)
    block.numbers = [first, *range(first, last + 1), last]  # The fences count as the lines beside them.
    return Document([block] if text.strip() else [], name)
