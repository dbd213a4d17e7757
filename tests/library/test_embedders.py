"""The embedder on a server of its own, and the library without one."""

import pytest

from tests.support.scripted import EMBEDDER, ScriptedOllama

CHAT_SERVER = "backend: {{kind: openai, url: '{}/v1'}}\n"


@pytest.fixture
def second():
    server = ScriptedOllama()
    yield server
    server.close()


def embeds(server):
    return [sent for sent in server.requests if "embed" in sent.path]


@pytest.mark.parametrize("kind", ["ollama", "openai"])
def test_the_embedder_has_its_own_address_and_gets_no_key(library, folder, ollama, second, home, monkeypatch, kind):
    monkeypatch.setenv("CHAT_KEY", "secret")
    (home / "config.yaml").write_text(
        f"backend: {{kind: openai, url: '{ollama.url}/v1', api_key_env: CHAT_KEY}}\n"
        f"embedding_model: {EMBEDDER}\nembedding_backend: {{kind: {kind}, url: '{second.url}'}}"
    )
    library("add", folder)
    result = library("search", "drying boots", "-n", "1")
    assert "sailor" in result.stdout and result.stderr == ""
    assert embeds(second) and not ollama.requests
    assert not any("secret" in str(sent.headers) for sent in second.requests)


def test_with_no_embedder_it_works_by_keywords_and_says_so(library, folder, ollama, home):
    (home / "config.yaml").write_text("embedding_model: none")
    assert "keywords only" in library("add", folder).stderr
    result = library("search", "drying boots")
    assert "sailor" in result.stdout and "keywords only" in result.stderr
    assert "No passage has these words" in library("search", "zeppelin").stderr
    assert "keywords only" in library("list").stdout
    library("remove", "orchard")
    assert not ollama.requests and not (home / "data/library/books/chroma").exists()


@pytest.mark.parametrize("lacks", ["the model", "the route"])
def test_a_server_of_one_model_can_fill_a_library_and_an_embedder_joins_later(
    library, folder, ollama, second, home, lacks
):
    if lacks == "the model":
        del ollama.models[EMBEDDER]
    else:
        ollama.routes["/v1/embeddings"] = lambda body: (501, {"error": {"message": "Start it with --embeddings"}})
    settings = CHAT_SERVER.format(ollama.url) + f"embedding_model: {EMBEDDER}\n"
    (home / "config.yaml").write_text(settings)
    assert "embedding_backend" in library("add", folder).stderr
    before = library.rows("search", "thimble")
    assert [row["source"] for row in before] == ["orchard.txt"]

    (home / "config.yaml").write_text(f"{settings}embedding_backend: {{kind: ollama, url: '{second.url}'}}")
    after = library.rows("search", "thimble")
    assert len(after) == 3 and after[0]["id"] == before[0]["id"]
    assert library("search", "thimble").stderr == ""


def test_while_the_embedder_fails_searches_go_on_and_see_edits(filled, folder, ollama):
    ollama.routes["/api/embed"] = lambda body: (500, {"error": "the runner crashed"})
    (folder / "orchard.txt").write_text("The plums failed.")
    result = filled("search", "plums or thimble")
    assert "plums" in result.stdout and "thimble" not in result.stdout
    assert "keywords only" in result.stderr and "runner crashed" in result.stderr
    del ollama.routes["/api/embed"]
    assert len(filled.rows("search", "plums")) == 3
