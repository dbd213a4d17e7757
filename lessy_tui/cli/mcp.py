"""`lessy mcp`."""

import base64
import sys

import click

from lessy_tui.cli.consent import run_at_terminal
from lessy_tui.core.feature import CommandResult
from lessy_tui.settings.config_file import load_config
from lessy_tui.text import printable


def _paste(url: str) -> str:
    click.echo(f"Open this address in a browser, on any machine, and sign in:\n\n{printable(url)}\n", err=True)
    click.echo("The browser then fails to load a page. Copy that page's address.", err=True)
    return str(click.prompt("Paste it here", err=True))


@click.command("mcp")
@click.argument("words", metavar="[SERVER [ACTION]...]", nargs=-1)
def command(words: tuple[str, ...]) -> None:
    """Look into MCP servers, pick their tools, and sign in.

    \b
    lessy mcp                                  Every server, and what its tools cost
    lessy mcp SERVER                           Its tools, resources and prompts
    lessy mcp SERVER pick TOOL...              Keep these tools. Takes patterns, and '*' for all
    lessy mcp SERVER read URI                  Print a resource
    lessy mcp SERVER prompt NAME KEY=VALUE...  Print a prompt
    lessy mcp SERVER login                     Sign in with OAuth. `logout` undoes it
    """
    from lessy_tui.features.mcp.commands import McpCommands
    from lessy_tui.features.mcp.servers import McpServers

    async def work() -> CommandResult:
        servers = McpServers(load_config())
        try:
            return await McpCommands(servers, _paste).run(list(words))
        finally:
            await servers.close()

    result = run_at_terminal(work())
    if result.attachment is None:
        click.echo(printable(result.document or result.message))
    elif not result.attachment.image:
        click.echo(result.attachment.text)
    elif sys.stdout.isatty():
        raise click.UsageError("That is an image. Send it to a file with `> FILE`.")
    else:
        click.echo(base64.b64decode(result.attachment.image), nl=False)
