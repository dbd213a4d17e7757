"""A search sees a folder as it is now."""

import asyncio
import os
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest
from filelock import FileLock

from lessy_tui.core.module import Module
from lessy_tui.core.tool import ToolContext
from lessy_tui.features.library import intake, updating
from lessy_tui.features.library.shelf import open_shelf
from lessy_tui.features.library.tools import local_document_search
from lessy_tui.settings.config_file import load_config
from tests.support.books import LIGHTHOUSE, ORCHARD, prose
from tests.support.scripted import embed


def found(library, query):
    return [(row["source"], row["text"]) for row in library.rows("search", query) if query in row["text"]]


def by_tool(query):
    return asyncio.run(local_document_search.run(ToolContext(load_config(), Module(name="M"), None), {"query": query}))


def test_edits_new_files_renames_and_deletions_are_seen(filled, folder, embedded):
    (folder / "deep").mkdir()
    (note := folder / "deep/fee.md").write_text("The fee is 40 euros.")
    assert found(filled, "fee") == [("fee.md", "The fee is 40 euros.")]

    before = note.stat()
    note.write_text("The fee is 65 euros.")
    os.utime(note, ns=(before.st_atime_ns, before.st_mtime_ns))  # Neither its size nor its date gives it away.
    assert found(filled, "fee") == [("fee.md", "The fee is 65 euros.")]

    embedded()
    note = note.rename(folder / "berth.md")
    assert found(filled, "fee") == [("berth.md", "The fee is 65 euros.")]
    assert not any(text.startswith("search_document") for text in embedded())
    assert [book["title"] for book in filled.rows("list")] == ["Berth", "Orchard", "The lighthouse"]

    note.unlink()
    (folder / "orchard.txt").write_text("")
    assert found(filled, "fee") == found(filled, "thimble") == []
    assert filled.sources() == ["the_lighthouse.txt"]


def test_the_last_note_can_be_deleted_and_another_written(filled, folder):
    for file in folder.iterdir():
        file.unlink()
    assert "empty" in filled("search", "thimble", fails=True).stderr
    (folder / "new.md").write_text("A thimble again.")
    assert found(filled, "thimble") == [("new.md", "A thimble again.")]


def test_unchanged_and_unreadable_files_are_not_opened_again(filled, folder, monkeypatch):
    (folder / "broken.pdf").write_bytes(b"%PDF-1.4 and no more")
    assert "broken.pdf" in filled("search", "thimble").stderr
    monkeypatch.setattr(intake, "_stage_file", None)
    assert filled("search", "thimble").stderr == ""


@pytest.mark.parametrize("leaves_a_mount_point", [False, True])
def test_a_missing_folder_loses_nothing(filled, folder, leaves_a_mount_point):
    away = folder.rename(folder.with_name("away"))
    if leaves_a_mount_point:
        folder.mkdir()
    result = filled("search", "thimble")
    assert "thimble" in result.stdout and "folder is missing" in result.stderr
    filled("update")
    assert len(filled.sources()) == 2
    away.replace(folder)
    assert filled("search", "thimble").stderr == ""


def test_a_disk_that_was_mounted_inside_the_folder_loses_nothing(filled, folder):
    (folder / "disk").mkdir()
    (folder / "disk/fee.md").write_text("The fee is 40 euros.")
    filled("update")
    with open_shelf("books") as shelf, shelf.db:
        shelf.db.execute("UPDATE files SET device = 'another' WHERE origin LIKE '%fee.md'")
    (folder / "disk/fee.md").unlink()
    assert found(filled, "fee")


def test_a_folder_that_became_a_link_is_not_indexed_twice(filled, folder):
    folder.symlink_to(folder.rename(folder.with_name("elsewhere")))
    (folder / "orchard.txt").write_text("The plums failed.")
    assert found(filled, "plums") and len(filled.sources()) == 2


def test_what_was_removed_stays_out(filled, folder):
    filled("remove", "orchard")
    (folder / "orchard.txt").write_text(ORCHARD + "More.")
    assert found(filled, "thimble") == []
    filled("add", folder / "orchard.txt")
    assert found(filled, "thimble")
    assert "No longer following" in filled("remove", folder, "--all").stdout
    (folder / "new.md").write_text("A thimble again.")
    assert "empty" in filled("search", "thimble", fails=True).stderr


def test_a_single_file_is_followed_but_outlives_its_deletion(library, folder):
    library("add", folder / "orchard.txt")
    (folder / "orchard.txt").write_text("The plums failed.")
    assert found(library, "plums")
    (folder / "orchard.txt").unlink()
    assert found(library, "plums")
    assert library.sources() == ["orchard.txt"]


