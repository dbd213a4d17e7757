import functools
import http.server
import threading

import pytest

from tests.support.books import LIGHTHOUSE, ORCHARD, prose
from tests.support.scripted import EMBEDDER, Model, embed


def test_a_search_gives_the_passage_and_its_place(filled, embedded):
    assert all(text.startswith("search_document: ") for text in embedded())
    best = filled.rows("search", "sailors drying boots")[0]
    assert (best["source"], best["citation"]) == ("the_lighthouse.txt", "The lighthouse, Chapter 2: The Visitor")
    assert all(text.startswith("search_query: ") for text in embedded())
    assert [row["chapter"] for row in filled.rows("show", best["id"])] == ["Chapter 1: The Lamp", best["chapter"]]
    assert "dry his boots" in filled("search", "boots", "--limit", "1").stdout


@pytest.mark.parametrize("query", ['"', "NEAR(a b) OR * -x:", "the of", "\x1b[2Jpears", "灯塔", "word " * 3000])
def test_any_query_is_only_text(filled, query):
    assert len(filled.rows("search", "--limit", "2", query)) == 2


def test_a_book_is_named_loosely_and_an_unknown_name_is_refused(filled):
    for name in ("Lighthouse", "the lihgthouse novel", "THE_LIGHTHOUSE.TXT"):
        assert {row["source"] for row in filled.rows("search", "pears", "-s", name)} == {"the_lighthouse.txt"}
    assert len(filled.rows("search", "pears", "-s", "orchard or lighthouse")) == 3
    assert "No book is called `Moby Dick`" in filled("search", "whale", "-s", "Moby Dick", fails=True).stderr


def test_only_what_changed_is_embedded_again(filled, folder, embedded):
    embedded()
    assert filled("add", folder).stdout.count("Unchanged") == 2
    assert embedded() == []
    (folder / "the_lighthouse.txt").write_text(LIGHTHOUSE.replace("boots", "mittens"), encoding="utf-8")
    assert "Replaced: the_lighthouse.txt" in filled("add", folder).stdout
    assert ["mittens" in text for text in embedded()] == [True]
    assert not any("boots" in row["text"] for row in filled.rows("search", "boots"))


def test_a_language_once_given_is_kept(filled, folder):
    assert filled("add", folder, "--language", "deu").stdout.count("Replaced") == 2
    assert filled("add", folder).stdout.count("Unchanged") == 2


def test_a_moved_folder_is_not_indexed_twice(filled, folder):
    assert filled("add", folder.rename(folder.with_name("moved"))).stdout.count("Unchanged") == 2
    assert filled.sources() == ["orchard.txt", "the_lighthouse.txt"]


def test_one_bad_file_stops_nothing_and_a_bad_edit_keeps_the_old_text(library, folder):
    (folder / "broken.pdf").write_bytes(b"%PDF-1.4 and no more")
    (folder / "cover.jpg").write_bytes(b"\xff\xd8")
    complaints = library("add", folder, "missing.txt", fails=True).stderr
    assert all(name in complaints for name in ("broken.pdf", "cover.jpg", "missing.txt"))
    (folder / "orchard.txt").write_text("")
    assert "no text" in library("add", folder / "orchard.txt", fails=True).stderr
    assert "thimble" in library.rows("search", "thimble")[0]["text"]


def test_a_url_is_added(library, folder):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        address = f"http://me:secret@127.0.0.1:{server.server_port}"
        result = library("add", f"{address}/orchard.txt", f"{address}/gone.txt", fails=True)
        server.shutdown()
    assert "404" in result.stderr
    assert library.sources() == ["orchard.txt"]
    assert "secret" not in result.output + library("list", "--json").output


def test_a_copy_shows_once_and_like_records_all_show(library, folder):
    (folder / "backup").mkdir()
    (folder / "backup/orchard.txt").write_text(ORCHARD)
    for name in ("Alder", "Birch"):
        (folder / f"{name}.txt").write_text(f"{prose(1, 1)} Signed by {name}.")
    library("add", folder)
    assert sum("thimble" in row["text"] for row in library.rows("search", "silver thimble")) == 1
    assert {row["source"] for row in library.rows("search", "Alder Birch", "-n", "2")} == {"Alder.txt", "Birch.txt"}


