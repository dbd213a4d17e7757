"""Find in the chat. Matches are counted in the text; only the message with the current one is laid out."""

from lessy_tui.ui.transcript.entries import Message
from lessy_tui.ui.transcript.lines import Line, mark, occurrences, phrase_pattern, restyle
from lessy_tui.ui.transcript.viewport import Place, Row, Viewport


class Search:
    def __init__(self, phrase: str, view: Viewport) -> None:
        self._pattern, self._view = phrase_pattern(phrase), view
        counts = [len(self._pattern.findall(entry.text)) for entry in view.entries]
        # An entry, and how many of its matches come later. Newest first.
        self.matches = [(entry, later) for entry in reversed(range(len(counts))) for later in range(counts[entry])]
        self.index = 0
        self._current: dict[Place, tuple[int, int]] = {}

    def go(self, step: int) -> None:
        if not self.matches:
            return
        self.index = (self.index + step) % len(self.matches)
        number = self.matches[self.index][0]
        for entry in self._view.entries[number : number + 1]:
            if isinstance(entry, Message):
                entry.unfolded = True
                entry.changed()
        self.locate()
        self._view.reveal(next(iter(self._current), Place(number)), self._view.height // 3)

    def locate(self) -> None:
        """Work out where the current match is drawn, which changes with the width."""
        if self.matches:
            number, later = self.matches[self.index]
            rows = self._view.rows_of(number)
            found = occurrences([row.line for row in rows], self._pattern)
            stretches = found[max(0, len(found) - 1 - later)] if found else []
            self._current = {rows[line].place: (start, end) for line, start, end in stretches}

    def marked(self, rows: list[Row]) -> list[Line]:
        lines = mark([row.line for row in rows], self._pattern, "match")
        return [
            restyle(line, *self._current[place], "current match") if place in self._current else line
            for (place, _), line in zip(rows, lines, strict=True)
        ]
