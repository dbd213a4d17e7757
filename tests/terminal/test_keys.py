import pytest

from lessy_tui.ui.terminal.keys import KeyParser

KEYS = {
    "\r": "enter", "\n": "ctrl+j", "\x1b\r": "alt+enter", "\x1b1": "alt+1", "\x1bt": "alt+t", "\x1bOQ": "f2",
    "\x1b[15~": "f5", "\x1b[13;2u": "shift+enter", "\x1b[13;3u": "alt+enter", "\x1b[27;2;13~": "shift+enter",
    "\x1b[27;3;13~": "alt+enter", "\x1b[27;3;49~": "alt+1", "\x1b[27;5;106~": "ctrl+j", "\x1b[27;2;65~": "A",
    "\x1b[27;2;32~": "space", "\x1b[27;2;8~": "backspace", "\x1b[27;2;9~": "shift+tab",
}  # fmt: skip


@pytest.mark.parametrize(("sequence", "name"), KEYS.items())
def test_keys_arrive_under_their_names(sequence, name):
    assert [event.key for event in KeyParser().feed(sequence)] == [name]
