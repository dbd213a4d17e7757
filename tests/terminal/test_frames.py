"""These bind the parts of Textual that the terminal layer leans on: its updates, its driver and its parser."""

import os
import signal
import sys
from pathlib import Path

import psutil


def test_the_terminal_shows_textuals_own_frame(terminal, tmp_path):
    frame = tmp_path / "frame"
    term = terminal([sys.executable, str(Path(__file__).with_name("framed_app.py")), str(frame)], columns=70, rows=20)

    def agrees(text):
        term.until(lambda: text in term.text and frame.exists() and term.text == frame.read_text())

    agrees("pane")
    for part in range(1, 6):
        term.type("a")
        agrees(f"x = {part}")
    term.type("uu")
    agrees("▐")
    for size in ((51, 14), (90, 24)):
        term.resize(*size)
        agrees("pane")
    term.type("s")
    term.until(lambda: b"scribble" in term.output)
    agrees("pane")
    os.kill(term.process.pid, signal.SIGTSTP)
    term.until(lambda: psutil.Process(term.process.pid).status() == psutil.STATUS_STOPPED)
    term.read()
    term.stream.feed(b"\x1b[2J")
    os.kill(term.process.pid, signal.SIGCONT)
    agrees("pane")
    term.type("n")
    agrees("A toast")
    term.type("q")
    term.until(lambda: term.process.poll() is not None)
    term.read()
    assert term.process.returncode == 0
    assert term.output.count(b"\x1b[?1049h") == term.output.count(b"\x1b[?1049l") == 3
