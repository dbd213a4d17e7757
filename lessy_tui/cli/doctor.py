"""`lessy doctor`."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import ExitStack

import click

from lessy_tui.backends.local import find_program
from lessy_tui.cli import checkups
from lessy_tui.cli.checkups import Finding
from lessy_tui.cli.first_run import ready_server, wants_local_server
from lessy_tui.cli.styles import toned
from lessy_tui.errors import LessyError
from lessy_tui.sessions.trace import Tone
from lessy_tui.settings.config_file import config_path, load_config
from lessy_tui.text import counted

_MARKS: dict[Tone, str] = {"success": "ok", "muted": "-", "warning": "warn", "error": "FAIL"}


@click.command("doctor")
def command() -> None:
    """Check the server, models, window, library and services, and say how to fix each.

    Downloads nothing, and contacts only what config.yaml names. Exits with 1 if a check fails.
    """
    with ExitStack() as held:
        try:
            config = load_config()
            _show(
                Finding(
                    "config", f"{config_path()}{'' if config_path().exists() else ' (absent, so the defaults apply)'}"
                )
            )
            if find_program() and wants_local_server(config, yes=False):
                config = held.enter_context(ready_server(config, yes=False, chat=False))
        except LessyError as error:
            _show(Finding("start", str(error), "error"))
            sys.exit(1)
        failed = asyncio.run(_show_all(checkups.everything(config)))
    click.echo(f"\n{counted(failed, 'check')} failed." if failed else "\nLessy is ready.")
    sys.exit(1 if failed else 0)


async def _show_all(findings: AsyncIterator[Finding]) -> int:
    failed = 0
    async for finding in findings:
        _show(finding)
        failed += finding.tone == "error"
    return failed


def _show(finding: Finding) -> None:
    text = toned(finding.text).replace("\n", "\n" + " " * 16)
    click.echo(f"{toned(_MARKS[finding.tone].ljust(5), finding.tone)}{finding.topic:<11}{text}")
