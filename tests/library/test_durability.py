import hashlib
import shutil
import socket
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from lessy_tui.features.library import index
from lessy_tui.features.library.chroma import open_client
from lessy_tui.features.library.keywords import Keywords
from lessy_tui.features.library.shelf import Shelf, open_shelf
from lessy_tui.retrieval.words import terms
from lessy_tui.settings.config_file import load_config
from tests.support.books import ORCHARD, prose
from tests.support.scripted import embed


def answer(body):
    return 200, {"embeddings": [embed(text) for text in body["input"]]}


def nearest_to(word):
    """What Chroma alone finds, since the word index would hide a miss."""
    with open_shelf("books") as shelf, index.open_index(shelf, load_config().library.chroma_url) as opened:
        return shelf.passages(opened.nearest(np.array([embed(word)], "f4"), 1))[0].text


def test_a_kill_hides_the_half_indexed_book_and_loses_no_work(filled, tmp_path, ollama, embedded):
    (tmp_path / "long.txt").write_text(prose(1, 200))
    far, batches = threading.Event(), []

    def stall(body):
        batches.append(body)
        if len(batches) > 4:
            far.set()
            ollama.closing.wait(60)
        return answer(body)

    ollama.routes["/api/embed"] = stall
    embedded()
    with subprocess.Popen(filled.in_another_process("add", tmp_path / "long.txt")) as adding:
        assert far.wait(60)
        adding.kill()
    del ollama.routes["/api/embed"]
    assert filled.sources() == ["orchard.txt", "the_lighthouse.txt"]
    with open_shelf("books") as shelf:
        assert not Keywords(shelf).best(terms(prose(1, 1)), 5)
    embedded()
    filled("add", tmp_path / "long.txt")
    assert not set(batches[0]["input"]) & set(embedded())
    assert filled.rows("search", prose(1, 1))[0]["source"] == "long.txt"


def test_a_write_that_never_ended_leaves_the_old_edition_whole(filled, folder, monkeypatch):
    (folder / "orchard.txt").write_text("The plums failed.")
    with monkeypatch.context() as patch:
        patch.setattr(Shelf, "delete", lambda self, books: books and sys.exit(1))
        filled("add", folder, fails=True)
    assert "thimble" in nearest_to("plums failed thimble aunt")
    assert "Replaced" in filled("add", folder).stdout
    assert nearest_to("plums") == "The plums failed."


def test_a_server_that_dies_midway_gives_a_message(library, folder, ollama):
    ollama.routes["/api/embed"] = lambda body: (500, {"error": "the runner crashed"})
    assert "runner crashed" in library("add", folder, fails=True).stderr
    assert library.sources() == []
    del ollama.routes["/api/embed"]
    assert library("add", folder).stdout.count("Added") == 2


@pytest.mark.parametrize("on_server", [False, True])
def test_books_added_by_other_processes_are_found(library, folder, tmp_path, home, request, on_server):
    if on_server:
        (home / "config.yaml").write_text(f"library: {{chroma_url: '{request.getfixturevalue('chroma_server')}'}}")
    library("add", folder)
    for word in ("zeppelin", "walrus"):
        (tmp_path / f"{word}.txt").write_text(f"A {word}.")
    adders = [subprocess.Popen(library.in_another_process("add", path)) for path in tmp_path.glob("*.txt")]
    while any(adder.poll() is None for adder in adders):
        assert library.rows("search", "thimble")[0]["source"] == "orchard.txt"
    assert [adder.returncode for adder in adders] == [0, 0]
    assert [nearest_to(word) for word in ("zeppelin", "walrus")] == ["A zeppelin.", "A walrus."]
    assert (home / "data/library/books/chroma").exists() != on_server


def test_the_index_follows_the_setting_with_no_new_embedding(filled, home, chroma_server, embedded):
    embedded()
    (home / "config.yaml").write_text(f"library: {{chroma_url: '{chroma_server}'}}")
    assert "thimble" in nearest_to("thimble")
    filled("remove", "orchard")
    (home / "config.yaml").unlink()
    assert "thimble" not in nearest_to("thimble")
    assert embedded() == []


def test_a_chroma_server_that_is_down_is_named(filled, home):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        (home / "config.yaml").write_text(f"library: {{chroma_url: 'http://me:secret@{address}'}}")
        message = filled("search", "thimble", fails=True).stderr
    assert f"Chroma at http://{address} failed" in message
    assert "secret" not in message


def test_a_damaged_index_is_built_again(filled, home):
    index._OPEN.pop(home / "data/library/books/chroma").shards.close()
    (home / "data/library/books/chroma/chroma.sqlite3").write_bytes(b"rubbish" * 1000)
    assert "thimble" in nearest_to("thimble")


def test_a_damaged_or_newer_shelf_is_left_alone(filled, home, folder):
    path = home / "data/library/books/shelf.db"
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")
    assert "newer Lessy" in filled("add", folder, fails=True).stderr
    path.write_bytes(b"rubbish" * 1000)
    assert "is damaged" in filled("add", folder, fails=True).stderr
    assert path.read_bytes() == b"rubbish" * 1000


def test_a_library_of_format_1_opens(library, home):
    """Every later version must pass this with the file as it is."""
    shutil.copytree(Path(__file__).with_name("format_1"), home / "data/library/books")
    assert library.sources() == ["orchard.txt", "the_lighthouse.txt"]
    assert library.rows("search", "drying boots")[0]["citation"] == "The lighthouse, Chapter 2: The Visitor"
    assert "thimble" in nearest_to("thimble")


def foreign_collection(place, name, vector):
    client = open_client(place)
    texts = [*ORCHARD.strip().split("\n\n")[::-1], "Wolves hunt in packs."]
    metadata = [{"source": "/scans/orchard.pdf", "page": 8}, {"source": "/scans/orchard.pdf", "page": 7}, None]
    collection = client.create_collection(name, embedding_function=None)
    collection.add(["a", "b", "c"], [vector(text) for text in texts], metadata, texts)
    client.close()


def test_import_keeps_matching_vectors_and_leaves_the_original_untouched(library, tmp_path, embedded):
    def contents():
        return {path: hashlib.sha256(path.read_bytes()).digest() for path in tmp_path.rglob("*") if path.is_file()}

    foreign_collection(tmp_path, "novels", embed)
    foreign_collection(tmp_path, "others", embed)
    before = contents()
    assert "novels, others" in library("import", tmp_path, fails=True).stderr
    library("import", tmp_path, "novels")
    assert len(embedded()) == 2  # One check for each book.
    assert contents() == before
    assert library.sources() == ["novels", "orchard.pdf"]
    best = library.rows("search", "thimble")[0]
    assert [row["citation"] for row in library.rows("show", best["id"])] == ["Orchard, page 7", "Orchard, page 8"]
    assert library("import", tmp_path, "novels").stdout.count("Unchanged") == 2


def test_import_embeds_anew_what_another_embedder_made(library, chroma_server):
    foreign_collection(chroma_server, "novels", lambda text: [1.0, 0.0, 0.0])
    library("import", chroma_server, "novels")
    assert "thimble" in nearest_to("thimble")
