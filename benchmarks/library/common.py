"""What the library's benchmarks share."""

import csv
import sys
from pathlib import Path

import click

from lessy_tui.config import Config
from lessy_tui.library.reports import Outcome, Progress
from lessy_tui.paths import config_dir, private_dir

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


def show_failures(news: Progress | Outcome) -> None:
    if isinstance(news, Outcome) and news.status == "failed":
        print(news, file=sys.stderr)


def table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def questions() -> list[dict[str, str]]:
    """Model-written and model-labelled. A passage of `book` is right if it holds one of the `anchors`."""
    return table(Path(__file__).with_name("questions.tsv"))
