"""`lessy eval`: run a suite, read a case's prompts, and make a case from a stored turn."""

import asyncio
import sys
from collections.abc import AsyncIterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lessy_tui.cli.styles import toned
from lessy_tui.core.feature import approval_kinds
from lessy_tui.core.module import SWITCHES
from lessy_tui.errors import LessyError
from lessy_tui.paths import data_dir
from lessy_tui.sessions.store import Store
from lessy_tui.text import counted

if TYPE_CHECKING:
    from lessy_tui.evals.runner import Result


def evals_dir() -> Path:
    return data_dir() / "evals"


class RunByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] not in (*self.commands, *ctx.help_option_names):
            args = ["run", *args]
        return super().parse_args(ctx, args)


@click.group("eval", cls=RunByDefault)
def command() -> None:
    """Score models and harness settings on a suite. `lessy eval SUITE` is short for `lessy eval run SUITE`."""


@command.command()
@click.argument("path", metavar="SUITE", type=click.Path(path_type=Path))
@click.option("--model", "models", multiple=True, metavar="MODEL", help="Repeat it to compare models.")
@click.option("--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Repeat a key to compare its values.")
@click.option("--ablate", is_flag=True, help="Also run without each harness feature in turn.")
@click.option("--without", multiple=True, type=click.Choice(list(SWITCHES)), help="Also run without this feature.")
@click.option("--only", "-k", metavar="TEXT", default="", help="Only the cases whose name has this text.")
@click.option("--repeat", type=click.IntRange(1, 1000), default=1, help="Run each case with this many seeds.")
@click.option("--fresh", is_flag=True, help="Run again what is cached.")
@click.option("--fail-under", type=click.FloatRange(0, 100), default=100, help="Exit 1 under this percentage (100).")
@click.option("--answers", is_flag=True, help="Print every answer, case by case.")
@click.option("--json", "as_json", is_flag=True, help="Print the scores and every case as JSON.")
@click.option("--allow", multiple=True, type=click.Choice(approval_kinds()), help="Say yes to this kind of question.")
@click.option("--yes", is_flag=True, help="Agree to the downloads of a first run.")
def run(path: Path, models: tuple[str, ...], assignments: tuple[str, ...], only: str, **options: Any) -> None:
    """Run the cases in the YAML file SUITE. A run that was stopped goes on where it left off."""
    from lessy_tui.cli.first_run import ready_server
    from lessy_tui.evals import report
    from lessy_tui.evals.runner import plan_jobs, run_jobs
    from lessy_tui.evals.setups import plan_setups
    from lessy_tui.evals.suite import Suite
    from lessy_tui.sessions.events_json import json_line
    from lessy_tui.settings.config_file import load_config
    from lessy_tui.settings.yaml_files import load_yaml

    suite = load_yaml(path, Suite)
    suite = suite.model_copy(update={"cases": [c for c in suite.cases if only.casefold() in c.title.casefold()]})
    if not suite.cases:
        raise LessyError(f"No case in {path} has `{only}` in its name.")
    features = [*SWITCHES] if options["ablate"] else options["without"]
    setups = plan_setups(models or suite.models, assignments, features)
    with ready_server(load_config(), yes=options["yes"], chat=setups[0].model is None) as config:
        seeds = range(1, options["repeat"] + 1)
        jobs = plan_jobs(suite, path.absolute().parent, config, setups, seeds, options["allow"])
        results = asyncio.run(_with_progress(run_jobs(jobs, evals_dir(), fresh=options["fresh"]), len(jobs)))
    scores = report.scores(results)
    if options["as_json"]:
        click.echo(json_line({"suite": str(path), "setups": scores}))
    else:
        if options["answers"]:
            _print_answers(results)
        for result in results:
            if result.failures:
                heading, *details = report.failure_lines(result)
                click.echo("\n".join([toned(f"Failed: {heading}", "error"), *map(toned, details), ""]))
        click.echo(toned("\n".join(report.table(scores))))
    if any(score.passed * 100 < options["fail_under"] * score.runs for score in scores if not score.without):
        sys.exit(1)


