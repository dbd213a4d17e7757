"""A program in a pty, seen through a terminal emulator."""

import fcntl
import os
import re
import select
import struct
import subprocess
import sys
import termios
import time
from contextlib import suppress

import pyte

LESSY = [sys.executable, "-m", "lessy_tui"]
UNKNOWN_TO_PYTE = re.compile(rb"\x1b\[[<=>][0-9;]*[a-z]|\x1b\[\?[0-9;]*[mnu]|\x1b[_P].*?\x1b\\")
TAKE_TERMINAL = "import os, sys; os.login_tty(0); os.execvp(sys.argv[1], sys.argv[1:])"


def eventually(holds, explain=lambda: "", pause=lambda: time.sleep(0.02)):
    deadline = time.monotonic() + 30
    while not (value := holds()):
        assert time.monotonic() < deadline, f"it never happened\n{explain()}"
        pause()
    return value


class Terminal:
    """It reads only while a test waits on it, so it stalls when left alone."""

    def __init__(self, argv, columns=110, rows=30, **env):
        self.fd, tty = os.openpty()
        self.screen, self.output = pyte.Screen(columns, rows), b""
        self.stream = pyte.ByteStream(self.screen)
        self.resize(columns, rows)
        inherited = {key: value for key, value in os.environ.items() if key not in ("TMUX", "LINES", "COLUMNS")}
        env = inherited | {"TERM": "xterm-256color", "LANG": "C.UTF-8"} | env
        self.process = subprocess.Popen([sys.executable, "-Sc", TAKE_TERMINAL, *argv], stdin=tty, env=env)
        os.close(tty)

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def read(self, seconds=0.02):
        data = b""
        ready = select.poll()  # Late in a whole run, the descriptor's number is too high for `select.select`.
        ready.register(self.fd, select.POLLIN)
        with suppress(OSError):
            while ready.poll(0 if data else seconds * 1000) and (more := os.read(self.fd, 65536)):
                data += more
        self.output += data
        self.stream.feed(UNKNOWN_TO_PYTE.sub(b"", data))
        return data

    @property
    def text(self):
        columns = range(self.screen.columns)
        return "\n".join("".join(self.screen.buffer[y][x].data for x in columns) for y in range(self.screen.lines))

    def until(self, holds):
        return eventually(holds, lambda: self.text, self.read)

    def shows(self, text):
        self.until(lambda: text in self.text)

    def hang_up(self):
        if self.fd is not None:
            os.close(self.fd)
            self.fd = None

    def close(self):
        self.hang_up()
        try:
            self.process.wait(10)
        finally:
            self.process.kill()
