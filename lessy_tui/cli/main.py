"""The `lessy` command. A subcommand's file is imported only when it runs."""

import importlib
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from lessy_tui.errors import LessyError, in_words
from lessy_tui.text import printable

COMMANDS = {
    "run": "Send one message, or run a pipeline, with no screen.",
    "watch": "Follow a running session from another terminal.",
    "serve": "Offer the modules to other programs, over OpenAI's chat API.",
    "undo": "Take back the last turn's changes to the project.",
    "sessions": "List, search, show, export and delete sessions.",
    "modules": "List, check, create and trust modules.",
    "library": "Add, search and remove books.",
    "worlds": "List, show, choose and delete worlds: campaigns and projects.",
    "models": "List, pull and import models.",
    "tool": "Run one tool by hand.",
    "mcp": "Look into MCP servers, pick their tools, and sign in.",
    "replay": "Send a stored call again and compare the replies.",
    "eval": "Score models and harness settings on a suite.",
    "doctor": "Check the server, models, library and services.",
}


def _prepare_streams() -> None:
    """A pipe gets UTF-8, where Windows would give it a code page. A terminal gets "?" for what it cannot show."""
    for name in ("stdin", "stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # Closed by whoever started Lessy.
            setattr(sys, name, open(os.devnull, "r+", encoding="utf-8"))  # noqa: SIM115
        elif name != "stdin" and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="replace")


@contextmanager
def _as_message() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except (LessyError, OSError) as error:
        raise click.ClickException(printable(in_words(error))) from error
    except ImportError as error:
        if feature := _deleted_feature(error):
            folder = f"lessy_tui/features/{feature}"
            raise click.ClickException(f"This needs the {feature} feature, and {folder} is not installed.") from error
        raise


def _deleted_feature(error: ImportError) -> str:
    match (error.name or "").split("."):
        case ["lessy_tui", "features", feature, *_]:
            file = os.path.join(os.path.dirname(os.path.dirname(__file__)), "features", feature, "feature.py")
            return "" if os.path.exists(file) else feature
    return ""


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"lessy_tui.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _prepare_streams()
        with _as_message():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _as_message():
            return super().invoke(ctx)


@click.group(
    "lessy", cls=LazyGroup, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.option("-m", "--module", metavar="MODULE", help="A module, a pipeline or a YAML file to start in.")
@click.option("-c", "--continue", "resume", is_flag=True, help="Continue the last session.")
@click.option("--session", metavar="ID", help="Continue this session.")
@click.option("--yes", is_flag=True, help="Agree to the downloads of a first run.")
@click.version_option(package_name="lessy-tui", prog_name="lessy")
@click.pass_context
def main(ctx: click.Context, module: str | None, resume: bool, session: str | None, yes: bool) -> None:
    """A stateful harness for local language models. With no command, opens the app."""
    if ctx.invoked_subcommand is None:
        from lessy_tui.cli.app import open_app

        open_app(module=module, resume=resume, session=session, yes=yes)
    elif module or resume or session or yes:
        raise click.UsageError(f"Options go after the command: lessy {ctx.invoked_subcommand} ...")
