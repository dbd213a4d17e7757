"""Runs a process within limits, and ends it together with all that it started."""

import asyncio
import codecs
import os
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import psutil

from lessy_tui.features.code.sandbox import Launch
from lessy_tui.features.code.secrecy import without_keys
from lessy_tui.text import printable, with_newlines

KEPT_AT_EACH_END = 100_000  # Characters.
MOST_OUTPUT = 200_000_000  # Characters.
_CHECK_EVERY = 0.2  # Seconds.
_MEMORY_SHARE = 0.5  # Of what was free at the start. A loop that never ends often grows a list as it goes.


@dataclass(frozen=True)
class Finished:
    status: int | None  # None if Lessy stopped it.
    output: str
    seconds: float
    stopped: str = ""  # Why.

    @property
    def ending(self) -> str:
        return f"was stopped {self.stopped}" if self.stopped else f"exited with status {self.status}"


class _Output(asyncio.SubprocessProtocol):
    """Keeps the start and the end of what is printed."""

    def __init__(self) -> None:
        self.exited, self.closed = asyncio.Event(), asyncio.Event()
        self.size, self.last_at = 0, time.monotonic()
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._start = self._end = self._unshown = ""

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        text = data if isinstance(data, str) else self._decoder.decode(data)
        self.size, self.last_at = self.size + len(text), time.monotonic()
        room = KEPT_AT_EACH_END - len(self._start)
        self._start += text[:room]
        self._end = (self._end + text[room:])[-KEPT_AT_EACH_END:]
        self._unshown = (self._unshown + text)[-KEPT_AT_EACH_END // 10 :]

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self.closed.set()

    def process_exited(self) -> None:
        self.exited.set()

    def take_lines(self) -> str:
        """Whole lines, so that no escape or key is cut in two."""
        end = max(self._unshown.rfind("\n"), self._unshown.rfind("\r")) + 1
        lines, self._unshown = self._unshown[:end], self._unshown[end:]
        return _clean(lines)

    @property
    def text(self) -> str:
        missing = self.size - len(self._start) - len(self._end)
        gap = f"\n[{missing:,} characters left out]\n" if missing else ""
        return _clean(self._start + gap + self._end)


def _clean(text: str) -> str:
    return without_keys(printable(with_newlines(text)))


async def execute(
    launch: Launch, seconds: float, progress: Callable[[str], None], quiet_seconds: float | None = None
) -> Finished:
    """`quiet_seconds` is the longest that it may go without printing."""
    began, memory = time.monotonic(), int(psutil.virtual_memory().available * _MEMORY_SHARE)
    transport, output = await asyncio.get_running_loop().subprocess_exec(
        _Output,
        *launch.arguments,
        cwd=launch.folder,
        env=launch.environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    family: list[psutil.Process] = []
    stopped = ""
    try:
        while not stopped:
            with suppress(TimeoutError):
                await asyncio.wait_for(output.exited.wait(), _CHECK_EVERY)
            if lines := output.take_lines():
                progress(lines)
            if output.exited.is_set():
                break
            family, now = _family(transport.get_pid()), time.monotonic()
            if now - began > seconds:
                stopped = f"after {seconds:g} s"
            elif quiet_seconds and now - output.last_at > quiet_seconds:
                stopped = f"after {quiet_seconds:g} s with no output"
            elif output.size > MOST_OUTPUT:
                stopped = f"after printing {MOST_OUTPUT:,} characters"
            elif _memory(family) > memory:
                stopped = f"for using over {memory // 1_000_000:,} MB of memory"
    finally:
        _kill(transport.get_pid(), family if output.exited.is_set() else _family(transport.get_pid()))
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(output.exited.wait(), output.closed.wait()), 2)
        transport.close()
    return Finished(None if stopped else transport.get_returncode(), output.text, time.monotonic() - began, stopped)


def _family(pid: int) -> list[psutil.Process]:
    try:
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    except psutil.Error:
        return []


def _memory(family: list[psutil.Process]) -> int:
    total = 0
    for process in family:
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def _kill(group: int, family: list[psutil.Process]) -> None:
    """The group has those whose parent is gone, and the family has those that left the group."""
    if os.name != "nt":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL)
    for process in family:
        with suppress(psutil.Error):
            process.kill()
