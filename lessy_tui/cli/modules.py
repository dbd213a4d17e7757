"""`lessy modules`: list, check, create and trust modules."""

import json
import re
from dataclasses import replace
from pathlib import Path

import click
import yaml

from lessy_tui.core.module import Entry
from lessy_tui.core.toolbox import Toolbox
from lessy_tui.errors import LessyError
from lessy_tui.modules.catalog import Catalog, load_catalog
from lessy_tui.paths import config_dir, private_dir
from lessy_tui.saving import replace_file
from lessy_tui.settings.config import Config
from lessy_tui.settings.config_file import load_config
from lessy_tui.settings.yaml_files import SUFFIXES, files_in
from lessy_tui.text import one_line, printable

_STARTER = """\
{name}description: What this module is for, in a line

# The manual. It follows the persona, which stays the same in every module.
system_prompt: |
  Say here what the job is, and how to do it well.

# The only tools that the module may use. `lessy tool` lists them all.
allowed_tools: []

# extends: Researcher
# query: A message to send on entering the module.
# run_once: true
# sources: [https://example.com/feed.xml, notes.md]
# model: gemma4:12b
# key: f9
"""


def _load(config: Config, paths: list[Path]) -> Catalog:
    return load_catalog(paths, Toolbox(config).find_name)


def _entry(config: Config, wanted: str) -> Entry:
    if wanted.lower().endswith(SUFFIXES):
        return _load(config, [Path(wanted)]).from_file(Path(wanted))
    return _load(config, []).find(wanted)


def _warn(problems: list[str]) -> None:
    for problem in problems:
        click.echo(printable(problem), err=True)


def _summary(entry: Entry) -> str:
    if entry.is_pipeline:
        return "Pipeline: " + " → ".join(step.name for step in entry.steps)
    return entry.steps[0].description or ", ".join(entry.steps[0].allowed_tools)


def _as_json(entry: Entry) -> str:
    steps = [step.model_dump(exclude_defaults=True) for step in entry.steps]
    return json.dumps({"name": entry.name, "key": entry.key, "path": str(entry.path), "modules": steps})


@click.group("modules")
def command() -> None:
    """List, check, create and trust modules."""


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="One object a line, with each module's settings.")
def list_modules(as_json: bool) -> None:
    """Show every module and pipeline, with its key."""
    catalog = _load(load_config(), [])
    names = [f"  {entry.name}" if entry.part_of else entry.name for entry in catalog.entries]
    width = min(max(map(len, names), default=0), 30)
    lines = (
        _as_json(entry) if as_json else f"{entry.key or '':<6} {name:<{width}}  {one_line(_summary(entry))}".rstrip()
        for entry, name in zip(catalog.entries, names, strict=True)
    )
    click.echo("\n".join(lines))
    _warn(catalog.problems)


@command.command()
@click.argument("files", nargs=-1, type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print the settings that each file was read as.")
def check(files: tuple[Path, ...], as_json: bool) -> None:
    """Check these files or folders, or else every installed module. Exits 1 if any has a problem."""
    paths = [path.expanduser().resolve() for given in files for path in files_in(given) or [given]]
    config = load_config()
    catalog = _load(config, paths)
    problems = catalog.problems + Toolbox(config).problems()
    if paths:
        problems = [problem for problem in problems if problem.startswith(tuple(map(str, paths)))]
    for path in paths or catalog.files:
        if catalog.files[path].entries and not catalog.files[path].problems:
            entry = catalog.from_file(path)
            names = ", ".join(step.name for step in entry.steps)
            click.echo(_as_json(entry) if as_json else printable(f"ok  {path}: {names}"))
    _warn(problems)
    if problems:
        raise SystemExit(1)


@command.command()
@click.argument("name")
def new(name: str) -> None:
    """Write a module file to fill in. With the name of a bundled module, copy that one to override it."""
    catalog, name = _load(load_config(), []), one_line(name, 80)
    stem = "-".join(re.findall(r"\w+", name.lower()))
    if not stem:
        raise LessyError("A module's name needs a letter or a digit.")
    same = next((row for row in catalog.entries if row.name.casefold() == name.casefold() and not row.part_of), None)
    path = private_dir(config_dir() / "modules") / (same.path.name if same else f"{stem}.yaml")
    if path.exists() or (same and not same.bundled):
        raise LessyError(f"{same.path if same and not same.bundled else path} is already there. Edit that file.")
    starter = _STARTER.format(name=yaml.safe_dump({"name": name}, allow_unicode=True))
    replace_file(path, same.path.read_bytes() if same else starter.encode(), 0o666)
    click.echo(path)


@command.command()
@click.argument("module")
@click.option("--yes", is_flag=True, help="Do not ask.")
def trust(module: str, yes: bool) -> None:
    """Let MODULE, a name or a file, do what it needs approval for, until its file changes."""
    from lessy_tui.core.approvals import grant
    from lessy_tui.modules.trust import module_approval

    config = load_config()
    entry = _entry(config, module)
    approval = module_approval(entry, config)
    if approval is None:
        click.echo(f"{entry.name} asks for nothing that needs approval.")
        return
    click.echo(printable(approval.detail))
    if not yes:
        click.confirm(approval.question, abort=True)
    for step in entry.steps:  # Each is asked about by itself when it runs.
        if own := module_approval(replace(entry, steps=(step,)), config):
            grant(own)
    click.echo(f"{entry.name} is trusted until its file changes.")
