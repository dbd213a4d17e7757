"""`lessy worlds`: list, show, choose and delete worlds."""

import shutil

import click

from lessy_tui.features.memory import report
from lessy_tui.features.memory.worlds import World, all_worlds, choose
from lessy_tui.modules.catalog import load_catalog
from lessy_tui.text import printable

_reveal = click.option("--reveal", is_flag=True, help="Show the game master's secrets too.")


@click.group("worlds", invoke_without_command=True)
@click.pass_context
def command(ctx: click.Context) -> None:
    """List, show, choose and delete worlds: campaigns and projects."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_worlds)


@command.command("list")
def list_worlds() -> None:
    """List the worlds, and what each holds."""
    lines = [f"{world.name}: {report.contents(world)}" for world in all_worlds()]
    click.echo("\n".join(lines) or "No worlds yet. Start one with `lessy worlds use NAME -m MODULE`.")


@command.command()
@click.argument("name")
@_reveal
def show(name: str, reveal: bool) -> None:
    """Show a world's folder, facts, sheets and sessions."""
    click.echo(report.describe(World.existing(name), reveal))


@command.command()
@click.argument("name")
@_reveal
def history(name: str, reveal: bool) -> None:
    """Show each line that Lessy added (+) or removed (-), with its time."""
    click.echo(report.history(World.existing(name), reveal))


@command.command()
@click.argument("name")
@click.option("-m", "--module", metavar="MODULE", required=True, help="The module, or each step of a pipeline.")
def use(name: str, module: str) -> None:
    """Start a module's new sessions in this world, which is made if need be. With -, its file decides again."""
    entry = load_catalog().find(module)
    world = None if name == "-" else World.named(name)
    for step in entry.steps:
        choose(step, world)
    place = f"in the world {world.name}: {world.folder}" if world else "where its file says."
    click.echo(printable(f"New sessions of {entry.name} start {place}"))


@command.command()
@click.argument("name")
@click.option("--yes", is_flag=True, help="Do not ask.")
def delete(name: str, yes: bool) -> None:
    """Delete a world's folder. Its sessions stay, until `lessy sessions delete`."""
    world = World.existing(name)
    if not yes:
        click.confirm(f"Delete {world.name}, with {report.contents(world)}? The sessions are kept.", abort=True)
    if world.folder.is_symlink():
        world.folder.unlink()
    else:
        shutil.rmtree(world.folder)
    click.echo(f"Deleted {world.name}.")
