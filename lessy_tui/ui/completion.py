"""Completion of slash commands and `@path` words in the prompt box."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from lessy_tui.text import one_line
from lessy_tui.ui.lines import MUTED, Line, RowList, spread

VISIBLE_ROWS = 8
PATH_WORD = re.compile(r"""(?<!\S)@(?:"([^"]*)|([^\s"]*))$""")


@dataclass(frozen=True)
class Completion:
    replaces: int  # How many characters before the cursor.
    text: str
    label: str
    note: str = ""
    key: str = ""
    runs: bool = False  # It makes a whole command, which Enter runs at once.


def path_completions(before_cursor: str) -> list[Completion]:
    if not (word := PATH_WORD.search(before_cursor[-500:])):
        return []
    typed = word[1] or word[2] or ""
    start = os.path.basename(typed)
    folder = typed.removesuffix(start)
    try:
        with os.scandir(Path(folder).expanduser()) as listing:
            found = [item for item in listing if item.name.lower().startswith(start.lower())]
            names = [item.name + "/" * item.is_dir() for item in found if start or not item.name.startswith(".")]
    except OSError, RuntimeError, ValueError:
        return []
    names.sort(key=lambda name: (name != start, name.lower()))
    return [Completion(len(word[0]), _path_word(folder + name), name) for name in names if name.isprintable()]


def _path_word(path: str) -> str:
    quote = '"' if " " in path else ""
    return f"@{quote}{path}" if path.endswith("/") else f"@{quote}{path}{quote} "


class CompletionList(RowList):
    def __init__(self, complete: Callable[[str], Sequence[Completion]]) -> None:
        super().__init__()
        self._complete = complete
        self._options: Sequence[Completion] = ()

    def offer_for(self, before_cursor: str) -> None:
        options = self._complete(before_cursor)
        if options or self._options:
            self._options, self.cursor, self.top = options, 0, 0
            self.set_height(min(len(options), VISIBLE_ROWS))
            self.redraw()

    def close(self) -> None:
        self.offer_for("")

    @property
    def current(self) -> Completion | None:
        return self._options[self.cursor] if self._options else None

    @property
    def row_count(self) -> int:
        return len(self._options)

    @property
    def shows_cursor(self) -> bool:
        return True

    def row(self, index: int, width: int) -> list[Line]:
        option = self._options[index]
        left = [(f"{one_line(option.label):<13} ", "bold"), (one_line(option.note), MUTED)]
        return [spread(left, [(f" {option.key}", "$accent")], width)]
