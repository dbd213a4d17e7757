"""A message that knows which of its words the user typed, and which were pasted in."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

MENTION = re.compile(r"""(?<![^\s(\[])@(?:"([^"\n]+)"|'([^'\n]+)'|((?:\\ |\S)+))""")
# A stored draft has these around each paste. They are control characters, which no message can hold.
_PASTE_START, _PASTE_END = "\x02", "\x03"

Range = tuple[int, int]


@dataclass(frozen=True)
class Written:
    text: str = ""
    pasted: tuple[Range, ...] = ()  # In order, and apart from each other.

    @classmethod
    def from_draft(cls, draft: str) -> Written:
        first, *rest = draft.split(_PASTE_START)
        text, pasted = first, []
        for part in rest:
            paste, _, typed = part.partition(_PASTE_END)
            pasted.append((len(text), len(text) + len(paste)))
            text += paste + typed
        return cls(text, _merged(pasted))

    @classmethod
    def from_message(cls, text: str, own_words: str | None) -> Written:
        """The reverse of `own_words`: all but those lines counts as pasted."""
        if own_words is None or own_words == text:
            return cls(text)
        typed, at = [], 0
        for line in filter(None, own_words.split("\n")):
            # A typed `@` must not be found at the start of a longer mention that was pasted.
            whole_mention = r"(?!\S)" if "@" in line.rpartition(" ")[2] else ""
            if found := re.compile(re.escape(line) + whole_mention).search(text, at):
                typed.append(found.span())
                at = found.end()
        pasted = [(start, end) for start, end in _gaps(typed, len(text)) if text[start:end].strip()]
        return cls(text, tuple(pasted))

    @property
    def draft(self) -> str:
        """The text to store, from which `from_draft` makes this again. It prints as `text` does."""
        parts, at = [], 0
        for start, end in self.pasted:
            parts += [self.text[at:start], _PASTE_START, self.text[start:end], _PASTE_END]
            at = end
        return "".join([*parts, self.text[at:]])

    @property
    def own_words(self) -> str | None:
        """The typed stretches, a line each, or None if nothing was pasted. A path after a typed `@` is among them."""
        if not any(self.text[start:end].strip() for start, end in self.pasted):
            return None
        mentions = [found.span() for found in MENTION.finditer(self.text) if not self._is_pasted(found.start())]
        typed = _merged([*_gaps(self.pasted, len(self.text)), *mentions])
        return "\n".join(filter(None, (self.text[start:end].strip() for start, end in typed)))

    @property
    def typed(self) -> str:
        """Where to look for mentions of files."""
        own_words = self.own_words
        return self.text if own_words is None else own_words

    def replaced(self, start: int, end: int, new: Written) -> Written:
        shift = len(new.text) - (end - start)
        before = [(low, min(high, start)) for low, high in self.pasted]
        inside = [(low + start, high + start) for low, high in new.pasted]
        after = [(max(low, end) + shift, high + shift) for low, high in self.pasted]
        return Written(self.text[:start] + new.text + self.text[end:], _merged([*before, *inside, *after]))

    def edited(self, text: str) -> Written:
        """`text` is a part of this, or was made from it out of sight. Beside a paste, new words count as pasted."""
        if (start := self.text.rfind(text)) < 0:
            return Written.from_message(text, self.own_words)
        return self.replaced(start + len(text), len(self.text), Written()).replaced(0, start, Written())

    def _is_pasted(self, index: int) -> bool:
        return any(start <= index < end for start, end in self.pasted)


def all_pasted(text: str) -> Written:
    return Written(text, _merged([(0, len(text))]))


def _merged(ranges: Iterable[Range]) -> tuple[Range, ...]:
    merged: list[Range] = []
    for start, end in sorted(ranges):
        if start >= end:
            continue
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return tuple(merged)


def _gaps(ranges: Iterable[Range], length: int) -> list[Range]:
    gaps, at = [], 0
    for start, end in ranges:
        gaps.append((at, start))
        at = end
    return [*gaps, (at, length)]
