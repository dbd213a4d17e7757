"""A client in a pty, with a fresh HOME. Output is timestamped as it is read, and parsed outside the timed spans."""

import fcntl
import os
import re
import shutil
import signal
import sqlite3
import struct
import tempfile
import termios
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from time import monotonic as now

import psutil
import pyte

from benchmarks.tui.profiles import Profile
from benchmarks.tui.server import FakeOllama, Turn

COLS, ROWS = 120, 40
PROBE, BACKSPACE = "§", "\x7f"
Figures = dict[str, float | None]
ESCAPE = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]")
UNKNOWN_TO_PYTE = re.compile(rb"\x1b\[[<=>][0-9;]*[a-z]|\x1b\[\?[0-9;]*[mnu]|\x1b[_P].*?\x1b\\")
ANSWERS = {b"\x1b[c": b"\x1b[?62;22c", b"\x1b[16t": b"\x1b[6;16;8t", b"\x1b[6n": b"\x1b[1;1R"}


class Client:
    """A running client. Raw output only tells us when to look; pyte says what is on screen."""

    def __init__(self, profile: Profile, argv: list[str], server: FakeOllama, timeout: float) -> None:
        self.profile, self.server, self.timeout = profile, server, timeout
        self.home = Path(tempfile.mkdtemp(prefix="tuibench-"))
        for name, text in profile.files.items():
            (path := self.home / name).parent.mkdir(parents=True, exist_ok=True)
            if path.suffix == ".db":
                with closing(sqlite3.connect(path)) as db:
                    db.executescript(text)
            else:
                path.write_text(text.replace("$URL", server.url))
        xdg = {"CONFIG": ".config", "DATA": ".local/share", "STATE": ".local/state", "CACHE": ".cache"}
        env = {f"XDG_{kind}_HOME": str(self.home / folder) for kind, folder in xdg.items()}
        env |= {"HOME": str(self.home), "PATH": os.environ["PATH"], "TERM": "xterm-256color", "LANG": "C.UTF-8"}
        # As a proxy the fake refuses everything, which stops update checks that have no switch.
        env |= {"OLLAMA_HOST": server.url, "HTTP_PROXY": server.url, "HTTPS_PROXY": server.url, "NO_PROXY": "127.0.0.1"}
        env |= {key: value.replace("$URL", server.url) for key, value in profile.env.items()}
        self.env = env
        self.launch(argv)

    def launch(self, argv: list[str]) -> None:
        self.argv = argv
        self.chunks: list[tuple[float, bytes]] = []
        self.parsed = self.written = self.peak_rss = self.resubmits = 0
        self.slack = 0.0  # Seconds spent only on making sure that the client had gone quiet.
        self.screen, self.lines = pyte.Screen(COLS, ROWS), [""] * ROWS
        self.parser = pyte.ByteStream(self.screen)
        self.fd, tty = os.openpty()
        fcntl.ioctl(tty, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLS, COLS * 8, ROWS * 16))
        self.process = psutil.Popen(argv, env=self.env, cwd=self.home, preexec_fn=lambda: os.login_tty(tty))
        self.launched = now()
        os.close(tty)
        self.reader = threading.Thread(target=self.read, daemon=True)
        self.reader.start()

    def close(self) -> None:
        self.kill()
        shutil.rmtree(self.home, ignore_errors=True)

    def kill(self) -> None:
        for child in self.tree()[1:]:
            with suppress(psutil.Error):
                child.kill()
        with suppress(OSError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.reader.join(1)
        os.close(self.fd)

    def resize(self, columns: int) -> None:
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", ROWS, columns, columns * 8, ROWS * 16))

    def read(self) -> None:
        with suppress(OSError):
            while data := os.read(self.fd, 65536):
                self.chunks.append((now(), data))
                self.written += len(data)
                for query, answer in ANSWERS.items():
                    if query in data:
                        os.write(self.fd, answer)

    def type(self, keys: str) -> float:
        sent = now()
        os.write(self.fd, keys.encode())
        return sent

    def tree(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            return [self.process, *self.process.children(recursive=True)]
        return []

    def cpu(self) -> float:
        """CPU seconds of the whole process tree so far. Also samples its RSS."""
        seconds, rss = 0.0, 0
        for process in self.tree():
            with suppress(psutil.Error):
                seconds += sum(process.cpu_times()[:4])
                rss += process.memory_info().rss
        self.peak_rss = max(self.peak_rss, rss)
        return seconds

    def proportional_memory(self) -> int:
        """Bytes, on Linux. The sum of RSS counts a page twice where two processes share it, and PSS does not."""
        return sum(getattr(process.memory_full_info(), "pss", 0) for process in self.tree())

    def wait(self, done: Callable[[], object], patience: float = float("inf")) -> bool:
        """Poll `done`; give up once the client has used under 10% CPU for `patience` seconds."""
        began = sampled = busy = now()
        cpu = self.cpu()
        while not done():
            if not self.reader.is_alive() or now() - began > self.timeout:
                raise RuntimeError(f"no progress in {self.timeout:g} s" if self.reader.is_alive() else "client exited")
            if now() - sampled >= 0.25:
                before, cpu, sampled = cpu, self.cpu(), now()
                busy = sampled if cpu - before > 0.025 else busy
                if sampled - busy >= patience:
                    self.slack += sampled - busy
                    return False
            time.sleep(0.005)
        return True

    def settle(self) -> None:
        """Wait for the client to calm down, for 5 s at most."""
        deadline = now() + 5
        self.wait(lambda: now() > deadline, patience=0.5)

    def watch(self, text: str) -> Callable[[], bool]:
        """A cheap test of whether `text` has been written since this call."""
        cursor, found = len(self.chunks), False

        def written() -> bool:
            nonlocal cursor, found
            if not found and (end := len(self.chunks)) > cursor:
                data = b"".join(chunk for _, chunk in self.chunks[max(0, cursor - 1) : end])
                cursor, found = end, text.encode() in ESCAPE.sub(b"", data)
            return found

        return written

    def replay(self, *texts: str) -> dict[str, float]:
        """Feed unparsed output to pyte; return when each of `texts` first was on screen."""
        seen: dict[str, float] = {}
        for stamp, data in self.chunks[self.parsed :]:
            self.parsed += 1
            self.parser.feed(UNKNOWN_TO_PYTE.sub(b"", data))
            for y in self.screen.dirty & set(range(ROWS)):
                self.lines[y] = "".join(self.screen.buffer[y][x].data for x in range(COLS))
            self.screen.dirty.clear()
            shown = "\n".join(self.lines)
            seen |= {text: stamp for text in texts if text not in seen and text in shown}
        return seen

    def reach_prompt(self) -> Figures:
        """Type a probe every 20 ms until it shows, then erase it; return what that took since exec."""
        echoed, probes = self.watch(PROBE), 0
        # Line editors turn bracketed paste on when they take over; keys sent earlier are not theirs.
        self.wait(lambda: any(b"\x1b[?2004h" in data for _, data in self.chunks))
        while not echoed():
            if not self.reader.is_alive() or now() - self.launched > self.timeout:
                raise RuntimeError("typing is never echoed" if self.reader.is_alive() else "client exited")
            self.type(PROBE)
            probes += 1
            time.sleep(0.02)
        cpu = self.cpu()
        self.type(BACKSPACE * probes)
        self.settle()
        return {"s": self.replay(PROBE)[PROBE] - self.launched, "cpu_s": cpu}

    def send(self, turn: Turn) -> None:
        self.server.turn, echoed = turn, self.watch(turn.prompt)
        self.type(turn.prompt)
        self.wait(echoed, patience=0.5)
        for _ in range(10):
            self.type(self.profile.submit)
            if self.wait(lambda: turn.began, patience=0.5):
                return
            self.resubmits += 1
        raise RuntimeError("the prompt never reached the server")

    def finish(self, turn: Turn, shown: Callable[[], bool]) -> bool:
        """Wait for the end of the reply; False if the client goes quiet without showing it."""
        return self.wait(lambda: turn.ended) and self.wait(shown, patience=1.5)

    def exchange(self, turn: Turn) -> bool:
        shown = self.watch(turn.marker)
        self.send(turn)
        return self.finish(turn, shown)
