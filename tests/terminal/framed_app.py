"""A small app for test_frames.py. After each frame, it saves the text that Textual means the screen to show."""

import sys
from pathlib import Path

from textual.containers import Horizontal
from textual.widgets import Static

from lessy_tui.core.events import Delta
from lessy_tui.ui.terminal import TerminalApp
from lessy_tui.ui.transcript import Transcript

REPLY = (
    "## Part {0}\n\n漢字と **かな** 🙂 wrap around the pane, part {0}, more than once over.\n\n```py\nx = {0}\n```\n"
)


class Framed(TerminalApp):
    CSS = "Static { width: 18; height: 1fr; border: round red; } Transcript { width: 1fr; }"
    parts = 0

    def compose(self):
        yield Horizontal(Transcript(), Static("side 側\npane"))

    def _display(self, screen, renderable):
        super()._display(screen, renderable)
        Path(sys.argv[1]).write_text("\n".join(strip.text for strip in screen._compositor.render_strips()))

    def key_a(self):
        self.parts += 1
        self.query_one(Transcript).apply(Delta("Lessy", REPLY.format(self.parts)))

    def key_u(self):
        self.query_one(Transcript).scroll_lines(-4)

    def key_n(self):
        self.notify("A toast 通知", timeout=60)

    def key_s(self):
        with self.suspend():
            print("\x1b[Hscribble" + "#" * 500, flush=True)

    def key_q(self):
        self.exit()


Framed().run()
