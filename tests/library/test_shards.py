import numpy as np
import pytest

from lessy_tui.features.library import index, shards, vectors
from lessy_tui.features.library.chroma import open_client
from lessy_tui.features.library.chunk import Chunk
from lessy_tui.features.library.shelf import open_shelf

SIZE = 40


@pytest.fixture
def shelf(monkeypatch):
    monkeypatch.setattr(shards, "PASSAGES", SIZE)
    with open_shelf("books", create=True) as shelf:
        maker = vectors.record_maker(shelf, None, "made-up", "")
        with shelf.db:
            vectors.keep_only(shelf, maker)
        yield shelf


def add(shelf, number, size, server=None):
    """A book whose vectors lie close together, as a real one's do."""
    chance, texts = np.random.default_rng(number), [f"{number} {each}" for each in range(size)]
    book = shelf.stage(f"/{number}", str(number), str(number), "", "", map(Chunk, texts))
    made = vectors.unit(chance.standard_normal(16, "f4") + chance.standard_normal((size, 2, 16), "f4") / 2)
    vectors.store(shelf, shelf.state().embedder, zip(texts, made, strict=True))
    with index.open_index(shelf, server) as opened:
        opened.change([book], [])
    return made[0]


def stored(place, shelf):
    """The number of vectors in each of the shelf's collections, by what follows the shelf's token in its name."""
    client, token = open_client(place), shelf.state().token
    counts = {each.name.partition(token)[2]: each.count() for each in client.list_collections() if token in each.name}
    client.close()
    return counts


@pytest.mark.parametrize("count", [1, 60, 1000])
@pytest.mark.parametrize("read_only", [False, True])
def test_the_nearest_are_those_of_the_whole_shelf(shelf, count, read_only):
    queries = np.array([add(shelf, number, 30)[0] for number in range(8)][1::4])
    windows = [(passage, row) for passage, rows in vectors.of_books(shelf, 1, shelf.books()) for row in rows]
    closest = [sorted(windows, key=lambda each: -vectors.unit(each[1]) @ query)[:count] for query in queries]
    shelf.db.execute(f"PRAGMA query_only = {read_only}")
    with index.open_index(shelf, None) as opened:
        found = opened.nearest(queries, count)
    assert sorted(found) == sorted({passage for each in closest for passage, _ in each})
    assert found[0] == closest[0][0][0]


def test_a_writer_holds_one_shard_at_a_time(shelf, monkeypatch):
    from chromadb import Collection

    written, upsert = {}, Collection.upsert

    def note(collection, *arguments):
        written.setdefault(collection._client, set()).add(collection.name)
        upsert(collection, *arguments)

    monkeypatch.setattr(Collection, "upsert", note)
    add(shelf, 1, 3 * SIZE)
    assert [len(names) for names in written.values()] == [1, 1, 1, 1]
    *earlier, _ = written
    assert not any(hasattr(client, "bindings") for client in earlier)  # Which hold Chroma's memory.


def test_a_shard_goes_with_its_last_book(shelf, home):
    add(shelf, 1, 2 * SIZE)
    query = add(shelf, 2, 5)
    with index.open_index(shelf, None) as opened:
        opened.change([], shelf.books_from("/1"))
        assert sorted(opened.nearest(query, 100)) == [81, 82, 83, 84, 85]
    assert stored(home / "data/library/books/chroma", shelf) == {"-2": 10}


def test_a_missing_shard_is_built_again(shelf, home):
    query, folder = add(shelf, 1, 2 * SIZE), home / "data/library/books/chroma"
    index._OPEN.pop(folder).shards.close()
    client = open_client(folder)
    client.delete_collection(f"lessy-books-{shelf.state().token}-1")
    client.close()
    with index.open_index(shelf, None) as opened:
        assert len(opened.nearest(query, 1000)) == 2 * SIZE


def test_a_rebuild_clears_a_server_of_this_shelf_and_no_other(shelf, chroma_server):
    query, client = add(shelf, 1, SIZE, chroma_server), open_client(chroma_server)
    for name in (f"lessy-books-{shelf.state().token}", f"lessy-books-{shelf.state().token}-7", "lessy-books-other-0"):
        client.create_collection(name, embedding_function=None)
    with shelf.db:  # As a Lessy that kept one collection left it.
        shelf.db.execute("UPDATE state SET indexed_in = ?, revision = revision + 1", [chroma_server])
    with index.open_index(shelf, chroma_server) as opened:
        assert len(opened.nearest(query, 1000)) == SIZE
    assert stored(chroma_server, shelf) == {"-0": 2 * SIZE - 2, "-1": 2}
    client.delete_collection("lessy-books-other-0")
    client.close()
