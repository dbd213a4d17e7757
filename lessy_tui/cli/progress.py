"""Progress of a pull or an import, on the plain terminal."""

import sys
from collections.abc import AsyncIterator
from contextlib import ExitStack

import click

from lessy_tui.backends.server import Progress, readable_size
from lessy_tui.text import one_line


async def show_progress(steps: AsyncIterator[Progress]) -> None:
    """On standard error: a bar for each large step, and a line for each step of unknown length."""
    status, bar = None, None
    with ExitStack() as open_bar:
        async for step in steps:
            if step.status != status:
                open_bar.close()
                status, bar = step.status, None
                if step.total > 10**6:
                    label = f"{one_line(status, 32)} ({readable_size(step.total)})"
                    bar = open_bar.enter_context(
                        click.progressbar(length=step.total, label=label, file=sys.stderr, width=0)
                    )
                elif not step.total and status != "success" and "sha256:" not in status:
                    click.echo(one_line(status), err=True)
            if bar:
                bar.update(max(0, step.completed - bar.pos))
