"""Keys that Textual's parser misreads in xterm and tmux."""

import re
import sys
from collections.abc import Iterable

from textual._xterm_parser import XTermParser
from textual.events import Key

# xterm's modifyOtherKeys. Without it, xterm cannot tell Shift+Enter from Enter, and Alt+1 types "±".
REPORT_MODIFIERS, STOP_REPORTING_MODIFIERS = "\x1b[>4;2m", "\x1b[>4;0m"

_ALT = re.compile(r"\x1b([\r0-9ac-eg-z])")  # Alt+B and Alt+F stay the word moves that macOS sends them for.
_MODIFIED = re.compile(r"\x1b\[27;(\d+);(\d+)~|\x1b\[(\d+);(2)u")


class KeyParser(XTermParser):
    def _sequence_to_key_events(self, sequence: str, alt: bool = False) -> Iterable[Key]:
        if found := _ALT.fullmatch(sequence):
            return [Key("alt+enter" if found[1] == "\r" else f"alt+{found[1]}", None)]
        if found := _MODIFIED.fullmatch(sequence):
            modifiers, code = int(found[1] or found[4]), min(int(found[2] or found[3]), sys.maxunicode)
            only_shifted = modifiers == 2 and (chr(code).isprintable() or code in (8, 127))
            sequence = chr(code) if only_shifted else f"\x1b[{code};{modifiers}u"
        return super()._sequence_to_key_events(sequence, alt)
