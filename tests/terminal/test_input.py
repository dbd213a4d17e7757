import pytest
from textual.events import Paste

from lessy_tui.ui.terminal import input as reading
from lessy_tui.ui.terminal.input import InputReader

COLOURED = "\x1b[1;31merror\x1b[0m: the build failed in the second step, as it did before\rnext line\x1b[0m"


@pytest.fixture
def read(monkeypatch):
    """Each paste as a list of its text, and each key as its character or name. A number is a pause in seconds."""

    def read(*chunks):
        now, reader, messages = [100.0], InputReader(), []
        monkeypatch.setattr(reading, "monotonic", lambda: now[0])
        for chunk in chunks:
            if isinstance(chunk, str):
                messages += reader.feed(chunk)
            else:
                now[0] += chunk
            messages += reader.tick()
        return [[m.text] if isinstance(m, Paste) else m.character if m.is_printable else m.key for m in messages]

    return read


@pytest.mark.parametrize("text", ["今天天气", "今天天气好", "오늘 날씨가 좋네요 👍 " * 20])
@pytest.mark.parametrize("size", [1, 9, 10_000])
def test_an_input_method_commits_any_number_of_characters(read, text, size):
    data = f"\x1b[0;1;{':'.join(str(ord(character)) for character in text)}u\r"
    assert read(*(data[at : at + size] for at in range(0, len(data), size))) == [*text, "enter"]


def test_a_code_point_that_does_not_exist_is_dropped(read):
    assert read("\x1b[0;1;97:99999999999:1114112:98u") == ["a", "b"]


@pytest.mark.parametrize("size", [1, 4, 10_000])
def test_a_bracketed_paste_is_one_paste_whatever_it_holds(read, size):
    data = f"a\x1b[200~{COLOURED}\x1b[201~\r"
    assert read(*(data[at : at + size] for at in range(0, len(data), size))) == ["a", [COLOURED], "enter"]


def test_a_pause_within_a_paste_does_not_end_it(read):
    assert read("\x1b[200~one\x1b", 5, "[0m\rtwo\x1b[20", 5, "1~") == [["one\x1b[0m\rtwo"]]


@pytest.mark.parametrize("text", ["first line\rsecond line\rthird line", "a\r\nb\r\n", "\tif x:\r\r\t\ty\r", COLOURED])
def test_lines_in_one_write_are_a_paste(read, text):
    assert read(text, "\r") == [[text], "enter"]


def test_a_long_paste_with_no_brackets_goes_on_over_reads(read):
    start = "line\r" * 300
    assert read(start, "last\r", 1, "a\r") == [[start], ["last\r"], "a", "enter"]


def test_keys_that_arrive_together_stay_keys(read):
    assert read("hi\r") == ["h", "i", "enter"]
    assert read("a\r\x1bOQb") == ["a", "enter", "f2", "b"]


def test_escape_is_told_from_a_sequence_by_the_pause_after_it(read):
    assert read("\x1b", 1, "t") == ["escape", "t"]
    assert read("\x1b", "t", "\x1b", "[A") == ["alt+t", "up"]
