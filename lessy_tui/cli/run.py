"""`lessy run`: the same harness as the app, with no screen."""

import asyncio
import signal
import sys
from contextlib import closing, suppress
from enum import IntEnum
from pathlib import Path

import click

from lessy_tui.api.session import LONGEST_MESSAGE, Session
from lessy_tui.api.setup import load_modules
from lessy_tui.cli.first_run import ready_server
from lessy_tui.cli.piped import piped_text
from lessy_tui.cli.run_file import save, writable_path
from lessy_tui.cli.run_output import JsonOutput, Output, TextOutput
from lessy_tui.core.approvals import Approvals
from lessy_tui.core.events import Attachment, Choice, Event
from lessy_tui.core.feature import approval_kinds
from lessy_tui.core.history import History
from lessy_tui.core.module import Entry
from lessy_tui.core.tool import Approval
from lessy_tui.documents.attachments import attachments_in
from lessy_tui.errors import LessyError
from lessy_tui.modules.required import failed_sources
from lessy_tui.modules.seen_items import nothing_is_new
from lessy_tui.sessions.footnotes import footnotes
from lessy_tui.sessions.session import Readable
from lessy_tui.sessions.store import Store, command_origin
from lessy_tui.sessions.writer import Origin, SessionWriter
from lessy_tui.settings.config_file import load_config
from lessy_tui.ui.detach.registry import detached_sessions


class Status(IntEnum):
    ANSWERED = 0
    NO_ANSWER = 1  # 2 is click's, for a mistake in the command.
    SOURCE_FAILED = 3
    ENDED_EARLY = 4


@click.command("run")
@click.argument("prompt", nargs=-1)
@click.option("-m", "--module", metavar="MODULE", help="A module, a pipeline or a YAML file.")
@click.option("-c", "--continue", "resume", is_flag=True, help="Continue the last session.")
@click.option("--session", metavar="ID", help="Continue this session.")
@click.option("--model", metavar="NAME", help="Use this model for this run, in every module.")
@click.option("--last", is_flag=True, help="Give only the last answer of a pipeline.")
@click.option("-o", "--output", "file", metavar="FILE", help="Write the answer to FILE, if the run succeeds.")
@click.option("--json", "as_json", is_flag=True, help="Print each event as a line of JSON, once it is stored.")
@click.option("--stream", is_flag=True, help="With --json, also print the parts of a reply as they come.")
@click.option("--allow", multiple=True, type=click.Choice(approval_kinds()), help="Say yes to this kind of question.")
@click.option("--seed", type=int, help="For the cards and dice of a new session.")
@click.option("--yes", is_flag=True, help="Agree to the downloads of a first run.")
@click.option("-v", "--verbose", is_flag=True, help="Print the trace to standard error.")
def command(
    prompt: tuple[str, ...],
    module: str | None,
    resume: bool,
    session: str | None,
    model: str | None,
    last: bool,
    file: str | None,
    as_json: bool,
    stream: bool,
    allow: tuple[str, ...],
    seed: int | None,
    yes: bool,
    verbose: bool,
) -> None:
    """Send PROMPT, after any piped input, and print the answer. Exits 0 only if there is one.

    With no prompt, a module sends its own query, and a session goes on with what was left unfinished.
    The exit status is 3 if a required source failed, and 4 if the run ended early with nothing to deliver.
    """
    if stream and not as_json:
        raise click.UsageError("--stream goes with --json.")
    if last and as_json and not file:
        raise click.UsageError("--json prints every event, so --last needs -o FILE beside it.")
    path = writable_path(file) if file and file != "-" else None
    typed = " ".join(prompt)
    piped = piped_text(LONGEST_MESSAGE) if sys.stdin and not sys.stdin.isatty() else ""
    text = "\n\n".join(filter(None, [piped.rstrip().lstrip("\n"), typed.strip()]))  # A first line's indent counts.
    attachments = attachments_in(typed, Path.cwd())
    output = JsonOutput(stream) if as_json else TextOutput(verbose, hold=last or path is not None)
    config = load_config().model_copy(update={"model": model} if model else {})
    if not (text or module or resume or session):
        raise click.UsageError("Give a prompt, pipe one in, or name a module that has a query.")

    async def ask(approval: Approval) -> Choice:
        output.note(f"Refused: {approval.question} To say yes, add --allow {approval.kind}.")
        return "no"

    origin = command_origin()
    with (
        Store() as store,
        closing(_resumed(store, session, origin) if resume or session else store.create(seed, origin)) as log,
    ):
        catalog, entry = load_modules(config, module, log.events, model)
        for problem in catalog.problems:
            output.note(problem)
        with ready_server(config, yes=yes, only_for=entry) as config:
            lessy, start = Session(config, catalog, log, Approvals(ask, allow)), len(log.events)
            asyncio.run(_run(lessy, output, entry, text, attachments, typed.strip() if piped else None))
        status = _status(output, lessy, log.events[start:])
        _deliver(output, status, last, path, log)
    if output.unwritten:
        raise LessyError(f"The output could not be written: {output.unwritten} It is stored in session {log.id}.")
    sys.exit(status.value)


