import json
import sys

import pytest
from click.testing import CliRunner

from lessy_tui.cli.main import main
from tests.support.books import LIGHTHOUSE, ORCHARD


class Library:
    """`lessy library`, run in this process."""

    def __call__(self, *arguments, fails=False):
        result = CliRunner().invoke(main, ["library", *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == int(fails), result.output
        return result

    def rows(self, *arguments):
        return [json.loads(line) for line in self(*arguments, "--json").stdout.splitlines()]

    def sources(self):
        return sorted(book["source"] for book in self.rows("list"))

    def in_another_process(self, *arguments):
        return [sys.executable, "-c", "from lessy_tui.cli.main import main; main()", "library", *map(str, arguments)]


@pytest.fixture
def library(ollama):
    return Library()


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "my books"
    folder.mkdir()
    (folder / "the_lighthouse.txt").write_text(LIGHTHOUSE, encoding="utf-8")
    (folder / "orchard.txt").write_text(ORCHARD, encoding="utf-8")
    return folder


@pytest.fixture
def filled(library, folder):
    library("add", folder)
    return library


@pytest.fixture
def embedded(ollama):
    """Gives the texts that were embedded since it was last called."""

    def since():
        texts = [text for sent in ollama.requests if sent.path == "/api/embed" for text in sent.body["input"]]
        ollama.requests.clear()
        return texts

    return since