def _print_answers(results: list[Result]) -> None:
    from lessy_tui.evals import report

    for case in report.answers_by_case(results):
        click.echo(toned(f"══ {case[0].job.case.title} ══", "accent"))
        has_seeds = any(result.job.seed > 1 for result in case)
        for result in case:
            mark = toned("FAIL", "error") if result.failures else toned("pass", "success")
            facts = [report.setup_name(result), *([f"seed {result.job.seed}"] if has_seeds else [])]
            facts += [counted(result.trial.completion_tokens, "token"), f"{result.trial.seconds:.1f} s"]
            click.echo(f"{mark} {toned(' · '.join(facts), 'muted')}")
            click.echo("\n".join([*map(toned, report.answer_lines(result)), ""]))


async def _with_progress(running: AsyncIterator[Result], total: int) -> list[Result]:
    from lessy_tui.evals.report import setup_name

    results: list[Result] = []
    seconds: list[float] = []
    click.echo(toned(f"Runs to do: {total}", "muted"), err=True)
    try:
        async for result in running:
            if not results or results[-1].setup != result.setup:
                click.echo(toned(setup_name(result), "accent"), err=True)
            results.append(result)
            note = "cached"
            if not result.cached:
                seconds.append(result.trial.seconds)
                minutes_left = sum(seconds) / len(seconds) * (total - len(results)) / 60
                note = f"{seconds[-1]:.1f} s" + (f", about {minutes_left:.0f} min left" if minutes_left >= 1 else "")
            mark = toned("FAIL", "error") if result.failures else toned("pass", "success")
            place = f"{len(results):>{len(str(total))}}/{total}"
            click.echo(f"{place} {mark} {toned(result.job.case.title)} {toned(f'({note})', 'muted')}", err=True)
    finally:
        if 0 < len(results) < total:
            click.echo(f"Stopped after {len(results)} of {total}. Run it again, without --fresh, to go on.", err=True)
    click.echo(err=True)
    return results


@command.command()
@click.argument("session_id", metavar="[ID]", required=False)
@click.option("--call", type=int, metavar="N", help="Only the call that event #N belongs to; -1 is the last.")
@click.option("--reveal", is_flag=True, help="Show hidden cards.")
def show(session_id: str | None, call: int | None, reveal: bool) -> None:
    """Show each prompt and reply of a case that was run. With no ID, the last one."""
    print_calls(evals_dir(), session_id, call, reveal)


def print_calls(folder: Path, session_id: str | None, call: int | None, reveal: bool) -> None:
    from lessy_tui.sessions.calls import group_calls, index_of
    from lessy_tui.sessions.inspection import Inspection
    from lessy_tui.sessions.trace import trace_row

    with Store(folder) as store:
        session = store.read(session_id)
        calls = group_calls(session.events)
        for chosen in calls if call is None else [calls[index_of(calls, call)]]:
            inspection = Inspection(session, chosen, reveal=reveal, reveal_hint="--reveal shows it.")
            for page in ("prompt", "reply"):
                click.echo(toned(f"══ {page.capitalize()} · {inspection.title} ══", "accent"))
                click.echo("\n".join(toned(block.text, block.tone) for block in inspection.page(page)) + "\n")
        click.echo(toned("══ Trace ══", "accent"))
        for event in session.events:
            if row := trace_row(event, reveal):
                click.echo(toned(f"#{event.seq} {row}", row.tone))


@command.command()
@click.argument("path", metavar="SUITE", type=click.Path(path_type=Path, dir_okay=False))
@click.argument("session_id", metavar="[ID]", required=False)
@click.option("--turn", type=int, metavar="N", help="The turn that event #N belongs to. Default: the last.")
@click.option("--name", default="", help="The case's name.")
@click.option("--contains", multiple=True, metavar="TEXT", help="What a right answer has. Default: expect the calls.")
def add(path: Path, session_id: str | None, turn: int | None, name: str, contains: tuple[str, ...]) -> None:
    """Add a turn of one of your sessions to SUITE, with what was said before it. With no ID, the last session."""
    from lessy_tui.evals.capture import append_case, case_from

    with Store() as store:
        case = case_from(store.read(session_id).events, turn, name, contains)
    click.echo(toned(f"Added case {append_case(path, case)} to {path}. Check that its `expect` is what you want."))
