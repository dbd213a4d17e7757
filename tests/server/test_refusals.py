import httpx
import pytest

from lessy_tui.server import app, guard

HELLO = {"model": "Plain", "messages": [{"role": "user", "content": "Hello"}]}


@pytest.fixture
async def http(start):
    client = await start(host_names=["box.test"])
    headers = {"Authorization": f"Bearer {client.api_key}"}
    async with httpx.AsyncClient(base_url=str(client.base_url), headers=headers, trust_env=False) as http:
        yield http


def saying(content, role="user"):
    return HELLO | {"messages": [{"role": role, "content": content}]}


async def test_who_may_call(http, ollama):
    own = f"http://127.0.0.1:{http.base_url.port}"
    cases = [
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer the-kez"}, 401),
        ({"Authorization": "Bearer clé".encode()}, 401),
        ({"Host": "other.test"}, 403),
        ({"Host": "localhost.other.test:80"}, 403),
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": own}, 200),
        ({"Host": "localhost:9000"}, 200),
        ({"Host": "box.test:9000"}, 200),
    ]
    for headers, status in cases:
        assert (await http.get("models", headers=headers)).status_code == status, headers
        assert (await http.post("chat/completions", json=HELLO, headers=headers)).status_code == status, headers
    assert len(ollama.chats) == 3


async def test_bad_requests_are_told_the_cause(http, ollama):
    cases = [
        ({"model": "Plain"}, "messages"),
        (HELLO | {"messages": []}, "messages"),
        (HELLO | {"temperature": "hot"}, "temperature"),
        (HELLO | {"n": 2}, "`n`"),
        (HELLO | {"tool_choice": "required"}, "own tools"),
        (HELLO | {"response_format": {"type": "json_schema", "json_schema": {"schema": {"type": 3}}}}, "Schema"),
        (saying("Hi", "assistant"), "last message"),
        (saying("  "), "no text"),
        (saying([{"type": "image_url", "image_url": {"url": f"{ollama.url}/cat.png"}}]), "does not fetch"),
        (saying([{"type": "input_audio"}]), "input_audio"),
    ]
    for body, cause in cases:
        reply = await http.post("chat/completions", json=body)
        assert reply.status_code == 400 and cause in reply.json()["error"]["message"], body
    for data in (b"", b"{", b"\xff", b'{"x":' + b"[" * 100_000, b'{"model": "\\ud800"}'):
        assert (await http.post("chat/completions", content=data)).status_code == 400
    assert "/v1/models" in (await http.post("embeddings")).json()["error"]["message"]
    assert not ollama.requests


async def test_past_a_limit_comes_a_refusal(http, monkeypatch):
    async def pieces():
        for _ in range(3):
            yield b" " * 500

    monkeypatch.setattr(guard, "LARGEST_REQUEST", 1000)
    for content in (b" " * 1001, pieces()):
        assert (await http.post("chat/completions", content=content)).status_code == 413
    monkeypatch.setattr(app, "MOST_REQUESTS", 0)
    assert (await http.post("chat/completions", json=HELLO)).status_code == 429


async def test_a_message_names_no_file_of_this_machine(http, ollama, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("PRIVATE")
    await http.post("chat/completions", json=saying("Read @notes.txt"))
    assert "PRIVATE" not in str(ollama.chats[0])
    (tmp_path / "own.yaml").write_text("name: Own\n")
    assert (await http.post("chat/completions", json=HELLO | {"model": "own.yaml"})).status_code == 404
