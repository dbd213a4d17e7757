"""What the library's benchmarks share."""

import csv
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import click
import psutil

from lessy_tui.features.library.reports import Outcome, Progress
from lessy_tui.paths import config_dir, private_dir
from lessy_tui.settings.config import Config

CONFIG = Config(embedding_model="all-minilm")
LESSY = [sys.executable, "-c", "from lessy_tui.cli.main import main; main()", "library"]

cases_option = click.option(
    "--cases",
    type=click.Path(exists=True, path_type=Path),
    default="../shared/cases",
    help="A folder with books/ and cranfield/ in it.",
)


def scratch(name: str) -> Path:
    return private_dir(config_dir() / name)


def run(*arguments: object, watch: Callable[[float], None] = lambda peak: None) -> tuple[float, float]:
    """The seconds and the peak megabytes of one `lessy library` command. `watch` is told the peak so far."""
    start, peak = time.perf_counter(), 0.0
    process = psutil.Popen([*LESSY, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss / 1e6)
        watch(peak)
        time.sleep(0.02)
    if process.returncode:
        sys.exit(f"lessy library {arguments[0]} failed")
    return time.perf_counter() - start, peak


def show_failures(news: Progress | Outcome) -> None:
    if isinstance(news, Outcome) and news.status == "failed":
        print(news, file=sys.stderr)


def table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def questions() -> list[dict[str, str]]:
    """Model-written and model-labelled. A passage of `book` is right if it holds one of the `anchors`."""
    return table(Path(__file__).with_name("questions.tsv"))