def test_a_books_own_words_and_a_rare_word_come_first_among_many(library, tmp_path):
    for seed in range(3):
        (tmp_path / f"{seed}.txt").write_text(prose(seed, 60))
    (tmp_path / "note.txt").write_text(f"{prose(0, 1)} The zeppelin left. To be there or not to be.")
    library("add", tmp_path)
    phrase = " ".join(prose(1, 60).split("\n\n")[30].split()[3:8])
    assert phrase in library.rows("search", phrase)[0]["text"]
    assert library.rows("search", "where are zeppelins")[0]["source"] == "note.txt"


def test_words_find_their_passage_when_the_vectors_mislead(filled, ollama):
    ollama.routes["/api/embed"] = lambda body: (200, {"embeddings": [embed(ORCHARD) for _ in body["input"]]})
    assert "boots" in filled.rows("search", "stove sailor courtesy")[0]["text"]


def test_remove_takes_only_what_was_named(filled, folder):
    (folder / "orchard notes.txt").write_text("Prune in February.")
    filled("add", folder)
    assert "No book is called" in filled("remove", "orchid", fails=True).stderr
    assert "matches 3 books" in filled("remove", folder, fails=True).stderr
    filled("remove", "Orchard")
    assert filled.sources() == ["orchard notes.txt", "the_lighthouse.txt"]
    assert not any("thimble" in row["text"] for row in filled.rows("search", "thimble"))
    filled("remove", "--all")
    assert "lessy library add" in filled("search", "thimble", fails=True).stderr


def test_collections_are_apart(library, folder, home):
    library("add", folder / "orchard.txt", "-C", "Garden")
    assert library.rows("search", "pears", "-C", "garden")[0]["source"] == "orchard.txt"
    assert "Other collections: garden" in library("search", "pears", fails=True).stderr
    assert "cannot name a collection" in library("add", folder, "-C", "../out", fails=True).stderr
    assert (home / "data" / "library").stat().st_mode & 0o077 == 0


def test_a_missing_embedder_is_pulled_only_on_request(library, folder, ollama):
    ollama.pullable[EMBEDDER] = ollama.models.pop(EMBEDDER)
    assert "--yes" in library("add", folder).stderr
    assert EMBEDDER not in ollama.models and library.rows("list")[0]["embedder"] == ""
    library("update", "--yes")
    assert library.rows("list")[0]["embedder"] == "nomic-embed-text"


def test_another_embedder_needs_a_reindex_which_keeps_the_ids(filled, folder, ollama, home):
    before = filled.rows("search", "thimble")[0]["id"]
    ollama.models["other:latest"] = Model(["embedding"], digest="f" * 64)
    ollama.routes["/api/embed"] = lambda body: (200, {"embeddings": [[*embed(t), 0.0] for t in body["input"]]})
    (home / "config.yaml").write_text("embedding_model: other")
    for command in (("search", "thimble"), ("add", folder)):
        assert "lessy library reindex" in filled(*command, fails=True).stderr
    assert filled.rows("search", "thimble", "--yes")[0]["id"] == before
    assert filled.rows("list")[0]["embedder"] == "other"


def test_a_new_digest_matters_only_if_the_vectors_differ(filled, ollama):
    ollama.models[EMBEDDER].digest = "1" * 64
    assert filled.rows("search", "thimble")
    ollama.models[EMBEDDER].digest = "2" * 64
    ollama.routes["/api/embed"] = lambda body: (200, {"embeddings": [embed(t)[::-1] for t in body["input"]]})
    assert "has changed" in filled("search", "thimble", fails=True).stderr


def test_the_embedder_gets_plain_punctuation_and_the_reader_the_original(library, tmp_path, embedded):
    (tmp_path / "a.txt").write_text("“It’s late”—said the café’s owner.", encoding="utf-8")
    library("add", tmp_path)
    assert embedded() == ["""search_document: "It's late" - said the cafe's owner."""]
    assert library.rows("search", "cafe")[0]["text"] == "“It’s late”—said the café’s owner."


def test_no_text_is_cut_off_by_a_small_embedder(library, folder, ollama, embedded):
    ollama.models[EMBEDDER].window = 30
    library("add", folder)
    assert any(len(text) <= 120 and "by the stove" in text for text in embedded())


def test_a_real_embedder_finds_a_paraphrase(real_ollama, library, folder, home, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", real_ollama.url)
    (home / "config.yaml").write_text(f"embedding_model: {real_ollama.embedding_model}")
    library("add", folder)
    assert "drowned sailor" in library.rows("search", "a polite ghost of a seaman wants warm shoes")[0]["text"]
    assert library.rows("search", "insects feasting on fruit")[0]["source"] == "orchard.txt"
