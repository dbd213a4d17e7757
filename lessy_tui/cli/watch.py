"""`lessy watch`: a running session's trace, reply and gauge, in another terminal."""

import time
from contextlib import suppress

import click

from lessy_tui.cli.styles import toned
from lessy_tui.cli.watch_screen import Screen
from lessy_tui.core.events import Answer, Event, Gauge, ModelCall, ModelRequest, Notice, Swap, User
from lessy_tui.sessions.following import Running
from lessy_tui.sessions.masking import masked
from lessy_tui.sessions.session import StoredSession
from lessy_tui.sessions.store import Store
from lessy_tui.sessions.trace import gauge_after, sections, trace_row
from lessy_tui.text import one_line, printable

_POLL_SECONDS = 0.05
_BACKLOG_EVENTS = 30
_ALERT_SHARE = 0.7
_BAR = 10


@click.command("watch")
@click.argument("session_id", metavar="[ID]", required=False)
@click.option("--reveal", is_flag=True, help="Show hidden cards, and all that would give them away.")
def command(session_id: str | None, reveal: bool) -> None:
    """Follow a session's trace and its replies as they come, read-only, until Ctrl+C.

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
            screen.end_text()
            screen.draw("")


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
        self._reply = ""  # What is on screen of the reply that is being written.
        self._held: list[str] = []  # Lines that wait for its end.
        if session_id is not None:
            self._open(session_id, self._started)
        elif not screen.has_footer and not self._running.live():
            click.echo("Waiting for a Lessy to start.", err=True)

    def poll(self) -> None:
        opening = None if self._pinned else self._running.next()
        if self._session:
            self._follow(self._session)
        if opening and (self._session is None or opening.id != self._session.id):
            self._open(opening.id, opening.at)
        self._draw()

    def _follow(self, session: StoredSession) -> None:
        partial = session.partial()
        if session.refresh():
            self._show_new(session, in_full=True)
        elif partial:  # With no event since, it cannot be a reply that has ended.
            self._show_reply(partial, time.time())

    def _open(self, session_id: str, opened: float) -> None:
        session = self._session = self._store.read(session_id)
        start = session.events[0]
        parent = getattr(start, "parent", None)
        if session.id not in self._shown:
            # A branch of a session that was on show needs none of what it inherits.
            news = next((event.seq for event in session.events[1:] if event.at >= opened), len(session.events))
            backlog = len(session.events) if opened < self._started else news
            self._shown[session.id] = news if parent in self._shown else max(0, backlog - _BACKLOG_EVENTS)
        self._end_reply()
        heading = f"── session {session.id}" + (f", a branch of {parent}" if parent else "")
        self._screen.add_lines([toned(heading, "accent")])
        self._show_new(session, in_full=False)

    def _show_new(self, session: StoredSession, in_full: bool) -> None:
        for event in session.events[self._shown[session.id] :]:
            self._show(session, event, in_full)
        self._shown[session.id] = len(session.events)
        active = next((event for event in reversed(session.events) if isinstance(event, Swap | ModelRequest)), None)
        gauge = gauge_after(session.events)
        self._alert = gauge.usage.total >= _ALERT_SHARE * gauge.window > 0
        parts = [active and active.module, active and active.model, gauge.window and _gauge_text(gauge, bar=True)]
        self._status = one_line(" · ".join(str(part) for part in parts if part), 400)

    def _show(self, session: StoredSession, event: Event, in_full: bool) -> None:
        if isinstance(event, Answer) and in_full and not event.depth:
            self._show_reply(event, event.at)
            if event.incomplete:
                self._held.insert(0, f"{_clock(event.at)} {toned(f'· incomplete: {event.incomplete}', 'muted')}")
            return self._end_reply()
        lines = [line] if (line := self._line(event)) else []
        if isinstance(event, ModelCall) and not self._screen.has_footer:
            gauge = _gauge_text(gauge_after(session.events[event.request : event.seq + 1]), bar=False)
            lines.append(f"= {toned(one_line(event.module))} · {gauge}")
        self._held += [f"{_clock(event.at)} {line}" for line in lines]
        answer_follows = isinstance(event, ModelCall) and event.outcome in ("answer", "stopped", "failed")
        if lines and not (answer_follows and self._reply):
            self._end_reply()
        return None

    def _show_reply(self, reply: Answer, at: float) -> None:
        """Show what is new in it. If it does not go on from what is on screen, it is another reply."""
        text = printable(masked(reply, self._reveal).text).strip()
        if self._reply.startswith(text):
            return
        if not text.startswith(self._reply):
            self._end_reply()
        if not self._reply:
            self._screen.add_lines([f"{_clock(at)} {toned(one_line(f'< {reply.module}:'))}"])
        self._screen.add_text(text.removeprefix(self._reply))
        self._reply = text

    def _end_reply(self) -> None:
        self._screen.end_text()
        self._screen.add_lines(self._held)
        self._reply, self._held = "", []

    def _draw(self) -> None:
        session = self._session
        if session is None:
            self._screen.draw("○ Waiting for a Lessy to start. Ctrl+C stops.", "muted")
        elif self._screen.has_footer and all(opening.id != session.id for opening in self._running.live()):
            self._screen.draw(f"○ not running · {self._status}", "muted")
        else:
            self._screen.draw(f"● {self._status}", "warning" if self._alert else "accent")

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


def _clock(at: float) -> str:
    return toned(time.strftime("%H:%M:%S", time.localtime(at)), "muted")


def _gauge_text(gauge: Gauge, *, bar: bool) -> str:
    share = gauge.usage.total / max(gauge.window, 1)
    filled = min(_BAR, round(share * _BAR))
    picture = f"{'█' * filled}{'░' * (_BAR - filled)}" if bar else "window"
    speed = f" · {gauge.tokens_per_second:.0f} tokens/s" if gauge.tokens_per_second else ""
    split = ", ".join(f"{name} {tokens:,}" for name, tokens in sections(gauge.usage).items() if tokens)
    return f"{picture} {share:.0%} of {gauge.window:,}{speed} · {split}"
