"""The base class of the app. Textual repaints whole regions; this sends only the cells that changed."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from threading import Thread
from typing import TYPE_CHECKING

from rich.color import ColorSystem
from rich.console import COLOR_SYSTEMS, Console, RenderableType
from textual._compositor import ChopsUpdate, LayoutUpdate
from textual.app import App
from textual.driver import Driver
from textual.screen import Screen
from textual.strip import Strip

from lessy_tui.text import well_formed
from lessy_tui.ui.terminal.cells import Cell, cells_of

if TYPE_CHECKING:
    from lessy_tui.ui.terminal.driver import FrugalDriver


def _size(update: LayoutUpdate | ChopsUpdate) -> tuple[int, int]:
    if isinstance(update, LayoutUpdate):
        return update.region.size
    return update.chop_ends[0][-1] if update.chop_ends else 0, len(update.chops)


def _strips(update: LayoutUpdate | ChopsUpdate) -> Iterator[tuple[int, int, Strip]]:
    if isinstance(update, LayoutUpdate):
        for y, strips in enumerate(update.strips):
            yield 0, y, Strip.join(strips)
        return
    for y, left, right in update.spans:
        for (x, strip), end in zip(update.chops[y].items(), update.chop_ends[y], strict=True):
            if strip is not None and x < right and end > left:
                yield x, y, strip


def _copy_through_tmux(text: str) -> None:
    """By default tmux ignores OSC 52 from a program, but sends it on for a buffer that is loaded with -w."""
    with suppress(OSError, subprocess.SubprocessError):
        subprocess.run(["tmux", "load-buffer", "-w", "-"], input=text.encode(), capture_output=True, timeout=5)


class TerminalApp(App[None]):
    _frugal: FrugalDriver | None = None  # None on Windows and with no screen, where Textual's own output stays.

    def _build_driver(self, headless: bool, inline: bool, mouse: bool, size: tuple[int, int] | None) -> Driver:
        if headless or inline or sys.platform == "win32":
            return super()._build_driver(headless, inline, mouse, size)
        from lessy_tui.ui.terminal.driver import FrugalDriver

        self._driver = self._frugal = FrugalDriver(self, self.terminal_lost, mouse=mouse, size=size)
        return self._frugal

    def terminal_lost(self) -> None:
        """Called when the terminal hangs up, and perhaps more than once."""
        self.exit()

    def release_terminal(self) -> None:
        """Go on with no terminal."""
        if self._frugal:
            self._frugal.release()

    def take_terminal(self, streams: Sequence[int]) -> None:
        """Go on in another terminal, which the environment already describes."""
        if self._frugal:
            self.console._color_system = Console(force_terminal=True)._color_system
            self._frugal.take(streams)
            self.refresh(layout=True)

    def _display(self, screen: Screen[object], renderable: RenderableType | None) -> None:
        if self._frugal is None or not isinstance(renderable, LayoutUpdate | ChopsUpdate):
            super()._display(screen, renderable)
            return
        system = COLOR_SYSTEMS.get(self.console.color_system or "", ColorSystem.STANDARD)
        painter = self._frugal.painter
        painter.resize(*_size(renderable))
        for x, y, strip in _strips(renderable):
            cells: list[Cell] = []
            for text, style, _ in strip:
                cells += cells_of(text, style, system)
            painter.put(x, y, cells)
        if self._running and not self._batch_count:
            self._frugal.present()

    def on_resize(self) -> None:
        # Even if the size ends up the same, the terminal may have cut or rewrapped what it showed.
        if self._frugal:
            self._frugal.painter.forget()
            self.refresh()

    def copy_to_clipboard(self, text: str) -> None:
        text = well_formed(text)
        super().copy_to_clipboard(text)
        if self._frugal and os.environ.get("TMUX"):
            Thread(target=_copy_through_tmux, args=(text,), name="lessy-copy").start()