def _resumed(store: Store, session: str | None, origin: Origin) -> SessionWriter:
    """Taking over from a detached app would stop its work with nobody there to see it."""
    session = store.summary(session or store.to_continue(origin)).id
    if session in detached_sessions():
        raise LessyError(f"Lessy is still at work on this session. Wait, or join it with `lessy --session {session}`.")
    return store.resume(session, origin)


def _status(output: Output, lessy: Session, events: list[Event]) -> Status:
    if not output.answered:
        return Status.NO_ANSWER
    history = History(events)
    modules = (
        {step.name: step for step in lessy.catalog.find(history.steps[-1].pipeline).steps} if history.steps else {}
    )
    status = Status.ANSWERED
    # A step that was sent back is judged by its last round.
    for turn in {(turn.user.module, turn.user.part): turn for turn in history.turns}.values():
        if failed := failed_sources(turn, modules.get(turn.user.module, lessy.module)):
            output.note(f"{turn.user.module} answered without {', '.join(failed)}, which failed.")
            status = Status.SOURCE_FAILED
    was_stopped = any(step.next == step.total for step in history.steps)
    if status == Status.ANSWERED and (was_stopped or any(map(nothing_is_new, history.turns))):
        return Status.ENDED_EARLY
    return status


def _deliver(output: Output, status: Status, last: bool, path: Path | None, log: Readable) -> None:
    """A file is replaced only by a good result. Any other is printed, so that it is not lost."""
    answers = output.last_answers if last else output.answers
    if path and status == Status.ANSWERED and answers:
        try:
            warnings = save(path, log, answers)
        except LessyError, OSError:
            output.release(answers)
            raise
        for line in [*footnotes(answers[-1]), *warnings]:
            output.note(line)
        return
    if status != Status.NO_ANSWER:  # An earlier step's answer must not pass for the result.
        output.release(answers)
    if path:
        output.note(f"{path} was not written.")


async def _run(
    lessy: Session, output: Output, entry: Entry | None, text: str, attachments: list[Attachment], own_words: str | None
) -> None:
    output.show(lessy.events[0])
    lessy.subscribe(output.show)
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        with suppress(AttributeError, NotImplementedError, RuntimeError):  # Windows has only Ctrl+C.
            asyncio.get_running_loop().add_signal_handler(getattr(signal, name), lessy.stop)
    serving = asyncio.create_task(lessy.serve())
    try:
        if entry:
            lessy.select(entry.name, text, attachments, own_words=own_words)
        elif text:
            lessy.send(text, attachments, own_words)
        else:
            lessy.continue_reply()
        await lessy.idle()
        if entry and not output.began:
            raise LessyError(f"{entry.name} has nothing to send by itself now. Give it a prompt.")
    finally:
        serving.cancel()
        await asyncio.wait([serving])
        await lessy.close()
