"""`lessy undo`: take back the last turn's changes to the project in the current folder."""

import sys
from pathlib import Path

import click

from lessy_tui.errors import LessyError
from lessy_tui.features.code.undo import last_diff, names, plan_undo, take_back


@click.command("undo")
@click.option("--diff", "only_show", is_flag=True, help="Print the last turn's changes, and undo nothing.")
@click.option("--force", is_flag=True, help="Also put back files that have changed since.")
@click.option("--keep", is_flag=True, help="Leave files that have changed since, and put back the rest.")
def command(only_show: bool, force: bool, keep: bool) -> None:
    """Take back the last turn's changes to the project in this folder. Run it again to go further back."""
    if force and keep:
        raise click.UsageError("Give --force or --keep, not both.")
    root = Path.cwd()
    if only_show:
        click.echo(last_diff(root), nl=False)
        return
    undo = plan_undo(root)
    if undo.conflicts and not (force or keep):
        problem = f"Undoing would overwrite later changes to {names(undo.conflicts)}."
        if not sys.stdin.isatty():
            raise LessyError(f"{problem} Nothing was undone. Add --force to overwrite them, or --keep to leave them.")
        click.echo(undo.conflict_diff, err=True)
        force = click.confirm(f"{problem} Go on?", abort=True, err=True)
    click.echo(take_back(root, undo, overwrite=force))
