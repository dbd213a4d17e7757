import random

import pyte
import pytest
from rich.color import ColorSystem
from rich.style import Style

from lessy_tui.ui.terminal.cells import cells_of
from lessy_tui.ui.terminal.painter import Painter

WIDTH, HEIGHT = 50, 14
STYLES = [
    Style.parse(text) for text in ("none", "bold #ff0000", "on #003300", "underline #00ff00 on #222222", "reverse")
]
WORDS = ["a", "word", "longer_word", " ", " " * 14, "漢字", "語", "🙂", "─" * 9, "│", "é"]


def cells(text, style=None):
    return list(cells_of(text, style, ColorSystem.TRUECOLOR))


def looks(screen):
    """What can be seen: the ink of a plain space cannot."""

    def look(c):
        return c.bg if c.data == " " and not (c.underscore or c.reverse) else c

    return [[look(screen.buffer[y][x]) for x in range(WIDTH)] for y in range(HEIGHT)]


def naively(rows):
    screen = pyte.Screen(WIDTH, HEIGHT)
    stream = pyte.Stream(screen)
    for y, row in enumerate(rows):
        stream.feed(f"\x1b[{y + 1}H" + "".join(style.render(text) for text, style in row))
    return screen


def random_row(rng):
    row, used = [], 0
    while used + len(cells(word := rng.choice(WORDS))) <= WIDTH:
        row.append((word, rng.choice(STYLES)))
        used += len(cells(word))
    return [*row, (" " * (WIDTH - used), STYLES[0])]


@pytest.mark.parametrize("seed", range(8))
def test_the_screen_ends_up_as_a_full_repaint_would_leave_it(seed):
    rng, painter, screen = random.Random(seed), Painter(erases_in_colour=seed % 2), pyte.Screen(WIDTH, HEIGHT)
    stream, rows = pyte.Stream(screen), [random_row(rng) for _ in range(HEIGHT)]
    stream.feed("\x1b[?7l")
    painter.resize(WIDTH, HEIGHT)
    for _ in range(25):
        for _ in range(rng.randrange(4)):
            del rows[rng.randrange(HEIGHT)]
            rows.insert(rng.randrange(HEIGHT), random_row(rng))
        rng.shuffle(rng.choice(rows))
        for y, row in enumerate(rows):
            painter.put(0, y, [cell for text, style in row for cell in cells(text, style)])
        stream.feed(painter.paint((0, 0)))
        assert looks(screen) == looks(naively(rows))
    assert painter.paint((0, 0)) == ""


def painted(painter, lines):
    painter.resize(WIDTH, HEIGHT)
    for y, line in enumerate(lines):
        painter.put(0, y, cells(line.ljust(WIDTH)))
    return painter.paint((0, 0))


def test_scrolling_sends_only_the_new_line():
    painter, lines = Painter(), [f"line {i} " * 5 for i in range(HEIGHT + 1)]
    painted(painter, lines[:-1])
    assert painted(painter, lines[1:]).count("line") == 5
    assert painted(painter, lines[:-1]).count("line") == 5


def test_a_changed_word_is_sent_whole_and_alone():
    painter = Painter()
    painted(painter, ["keep this wor"])
    assert painted(painter, ["keep this words"]) == "\x1b[11Gwords\x1b[1G"


def test_no_widget_can_send_an_escape():
    assert "".join(text for text, _ in cells("a\x1b]0;x\x07b\x9b\r\nc")) == "abc"
