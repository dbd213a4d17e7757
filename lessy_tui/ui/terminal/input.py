"""Takes pastes and an input method's text out of what the terminal sends. The rest goes to the key parser.

Textual's own parser gives up on any sequence of over 32 characters and types it, even inside a paste.
"""

import re
import sys
from time import monotonic

from textual import constants
from textual.events import Key, Paste
from textual.message import Message

from lessy_tui.ui.terminal.keys import KeyParser

PASTE_START, PASTE_END = "\x1b[200~", "\x1b[201~"
SPLIT_SEQUENCE_SECONDS = 1.0  # For the rest of a sequence that no key press can be.
PASTE_PAUSE_SECONDS = 0.1  # The longest gap within a paste that has no brackets.
FULL_READ = 1000  # Characters. A terminal hands over a long paste in pieces at least this big.

_OPEN_SEQUENCE = re.compile(r"\x1b(?:\[[\d;:]*)?\Z")
_KEY_WITH_TEXT = re.compile(r"\x1b\[(\d{0,7})[\d:]*;(\d{0,3})[\d:]*;([\d:]+)u")  # Kitty's keyboard protocol.
_ONLY_TEXT = re.compile(r"(?:[^\x00-\x08\x0e-\x1f\x7f]|\x1b\[[\d;:]*[mK])*+")
_SEVERAL_LINES = re.compile(r"[^\r\n][\r\n]+[^\r\n]")


def _one_key_each(found: re.Match[str]) -> str:
    code, modifiers, text = found.groups()
    points = [point for point in text.split(":") if 0 < len(point) < 8 and int(point) <= sys.maxunicode]
    return "".join(f"\x1b[{code};{modifiers};{point}u" for point in points)


class InputReader:
    def __init__(self) -> None:
        self._keys = KeyParser()
        self._held = ""  # What may be the start of a sequence or of a paste's end.
        self._paste: list[str] | None = None
        self._fed_at = 0.0
        self._last_paste_size = 0  # Of the last read, if that was a paste with no brackets.

    @property
    def is_waiting(self) -> bool:
        """Whether `tick` may yet have something to say."""
        holds_keys = bool(self._held) and self._paste is None
        return holds_keys or monotonic() < self._fed_at + constants.ESCAPE_DELAY * 2

    def feed(self, data: str) -> list[Message]:
        data, self._held = self._held + data, ""
        messages = self._unbracketed_paste(data) if self._paste is None else []
        self._fed_at = monotonic()
        if messages:
            return messages
        while data:
            if self._paste is None:
                data = self._read_keys(data, messages)
            else:
                data = self._read_paste(self._paste, data, messages)
        return messages

    def tick(self) -> list[Message]:
        messages = list(self._keys.tick())
        patience = SPLIT_SEQUENCE_SECONDS if len(self._held) > 2 else constants.ESCAPE_DELAY
        if self._held and self._paste is None and monotonic() > self._fed_at + patience:
            held, self._held, self._fed_at = self._held, "", monotonic()
            messages += [Key("escape", held)] if held == "\x1b" else self._keys.feed(held)
        return messages

    def _read_keys(self, data: str, messages: list[Message]) -> str:
        keys, start, rest = data.partition(PASTE_START)
        if start:
            self._paste = []
        elif found := _OPEN_SEQUENCE.search(keys):
            keys, self._held = keys[: found.start()], found[0]
        if keys := _KEY_WITH_TEXT.sub(_one_key_each, keys):
            messages += self._keys.feed(keys)
        return rest

    def _read_paste(self, paste: list[str], data: str, messages: list[Message]) -> str:
        text, end, rest = data.partition(PASTE_END)
        if end:
            messages.append(Paste("".join([*paste, text])))
            self._paste = None
        else:
            kept = len(PASTE_END) - 1
            paste.append(text[:-kept])
            self._held = text[-kept:]
        return rest

    def _unbracketed_paste(self, data: str) -> list[Message]:
        """Nobody types several lines within one read."""
        last_size, self._last_paste_size = self._last_paste_size, 0
        if not _ONLY_TEXT.fullmatch(data):
            return []
        goes_on = last_size and monotonic() < self._fed_at + PASTE_PAUSE_SECONDS
        if not (_SEVERAL_LINES.search(data) or (goes_on and (data != "\r" or last_size >= FULL_READ))):
            return []
        if not goes_on and data.endswith("\r") and data.count("\r") == 1:  # Its lines end in LF, so this is Enter.
            return [Paste(data[:-1]), *self._keys.feed("\r")]
        self._last_paste_size = len(data)
        return [Paste(data)]
