"""python -m benchmarks.thesis template | run | show | report"""

from pathlib import Path
from typing import Any

import click
import httpx

from benchmarks.thesis import bfcl
from benchmarks.thesis.records import Cell, Records, failures
from benchmarks.thesis.run import Contestant, run_cell
from benchmarks.thesis.tasks import SEED, Task, build
from lessy_tui.backends.address import address_of
from lessy_tui.config import BackendConfig
from lessy_tui.harness.modules import FEATURES
from lessy_tui.text import printable

HERE = Path(__file__).parent
CONTESTANTS = click.Choice(["lessy", "langchain", "smolagents"])
MODELS = ["smollm2-alt:1.7b", "smollm2:1.7b", "smollm2-alt:360m", "smollm2:360m"]
SPLITS = {
    "all": lambda task: True,
    "tune": lambda task: not task.held_out,
    "held-out": lambda task: task.held_out,
    "sample": lambda task: task.sample,
}


class Benchmark:
    def __init__(self, results: Path, bfcl_folder: Path, seed: int) -> None:
        self.tasks = build(seed)
        self.bfcl: list[Task] = bfcl.load(bfcl_folder) if bfcl_folder.is_dir() else []
        self.records = Records(results if seed == SEED else results / f"seed-{seed}")


@click.group()
@click.option("--results", type=Path, default=HERE / "results", help="Where results are kept.")
@click.option("--bfcl-folder", type=Path, default=HERE.parents[2] / "shared/cases/bfcl", help="BFCL v4's files.")
@click.option("--seed", default=SEED, help="Another seed gives the same questions other facts.")
@click.pass_context
def main(context: click.Context, results: Path, bfcl_folder: Path, seed: int) -> None:
    """Lessy against LangChain and smolagents."""
    context.obj = Benchmark(results.absolute(), bfcl_folder, seed)


@main.command()
@click.argument("model")
@click.argument("new_name")
def template(model: str, new_name: str) -> None:
    """Copy a SmolLM2 MODEL with `smollm2.tmpl`, the chat template under which LangChain stops repeating calls."""
    text = (HERE / "smollm2.tmpl").read_text(encoding="utf-8")
    body = {"model": new_name, "from": model, "template": text, "stream": False}
    click.echo(httpx.post(f"{address_of(BackendConfig()).url}/api/create", json=body, timeout=60).text)


@main.command()
@click.argument("contestant", type=CONTESTANTS)
@click.option("--model", required=True)
@click.option("--label", default="", help="Names a run of Lessy. Its results stay when the source changes.")
@click.option("--bfcl", "use_bfcl", is_flag=True, help="BFCL's tasks in place of the world's.")
@click.option("--split", type=click.Choice(list(SPLITS)), help="Default: tune for Lessy, sample for a baseline.")
@click.option("--kind", multiple=True, help="Only tasks of this kind.")
@click.option("--only", multiple=True, metavar="ID,...", help="Only these tasks.")
@click.option("--off", type=click.Choice(list(FEATURES)), help="Run Lessy without this feature.")
@click.option("--again", type=click.Choice(["all", "failed", "cut"]), help="Run these recorded tasks once more.")
@click.option("--lock", type=Path, help="Hold this file's lock during each task. The wait is not timed.")
@click.option("--time-limit", type=float, help="Seconds of Ollama's time, after a baseline's first reply, to call in.")
@click.pass_obj
def run(benchmark: Benchmark, contestant: str, model: str, label: str, off: str | None, **options: Any) -> None:
    """Run tasks on the Ollama at OLLAMA_HOST, and print a line for each."""
    if (contestant == "lessy") != bool(label):
        raise click.UsageError("Lessy needs a --label, and a baseline takes none.")
    only = {name for names in options["only"] for name in names.split(",")}
    split = options["split"] or ("all" if only else "tune" if contestant == "lessy" else "sample")
    tasks = [
        task
        for task in (benchmark.bfcl if options["use_bfcl"] else benchmark.tasks)
        if SPLITS[split](task) and task.kind in (options["kind"] or [task.kind]) and task.id in (only or [task.id])
    ]
    if not tasks:
        raise click.UsageError("No task matches. BFCL's tasks need --bfcl, and its files in --bfcl-folder.")
    cell = Cell(contestant, model, label, off or "")
    url = address_of(BackendConfig()).url
    player: Contestant
    if contestant == "lessy":
        from benchmarks.thesis.with_lessy import Lessy

        player = Lessy(cell, url, benchmark.records.root)
    else:
        from benchmarks.thesis.baselines.contestant import Baseline

        player = Baseline(cell, url, options["time_limit"])
    run_cell(player, cell, tasks, benchmark.records, lock=options["lock"], again=options["again"])


@main.command()
@click.argument("task_id", metavar="ID")
@click.argument("contestant", type=CONTESTANTS, default="lessy")
@click.option("--model", required=True)
@click.option("--label", default="")
@click.option("--off", default="")
@click.option("--call", type=int, metavar="N", help="Of Lessy's calls, only that of event #N; -1 is the last.")
@click.pass_obj
def show(benchmark: Benchmark, task_id: str, call: int | None, **cell: str) -> None:
    """Print the prompts and replies of a task that was run, and what it expected."""
    task = next((task for task in benchmark.tasks + benchmark.bfcl if task.id == task_id), None)
    if task is None or (record := benchmark.records.get(Cell(**cell), task)) is None:
        raise click.UsageError(f"There is no record of {task_id} in {Cell(**cell).folder}.")
    if record.session:
        from lessy_tui.cli.eval import print_calls

        print_calls(benchmark.records.root / "sessions", record.session, call, reveal=True)
    for number, exchange in enumerate(record.transcript, 1):
        sent = "\n".join(f"[{message['role']}] {message['content']}" for message in exchange["sent"])
        click.echo(printable(f"══ Call {number} ══\n{sent}\n[reply] {exchange['reply']} {exchange['calls'] or ''}\n"))
    click.echo(f"Expected: {task.accepted or task.expect.model_dump(exclude_defaults=True) or 'no call'}")
    click.echo(printable(f"Answer: {record.answer}\nFailures: {failures(task, record) or 'none'}"))


@main.command()
@click.option("--label", default="", help="The run of Lessy to report.")
@click.option("--model", "models", multiple=True, default=MODELS, show_default=True)
@click.option("--chart", type=Path, help="Where to write the SVG. Default: beside the results.")
@click.pass_obj
def report(benchmark: Benchmark, label: str, models: tuple[str, ...], chart: Path | None) -> None:
    """Print the results as Markdown tables, and draw them."""
    from benchmarks.thesis.chart import bar_chart
    from benchmarks.thesis.report import Report

    results = Report(benchmark.records, benchmark.tasks, benchmark.bfcl, label, models)
    click.echo("\n\n".join(results.sections()))
    chart = chart or benchmark.records.root / "thesis.svg"
    chart.parent.mkdir(parents=True, exist_ok=True)
    chart.write_text(bar_chart("Tasks solved, in the sample of 24", results.bars()), encoding="utf-8")
    click.echo(f"Wrote {chart}", err=True)


if __name__ == "__main__":
    main()
