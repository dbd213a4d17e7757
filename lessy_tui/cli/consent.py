"""Questions on the plain terminal, which a script is never asked."""

import asyncio
import sys
from collections.abc import Awaitable

import click

from lessy_tui.errors import LessyError


def run_at_terminal[T](job: Awaitable[T]) -> T:
    """Unlike `asyncio.run`, lets the first Ctrl+C break into a question or a blocking download."""
    with asyncio.Runner() as runner:
        return runner.get_loop().run_until_complete(job)


def can_ask() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def agreed(question: str, yes: bool, otherwise: str) -> bool:
    """With no terminal to ask on, raises a LessyError that ends with `otherwise`."""
    if yes:
        click.echo(f"{question} Yes.", err=True)
        return True
    if not can_ask():
        raise LessyError(otherwise)
    return click.confirm(question, default=True, err=True)
