import json
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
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


@pytest.fixture(scope="session")
def chroma_server(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program, folder = shutil.which("chroma", path=Path(sys.executable).parent), tmp_path_factory.mktemp("chroma")
    command = [program, "run", "--path", folder, "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                try:
                    httpx.get(f"http://127.0.0.1:{port}/api/v2/heartbeat", verify=False)
                    break
                except httpx.TransportError:
                    time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()
