"""`lessy sessions`: list, search, show, export, rename and delete."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from lessy_tui.cli.styles import toned
from lessy_tui.errors import LessyError
from lessy_tui.sessions.calls import group_calls, index_of
from lessy_tui.sessions.conversation import message_entry
from lessy_tui.sessions.events_json import event_json, json_line
from lessy_tui.sessions.export import FORMATS, FileExists, export, render
from lessy_tui.sessions.inspection import PAGES, Inspection
from lessy_tui.sessions.listing import age, name, with_branches
from lessy_tui.sessions.session import StoredSession
from lessy_tui.sessions.store import Store, Summary
from lessy_tui.sessions.trace import trace_row
from lessy_tui.text import counted

_FORMAT_NAMES = {name: name for name in FORMATS} | {"markdown": "md", "htm": "html"}
_SHOWN_ON_A_TERMINAL = 30

_session = click.argument("session_id", metavar="[ID]", required=False)
_reveal = click.option("--reveal", is_flag=True, help="Show hidden cards, and all that would give them away.")
_limit = click.option("--limit", "-n", type=click.IntRange(1, 10**9), help="How many; 30 on a terminal, else all.")
_json = click.option("--json", "as_json", is_flag=True, help="One JSON object a line.")


@click.group("sessions")
def command() -> None:
    """List, search, show, export and delete sessions. The start of an ID is enough."""


@command.command("list")
@_limit
@_json
def list_sessions(limit: int | None, as_json: bool) -> None:
    """List sessions, newest first."""
    _print_list("", limit, as_json, "No sessions yet. Start one with `lessy`.")


@command.command(context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1, 10**9), help="How many; 30 on a terminal, else all.")
@_json
def search(words: tuple[str, ...], limit: int | None, as_json: bool) -> None:
    """Find the sessions whose title, messages or answers have all of WORDS."""
    _print_list(" ".join(words), limit, as_json, "No session has those words.")


@command.command()
@_session
@click.option("--call", type=int, metavar="N", help="Inspect the call that event #N belongs to; -1 is the last.")
@click.option("--calls", "every_call", is_flag=True, help="Inspect every call.")
@click.option("--part", "parts", multiple=True, type=click.Choice(PAGES), help="Only this part of the inspection.")
@click.option("--json", "as_json", is_flag=True, help="The events as stored, one a line. Nothing is masked.")
@_reveal
def show(
    session_id: str | None, call: int | None, every_call: bool, parts: tuple[str, ...], as_json: bool, reveal: bool
) -> None:
    """Show a session with its trace, or all that a model saw and wrote in one call. With no ID, the last session."""
    with Store() as store:
        session = store.read(session_id)
        if call is None and not every_call and not parts:
            lines = map(event_json, session.events) if as_json else _transcript(session, store, reveal)
            click.echo("\n".join(lines))
            return
        calls = group_calls(session.events)
        for chosen in calls if every_call else [calls[index_of(calls, -1 if call is None else call)]]:
            inspection = Inspection(session, chosen, reveal=reveal, reveal_hint="--reveal shows it.")
            click.echo("\n".join(map(event_json, chosen.events) if as_json else _pages(inspection, parts)))


@command.command("export")
@_session
@click.option("--format", "-f", type=click.Choice(list(_FORMAT_NAMES), case_sensitive=False), metavar="|".join(FORMATS))
@click.option("--output", "-o", type=click.Path(path_type=Path, allow_dash=True), help="Its ending sets the format.")
@click.option("--answer", type=int, metavar="N", help="Only the answer #N; -1 is the last.")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@_reveal
def export_session(
    session_id: str | None, format: str | None, output: Path | None, answer: int | None, force: bool, reveal: bool
) -> None:
    """Export a session or one answer. With no file, text goes to stdout and a PDF to lessy-ID.pdf."""
    ending = output.suffix[1:].lower() if output else ""
    if not format and ending and ending not in _FORMAT_NAMES:
        raise click.UsageError(f"'.{ending}' names no format. Add --format with one of {', '.join(FORMATS)}.")
    format = _FORMAT_NAMES[format or ending or "md"]
    with Store() as store:
        session = store.read(session_id)
        title = store.summary(session.id).title
    if output == Path("-") or (output is None and format != "pdf"):
        if format == "pdf" and sys.stdout.isatty():
            raise click.UsageError("A PDF cannot be shown on a terminal. Give a file with --output.")
        data, warnings = render(session, format, answer, reveal, title=title)
        click.echo(data, nl=False)
    else:
        path = output or Path(f"lessy-{session.id}.pdf")
        try:
            warnings = export(session, format, path, answer, reveal, title=title, overwrite=force)
        except FileExists as error:
            raise LessyError(f"{error} Choose another name, or add --force to replace it.") from error
        click.echo(toned(f"Wrote {path}"), err=True)
    for warning in warnings:
        click.echo(toned(warning, "warning"), err=True)


@command.command()
@click.argument("session_id", metavar="ID")
@click.argument("title", nargs=-1, required=True)
def rename(session_id: str, title: tuple[str, ...]) -> None:
    """Give a session a title."""
    with Store() as store:
        store.rename(session_id, " ".join(title))
        click.echo(toned(f"Renamed to “{store.summary(session_id).title}”."))


@command.command()
@click.argument("session_ids", metavar="ID...", nargs=-1, required=True)
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def delete(session_ids: tuple[str, ...], yes: bool) -> None:
    """Erase sessions for good, with their prompts and failure records. Their other branches stay."""
    with Store() as store:
        doomed = {summary.id: summary for summary in map(store.summary, session_ids)}
        if not yes and sys.stdin.isatty():
            click.echo("\n".join(_row(summary, False) for summary in doomed.values()))
            click.confirm(f"Delete {counted(len(doomed), 'session')} for good?", abort=True)
        elif not yes and not doomed.keys() >= set(session_ids):
            raise LessyError("With nobody to ask, give each ID in full, or add --yes.")
        store.delete(*doomed)
    click.echo(f"Deleted {counted(len(doomed), 'session')}.")


def _print_list(query: str, limit: int | None, as_json: bool, if_none: str) -> None:
    shortened = limit is None and not as_json and sys.stdout.isatty()
    with Store() as store:
        summaries = store.search(query, _SHOWN_ON_A_TERMINAL if shortened else limit)
    if not summaries:
        click.echo(if_none, err=True)
    elif as_json:
        click.echo("\n".join(json_line(summary._asdict()) for summary in summaries))
    else:
        click.echo("\n".join(_row(summary, follows) for summary, follows in with_branches(summaries)))
    if shortened and len(summaries) == _SHOWN_ON_A_TERMINAL:
        click.echo(toned(f"These are the newest {_SHOWN_ON_A_TERMINAL}. --limit shows more.", "muted"))


def _row(summary: Summary, follows: bool) -> str:
    facts = f"{age(summary.updated):<10}  {counted(summary.turns, 'turn'):>9}  {summary.module[:12]:<12}"
    row = f"{toned(summary.id, 'accent')}  {toned(facts, 'muted')}  {toned(name(summary, follows))}"
    return f"{row}\n{toned(f'    #{summary.match_seq} {summary.match}')}" if summary.match else row


def _transcript(session: StoredSession, store: Store, reveal: bool) -> Iterator[str]:
    summary = store.summary(session.id)
    yield toned(f"{summary.id}  {summary.title}" + (f"  (a branch of {summary.parent})" if summary.parent else ""))
    events = session.events
    if partial := session.partial():
        partial.seq = len(events)
        events = [*events, partial]
    for event in events:
        if row := trace_row(event, reveal):
            yield toned(f"#{event.seq} {row}", "muted" if row.tone == "normal" else row.tone)
        if entry := message_entry(event, reveal):
            yield toned(f"\n#{event.seq} {entry.speaker}", "accent")
            yield toned(entry.text.strip("\n"))
            yield from (toned(note, "muted") for note in entry.notes)
            yield ""
    if draft := session.load_draft():
        yield toned(f"Draft: {draft}", "muted")
    yield toned(f"To see what the model saw in a call: lessy sessions show {session.id} --call N", "muted")


def _pages(inspection: Inspection, parts: Sequence[str]) -> Iterator[str]:
    for part in parts or [page for page in PAGES if page != "request"]:
        if len(parts) != 1:
            yield toned(f"\n══ {part.capitalize()} · {inspection.title} ══", "accent")
        yield from (toned(block.text, block.tone) for block in inspection.page(part))
