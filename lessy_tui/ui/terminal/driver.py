"""Textual's POSIX driver, made to survive a stalled or vanished terminal, and to sleep while nothing happens."""

import os
import select
import signal
from codecs import getincrementaldecoder
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from textual import constants
from textual.app import App
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

from lessy_tui.ui.terminal.input import InputReader
from lessy_tui.ui.terminal.keys import REPORT_MODIFIERS, STOP_REPORTING_MODIFIERS
from lessy_tui.ui.terminal.outlet import Outlet
from lessy_tui.ui.terminal.painter import Painter

TERMINAL = 2  # Textual draws on standard error.
BEGIN_FRAME, END_FRAME = "\x1b[?2026h", "\x1b[?2026l"


def _discard_further_output() -> None:
    """Parting words would fail on a terminal that is gone, and wait for ever on one that has stalled."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        os.dup2(nowhere.fileno(), TERMINAL)


def _new_painter() -> Painter:
    # GNU screen erases to the default background, whatever the pen.
    return Painter(erases_in_colour=not os.environ.get("TERM", "").startswith("screen"))


class FrugalDriver(LinuxDriver):
    def __init__(self, app: App[Any], on_hang_up: Callable[[], None], **options: Any) -> None:
        super().__init__(app, **options)
        self.painter = _new_painter()
        self._on_hang_up = on_hang_up
        self._outlet: Outlet | None = None
        self._drawing = self._frame_waits = False
        self._wake_up: int | None = None
        self._loop.add_signal_handler(signal.SIGHUP, self._leave_dead_terminal)
        self._loop.add_signal_handler(signal.SIGTERM, app.exit)

    def present(self) -> None:
        """Paint now, or once the terminal has taken the last frame. Frames in between are never sent."""
        self._frame_waits = True
        if not self._drawing or self._outlet is None or self._outlet.busy:
            return
        self._frame_waits = False
        if frame := self.painter.paint(self._app.size.clamp_offset(self._app.cursor_position)):
            self.write(BEGIN_FRAME + frame + END_FRAME if self._app._sync_available else frame)

    def write(self, data: str) -> None:
        if self._outlet:
            self._outlet.write(data)

    def _on_loop(self, callback: Callable[[], None]) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(callback)

    def _drained(self) -> None:
        if self._frame_waits:
            self._on_loop(self.present)

    def _hung_up(self) -> None:
        self._on_loop(self._leave_dead_terminal)

    def _leave_dead_terminal(self) -> None:
        if not os.isatty(TERMINAL):
            _discard_further_output()
        self._on_hang_up()

    def release(self) -> None:
        """Put the terminal back as it was, and keep no hold on it."""
        if self._drawing:
            self.suspend_application_mode()
        with open(os.devnull, "r+b") as nowhere:
            for stream in range(3):
                os.dup2(nowhere.fileno(), stream)

    def take(self, streams: Sequence[int]) -> None:
        """After `release`, go on in the terminal that has these descriptors for input, output and errors."""
        for stream, descriptor in enumerate(streams):
            os.dup2(descriptor, stream)
        self.painter = _new_painter()
        self._in_band_window_resize = self._mouse_pixels = self._app._sync_available = False
        self.resume_application_mode()

    def start_application_mode(self) -> None:
        if self._drawing:  # A SIGCONT that follows no SIGTSTP.
            return
        self._outlet = self._outlet or Outlet(TERMINAL, self._drained, self._hung_up)
        self._woken, self._wake_up = os.pipe()
        self._key_thread = None
        super().start_application_mode()  # type: ignore[no-untyped-call]
        if self._key_thread:  # Otherwise the app is in the background, and has stopped again.
            self.write(REPORT_MODIFIERS)
            self.painter.forget()
            self._drawing = True
            self._on_loop(self.present)

    def disable_input(self) -> None:
        if (wake_up := self._wake_up) is not None:
            self._wake_up = None
            os.close(wake_up)
            super().disable_input()
            os.close(self._woken)

    def stop_application_mode(self) -> None:
        self._drawing = False
        self.write(STOP_REPORTING_MODIFIERS + "\x1b[0m")
        super().stop_application_mode()

    def close(self) -> None:
        super().close()
        if outlet := self._outlet:
            self._outlet = None
            if not outlet.close() and not self._app.is_running:
                _discard_further_output()

    def run_input_thread(self) -> None:
        parser, decode = InputReader(), getincrementaldecoder("utf-8")("replace").decode
        while True:
            # Only a timeout tells the Escape key from the start of a sequence.
            timeout = constants.ESCAPE_DELAY / 4 if parser.is_waiting else None
            ready = select.select([self.fileno, self._woken], [], [], timeout)[0]
            if self._woken in ready:
                return
            messages: list[Message] = []
            if ready:
                data = b""
                with suppress(OSError):
                    data = os.read(self.fileno, 65536)
                if not data:
                    self._hung_up()
                    return
                if text := decode(data):
                    messages += parser.feed(text)
            for message in (*messages, *parser.tick()):
                self.process_message(message)
