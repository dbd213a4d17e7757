"""The offer of the local reranker, which is made once."""

from contextlib import suppress

import click

from lessy_tui.cli import consent
from lessy_tui.errors import LessyError
from lessy_tui.paths import data_dir, private_dir
from lessy_tui.retrieval import reranker_files
from lessy_tui.settings.config import Config
from lessy_tui.text import printable

QUESTION = (
    "A small ranking model helps Lessy pick the right passages from pages, books and memory.\n"
    f"Download {reranker_files.REPOSITORY} from Hugging Face ({reranker_files.MEGABYTES} MB)?"
)
LATER = f"To rank passages better, run `lessy models reranker` (a {reranker_files.MEGABYTES} MB download)."


def offer_reranker(config: Config, *, yes: bool, setting_up: bool) -> None:
    """A question is asked only among those of `setting_up`. A start that would ask nothing gets one line."""
    if not (yes or consent.can_ask()) or config.rerank_model or reranker_files.is_downloaded():
        return
    if not (yes or setting_up):
        if not _has_happened("asked") and not _has_happened("told") and _note("told"):
            click.echo(LATER, err=True)
        return
    if _has_happened("asked"):
        return
    wanted = consent.agreed(QUESTION, yes, LATER)
    _note("asked")
    if not wanted:
        click.echo(LATER, err=True)
        return
    try:
        reranker_files.download()
    except LessyError as error:  # Lessy works without it.
        click.echo(printable(f"{error}\n{LATER}"), err=True)


def _has_happened(event: str) -> bool:
    return (data_dir() / f"reranker-{event}").exists()


def _note(event: str) -> bool:
    with suppress(OSError, LessyError):
        (private_dir(data_dir()) / f"reranker-{event}").touch()
    return _has_happened(event)
