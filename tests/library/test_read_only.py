import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from lessy_tui.errors import LessyError
from lessy_tui.features.library.shelf import open_shelf
from lessy_tui.features.library.snapshot import read_unlocked
from tests.support.scripted import EMBEDDER

resource = pytest.importorskip("resource", reason="file modes and limits are POSIX")


@pytest.fixture
def command(library):
    """Runs `lessy library` in a process that file modes bind, even under root."""
    as_root = os.geteuid() == 0
    if as_root and not shutil.which("setpriv"):
        pytest.skip("permissions do not bind this user")
    bound = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if as_root else []

    def run(*arguments, fails=False, **options):
        line = [*bound, *library.in_another_process(*arguments)]
        done = subprocess.run(line, capture_output=True, text=True, **options)
        assert done.returncode == int(fails) and "Traceback" not in done.stderr, done.stderr
        return done.stderr if fails else [json.loads(row) for row in done.stdout.splitlines()]

    return run


@contextmanager
def read_only(folder):
    modes = {path: path.stat().st_mode for path in (folder, *folder.rglob("*"))}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


def test_it_is_listed_and_searched_as_before(filled, command, home):
    books, hits = filled.rows("list"), filled.rows("search", "drying boots")
    with read_only(home / "data"):
        assert command("list", "--json") == books
        assert command("search", "drying boots", "--json") == hits


def test_a_library_of_format_1_is_searched_with_no_chroma(command, home):
    shutil.copytree(Path(__file__).with_name("format_1"), home / "data/library/books")
    with read_only(home / "data"):
        assert command("search", "thimble", "--json")[0]["source"] == "orchard.txt"


def test_it_is_searched_with_an_embedder_that_was_pulled_again(filled, command, home, ollama):
    ollama.models[EMBEDDER].digest = "f" * 64
    with read_only(home / "data"):
        assert command("search", "thimble", "--json")[0]["source"] == "orchard.txt"


def test_a_change_is_refused_with_the_cause(filled, command, home, folder):
    with read_only(home / "data"):
        for arguments in (["add", folder], ["add", folder, "-C", "new"], ["remove", "orchard"]):
            assert "is read-only. Make the folder" in command(*arguments, fails=True)
    assert len(filled.sources()) == 2


@pytest.mark.parametrize("copied", [None, "shelf.db*", "shelf.db-wal"])
def test_what_is_only_in_the_wal_counts(filled, command, home, copied):
    """While its owner has it open, and in copies made then, with and without the -shm file."""
    original, copy = home / "data/library/books", home / "data/library/copy"
    with open_shelf("books"):
        filled("remove", "orchard")
        if copied:
            copy.mkdir()
            for path in (original / "shelf.db", *original.glob(copied)):
                shutil.copy(path, copy)
        assert (original / "shelf.db-wal").stat().st_size
        with read_only(home / "data"):
            hits = command("search", "thimble", "--json", "-C", "copy" if copied else "books")
    assert {hit["source"] for hit in hits} == {"the_lighthouse.txt"}


def test_a_read_only_file_gets_no_files_beside_it(filled, command, home):
    """They would have its mode, and stop every write once it is writable again."""
    path = home / "data/library/books/shelf.db"
    path.chmod(0o400)
    assert len(command("list", "--json")) == 2
    assert list(path.parent.glob("shelf.db*")) == [path]


def test_a_full_disk_can_be_searched(filled, command):
    def full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    assert command("search", "thimble", "--json", preexec_fn=full)[0]["source"] == "orchard.txt"
    assert "is full" in command("remove", "orchard", fails=True, preexec_fn=full)


def test_a_read_that_its_owner_wrote_under_is_refused(filled, home):
    with pytest.raises(LessyError, match="Try again"), read_unlocked(home / "data/library/books/shelf.db") as db:
        assert db.execute("SELECT count(*) FROM books").fetchone() == (2,)
        filled("remove", "orchard")