def test_packages_and_settings_are_not_taken_from_a_folder(library, folder):
    for name in ("node_modules/a.js", "env/pyvenv.cfg", "env/a.py", ".git/a.txt", "keys.yaml", "src/a.py"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("word = 1")
    library("add", folder)
    assert library.sources() == ["a.py", "orchard.txt", "the_lighthouse.txt"]


def test_a_slow_embedder_delays_a_search_only_so_long(filled, folder, ollama, monkeypatch):
    def slow_for_passages(body):
        if body["input"][0].startswith("search_document"):
            ollama.closing.wait(30)
        return 200, {"embeddings": [embed(text) for text in body["input"]]}

    monkeypatch.setattr(updating, "SECONDS_BEFORE_A_SEARCH", 1.0)
    ollama.routes["/api/embed"] = slow_for_passages
    (folder / "orchard.txt").write_text("The plums failed.")
    output = by_tool("plums")
    assert output.passages[0].text == "The plums failed." and "thimble" not in output.written()
    assert output.text == "This search went by keywords only in 1 book." and "library update" in output.notice
    del ollama.routes["/api/embed"]
    assert by_tool("plums").notice == ""


def test_while_another_lessy_writes_a_deleted_file_is_not_shown(filled, folder, home, monkeypatch):
    monkeypatch.setattr(updating, "_PATIENCE", 0)
    (folder / "orchard.txt").unlink()
    (folder / "new.md").write_text("Words.")
    with FileLock(home / "data/library/books/writer.lock"):
        output = by_tool("thimble")
    assert "thimble" not in output.written() and "misses 1 new or changed file" in output.notice


@pytest.mark.parametrize("changed", ["65 euros", "40 dollars", "not 40 euros", "4.0 euros"])
def test_versions_that_differ_in_one_fact_both_show_with_their_dates(library, tmp_path, changed):
    for year, fee in ((2023, "40 euros"), (2025, changed)):
        (file := tmp_path / f"{year}.md").write_text(f"# Travel\n\n{prose(1, 1)} The meal allowance is {fee}.")
        os.utime(file, (0, datetime(year, 3, 1, 12).timestamp()))
    library("add", tmp_path)
    assert {row["modified"][:10] for row in library.rows("search", "meal allowance")} == {"2023-03-01", "2025-03-01"}
    for text in (by_tool("meal allowance").written(), library("search", "meal allowance").stdout):
        assert "2023.md, changed 2023-03-01" in text and "2025.md, changed 2025-03-01" in text


def test_files_of_format_1_are_read_again_where_they_exist(library, home, tmp_path):
    shutil.copytree(Path(__file__).with_name("format_1"), home / "data/library/books")
    (page := tmp_path / "orchard.txt").write_text("rope 12\nnails 7")
    with closing(sqlite3.connect(home / "data/library/books/shelf.db")) as db, db:
        db.execute("UPDATE books SET origin = ? || '/' || name", [str(tmp_path)])
    assert found(library, "nails") == [("orchard.txt", page.read_text())]
    assert found(library, "boots")
    library("add", tmp_path)
    assert library.sources() == ["orchard.txt", "the_lighthouse.txt"]


def test_a_newer_reader_that_agrees_keeps_the_ids(filled, monkeypatch, embedded):
    before = filled.rows("search", "boots")
    for module in (intake, intake.watched):
        monkeypatch.setattr(module, "VERSION", 99)
    embedded()
    assert filled.rows("search", "boots") == before
    assert not any(text.startswith("search_document") for text in embedded())
    with open_shelf("books") as shelf:
        assert all(":99/" in book.digest for book in shelf.books())


def test_a_library_of_format_2_opens(library, home):
    """Every later version must pass this with the file as it is."""
    shutil.copytree(Path(__file__).with_name("format_2"), home / "data/library/books")
    result = library("search", "drying boots")
    assert LIGHTHOUSE.splitlines()[-1] in result.stdout and "folder is missing" in result.stderr
    assert library.rows("search", "thimble")[0]["modified"].startswith("2025-03-")


def test_what_was_removed_stays_out_after_a_move(filled, folder):
    filled("remove", "orchard")
    moved = (folder / "orchard.txt").rename(folder / "trees.txt")
    assert found(filled, "thimble") == []
    moved.write_text(ORCHARD + "More.")
    assert found(filled, "thimble") == []
