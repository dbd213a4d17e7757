import pytest

from lessy_tui.backends.connect import connected
from lessy_tui.errors import LessyError
from lessy_tui.settings.address import address_of, module_backend
from lessy_tui.settings.config import BackendConfig
from tests.support.chats import asking, reply_to
from tests.support.scripted import ScriptedOllama


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        ("box", "http://box:11434"),
        (' "box:9000" ', "http://box:9000"),
        (":9000", "http://127.0.0.1:9000"),
        ("[::1]", "http://[::1]:11434"),
        ("http://box", "http://box"),
        ("https://box/llm/", "https://box/llm"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("::", "http://[::1]:11434"),
        ("https://ada:secret@box:8443", "https://box:8443"),
    ],
)
def test_every_form_of_ollama_host(monkeypatch, host, url):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert address_of(BackendConfig()).url == url


@pytest.mark.parametrize("url", ["box:port", "box:99999", "ftp://box", "two words", "http://ada:secret@[box"])
def test_a_bad_address_is_named_without_its_password(url):
    with pytest.raises(LessyError, match="is not a server address") as caught:
        address_of(BackendConfig(url=url))
    assert "secret" not in str(caught.value)


async def keys_sent(scripted, settings):
    scripted.requests.clear()
    async with connected(settings) as server:
        await server.models()
        await reply_to(server, asking())
    return {request.headers.get("authorization") for request in scripted.requests}


async def test_the_usual_keys_go_only_to_the_hosts_they_were_set_for(ollama, monkeypatch):
    monkeypatch.setenv("OLLAMA_API_KEY", "for-ollama")
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    other = ScriptedOllama()
    try:
        assert await keys_sent(ollama, BackendConfig()) == {"Bearer for-ollama"}
        assert await keys_sent(other, BackendConfig(url=other.url)) == {None}
        assert await keys_sent(other, BackendConfig(kind="openai", url=other.url)) == {None}
        monkeypatch.setenv("OPENAI_BASE_URL", f"{other.url}/v1")
        assert await keys_sent(other, BackendConfig(kind="openai")) == {"Bearer for-openai"}
    finally:
        other.close()


async def test_a_login_in_the_address_is_sent_but_not_shown(ollama):
    settings = BackendConfig(url=ollama.url.replace("//", "//ada:secret@"))
    assert await keys_sent(ollama, settings) == {"Basic YWRhOnNlY3JldA=="}


async def test_loopback_never_goes_through_a_proxy(ollama, monkeypatch, dead_url):
    monkeypatch.setenv("HTTP_PROXY", dead_url)
    monkeypatch.setenv("ALL_PROXY", dead_url)
    await keys_sent(ollama, BackendConfig())
    assert len(ollama.chats) == 1


MINE = BackendConfig(kind="openai", url="https://mine.example/v1", api_key_env="MY_KEY")


def test_a_module_inherits_the_key_on_the_same_host_only():
    assert module_backend(None, MINE) == MINE
    assert module_backend(BackendConfig(kind="openai"), MINE) == MINE
    for url in ("https://other.example/v1", "http://mine.example/v1", "https://mine.example:444/v1"):
        assert module_backend(BackendConfig(kind="openai", url=url), MINE).api_key_env is None


@pytest.mark.parametrize("variable", ["MY_KEY", "my_key", "OLLAMA_API_KEY", "OPENAI_API_KEY"])
def test_a_module_cannot_name_the_users_key_for_another_host(variable):
    with pytest.raises(LessyError, match="not set for"):
        module_backend(BackendConfig(kind="openai", url="https://other.example", api_key_env=variable), MINE)
