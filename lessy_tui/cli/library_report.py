"""The progress of indexing, on the plain terminal."""

import shutil
import sys
import time
from collections import Counter

import click

from lessy_tui.features.library.reports import Outcome, Progress
from lessy_tui.text import one_line

_LOG_SECONDS = 10
_BAR = 20


class Reporter:
    """A line for each book on standard output; a bar, or in a log a line now and then, on standard error.

    As a context manager it sums up, and exits with 1 if any book failed.
    """

    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet
        self._counts: Counter[str] = Counter()
        self._live = sys.stderr.isatty()
        self._logged = time.monotonic() - _LOG_SECONDS + 1
        self._bar = ""

    def __call__(self, news: Progress | Outcome) -> None:
        if isinstance(news, Outcome):
            self._draw("")
            if self._quiet and news.status == "unchanged":
                return
            if not self._quiet and news.status != "warning":  # A search's own work is neither summed nor a failure.
                self._counts[news.status] += 1
            click.echo(one_line(str(news), 1000), err=self._quiet or news.status in ("failed", "warning", "skipped"))
        elif self._live:
            filled = _BAR * news.done // max(news.total, 1)
            bar = f"[{'#' * filled:-<{_BAR}}] " if news.total else ""
            self._draw(one_line(f"{bar}{news}", shutil.get_terminal_size().columns - 1))
        elif time.monotonic() - self._logged > _LOG_SECONDS:
            self._logged = time.monotonic()
            click.echo(one_line(str(news)), err=True)

    def _draw(self, bar: str) -> None:
        if bar != self._bar:
            self._bar = bar
            click.echo(f"\r\x1b[K{bar}", nl=False, err=True)

    def __enter__(self) -> Reporter:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        self._draw("")
        if kind is None and self._counts.total() > 1:
            click.echo(", ".join(f"{count} {status}" for status, count in self._counts.items()) + ".", err=True)
        if kind is None and self._counts["failed"]:
            raise click.exceptions.Exit(1)
