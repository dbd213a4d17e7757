"""`lessy run`: the same harness as the app, with no screen."""

import asyncio
import signal
import sys
from contextlib import closing, suppress
from pathlib import Path

import click

from lessy_tui.api.session import LONGEST_MESSAGE, Session
from lessy_tui.api.setup import load_modules
from lessy_tui.cli.first_run import ready_server
from lessy_tui.cli.piped import piped_text
from lessy_tui.cli.run_output import JsonOutput, Output, TextOutput
from lessy_tui.core.events import Attachment, Choice
from lessy_tui.core.feature import approval_kinds
from lessy_tui.core.module import Entry
from lessy_tui.core.tool import Approval
from lessy_tui.documents.attachments import attachments_in
from lessy_tui.errors import LessyError
from lessy_tui.sessions.store import Store
from lessy_tui.settings.config_file import load_config


@click.command("run")
@click.argument("prompt", nargs=-1)
@click.option("-m", "--module", metavar="MODULE", help="A module, a pipeline or a YAML file.")
@click.option("-c", "--continue", "resume", is_flag=True, help="Continue the last session.")
@click.option("--session", metavar="ID", help="Continue this session.")
@click.option("--json", "as_json", is_flag=True, help="Print each event as a line of JSON, once it is stored.")
@click.option("--allow", multiple=True, type=click.Choice(approval_kinds()), help="Say yes to this kind of question.")
@click.option("--seed", type=int, help="For the cards and dice of a new session.")
@click.option("--yes", is_flag=True, help="Agree to the downloads of a first run.")
@click.option("-v", "--verbose", is_flag=True, help="Print the trace to standard error.")
def command(
    prompt: tuple[str, ...],
    module: str | None,
    resume: bool,
    session: str | None,
    as_json: bool,
    allow: tuple[str, ...],
    seed: int | None,
    yes: bool,
    verbose: bool,
) -> None:
    """Send PROMPT, after any piped input, and print the answer. Exits 0 only if there is one.

    With no prompt, a module sends its own query, and a session goes on with what was left unfinished.
    """
    typed = " ".join(prompt)
    piped = piped_text(LONGEST_MESSAGE) if sys.stdin and not sys.stdin.isatty() else ""
    text = "\n\n".join(filter(None, [piped.rstrip().lstrip("\n"), typed.strip()]))  # A first line's indent counts.
    attachments = attachments_in(typed, Path.cwd())
    output = JsonOutput() if as_json else TextOutput(verbose)
    config = load_config()
    if not (text or module or resume or session):
        raise click.UsageError("Give a prompt, pipe one in, or name a module that has a query.")

    async def ask(approval: Approval) -> Choice:
        if approval.kind in allow:
            return "once"
        output.note(f"Refused: {approval.question} To say yes, add --allow {approval.kind}.")
        return "no"

    with Store() as store, closing(store.resume(session) if resume or session else store.create(seed)) as log:
        catalog, entry = load_modules(config, module, log.events)
        for problem in catalog.problems:
            output.note(problem)
        with ready_server(config, yes=yes, only_for=entry) as config:
            lessy = Session(config, catalog, log, ask)
            asyncio.run(_run(lessy, output, entry, text, attachments, typed.strip() if piped else None))
    if output.unwritten:
        raise LessyError(f"The output could not be written: {output.unwritten} It is stored in session {log.id}.")
    sys.exit(0 if output.answered else 1)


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
