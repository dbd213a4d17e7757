"""Standard input as text."""

import sys

from lessy_tui.errors import LessyError
from lessy_tui.text import decode


def piped_text(limit: int) -> str:
    """`limit` is in characters, at up to four bytes each."""
    data = sys.stdin.buffer.read(4 * limit + 1)
    if len(data) > 4 * limit:
        raise LessyError(f"The piped input is over the limit of {limit:,} characters.")
    return decode(data, "The piped input is not text. To send a PDF or an image, name it as @FILE.") if data else ""
