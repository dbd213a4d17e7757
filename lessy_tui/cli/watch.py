"""`lessy watch`: a running session's trace, gauge and module, in another terminal."""

import shutil
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

import click
from rich.cells import cell_len, set_cell_size

from lessy_tui.cli.styles import toned
from lessy_tui.core.events import Answer, Event, Gauge, ModelCall, ModelRequest, Notice, Swap, User
from lessy_tui.sessions.following import Running
from lessy_tui.sessions.masking import masked
from lessy_tui.sessions.session import StoredSession
from lessy_tui.sessions.store import Store
from lessy_tui.sessions.trace import Tone, gauge_after, sections, trace_row
from lessy_tui.text import one_line

_POLL_SECONDS = 0.05
_BACKLOG_EVENTS = 30
_ALERT_SHARE = 0.7
_BAR = 10


@click.command("watch")
@click.argument("session_id", metavar="[ID]", required=False)
@click.option("--reveal", is_flag=True, help="Show hidden cards, and all that would give them away.")
def command(session_id: str | None, reveal: bool) -> None:
    """Follow a session's trace, read-only, until Ctrl+C.

    With no ID, it follows whichever Lessy is running, into forks and new sessions, and waits if there is none.
    """
    screen = Screen()
    with Store() as store, suppress(KeyboardInterrupt):
        watcher = Watcher(store, session_id, reveal, screen)
        try:
            while True:
                watcher.poll()
                time.sleep(_POLL_SECONDS)
        finally:
            screen.update([], "")


class Screen:
    """Lines that scroll and, on a terminal, a footer under them. It writes only what has changed."""

    def __init__(self) -> None:
        self.has_footer = sys.stdout.isatty()
        self._footer = ""

    def update(self, lines: Sequence[str], footer: str, tone: Tone = "accent") -> None:
        text = "".join(f"{line}\n" for line in lines)
        if self.has_footer:
            # A footer that wrapped could not be wiped, so it leaves room even for the echo of ^C.
            room = shutil.get_terminal_size().columns - 3
            while cell_len(footer) > room and " · " in footer:
                footer = footer.rpartition(" · ")[0]
            footer = footer and toned(set_cell_size(footer, room).rstrip(), tone)
            if lines or footer != self._footer:
                text, self._footer = f"\r\x1b[K{text}{footer}", footer
        if text:
            click.echo(text, nl=False)


class Watcher:
    def __init__(self, store: Store, session_id: str | None, reveal: bool, screen: Screen) -> None:
        self._store = store
        self._reveal = reveal
        self._screen = screen
        self._running = Running(store)
        self._started = time.time()
        self._pinned = session_id is not None
        self._session: StoredSession | None = None
        self._shown: dict[str, int] = {}  # By session, how many of its events have been dealt with.
        self._status = ""
        self._alert = False
        if session_id is not None:
            self._open(session_id, self._started)
        elif not screen.has_footer and not self._running.live():
            click.echo("Waiting for a Lessy to start.", err=True)

    def poll(self) -> None:
        opening = None if self._pinned else self._running.next()
        if self._session and self._session.refresh():
            self._show_new(self._session)
        if opening and (self._session is None or opening.id != self._session.id):
            self._open(opening.id, opening.at)
        if self._screen.has_footer:
            self._draw([])

    def _open(self, session_id: str, opened: float) -> None:
        session = self._session = self._store.read(session_id)
        start = session.events[0]
        parent = getattr(start, "parent", None)
        if session.id not in self._shown:
            # A branch of a session that was on show needs none of what it inherits.
            news = next((event.seq for event in session.events[1:] if event.at >= opened), len(session.events))
            backlog = len(session.events) if opened < self._started else news
            self._shown[session.id] = news if parent in self._shown else max(0, backlog - _BACKLOG_EVENTS)
        self._show_new(session, f"── session {session.id}" + (f", a branch of {parent}" if parent else ""))

    def _show_new(self, session: StoredSession, heading: str = "") -> None:
        lines = [toned(heading, "accent")] if heading else []
        for event in session.events[self._shown[session.id] :]:
            if line := self._line(event):
                lines.append(f"{_clock(event)} {line}")
            if isinstance(event, ModelCall) and not self._screen.has_footer:
                gauge = gauge_after(session.events[event.request : event.seq + 1])
                lines.append(f"{_clock(event)} = {toned(one_line(event.module))} · {_gauge_text(gauge, bar=False)}")
        self._shown[session.id] = len(session.events)
        active = next((event for event in reversed(session.events) if isinstance(event, Swap | ModelRequest)), None)
        gauge = gauge_after(session.events)
        self._alert = gauge.usage.total >= _ALERT_SHARE * gauge.window > 0
        parts = [active and active.module, active and active.model, gauge.window and _gauge_text(gauge, bar=True)]
        self._status = one_line(" · ".join(str(part) for part in parts if part), 400)
        self._draw(lines)

    def _draw(self, lines: Sequence[str]) -> None:
        session = self._session
        if session is None:
            self._screen.update(lines, "○ Waiting for a Lessy to start. Ctrl+C stops.", "muted")
        elif self._screen.has_footer and all(opening.id != session.id for opening in self._running.live()):
            self._screen.update(lines, f"○ not running · {self._status}", "muted")
        else:
            self._screen.update(lines, f"● {self._status}", "warning" if self._alert else "accent")

    def _line(self, event: Event) -> str:
        if row := trace_row(event, self._reveal):
            return toned(str(row), row.tone)
        match masked(event, self._reveal):
            case User(text=text, module=module):
                return toned(one_line(f"> to {module}: {text}"))
            case Answer(text=text, module=module, incomplete=incomplete):
                return toned(one_line(f"< {module}{f' ({incomplete})' if incomplete else ''}: {text}"))
            case Notice(message=message):
                return toned(one_line(f"· {message}"), "muted")
        return ""


def _clock(event: Event) -> str:
    return toned(time.strftime("%H:%M:%S", time.localtime(event.at)), "muted")


def _gauge_text(gauge: Gauge, *, bar: bool) -> str:
    share = gauge.usage.total / max(gauge.window, 1)
    filled = min(_BAR, round(share * _BAR))
    picture = f"{'█' * filled}{'░' * (_BAR - filled)}" if bar else "window"
    speed = f" · {gauge.tokens_per_second:.0f} tokens/s" if gauge.tokens_per_second else ""
    split = ", ".join(f"{name} {tokens:,}" for name, tokens in sections(gauge.usage).items() if tokens)
    return f"{picture} {share:.0%} of {gauge.window:,}{speed} · {split}"
