import base64
import json

import pytest

from tests.support.scripted import Reply

KEY = "sk-0f3a9c7e51d24b68"
NOTE_CONNECTIONS = """
import sys
def note(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo"):
        address = arguments[:2] if event == "socket.getaddrinfo" else arguments[1][:2]
        with open("connections", "a") as file:
            print(*(part.decode() if isinstance(part, bytes) else part for part in address), sep=":", file=file)
sys.addaudithook(note)
"""


@pytest.mark.parametrize("form", ["variable", "address"])
def test_a_key_reaches_the_server_and_nothing_else(lessy, ollama, home, monkeypatch, form):
    if form == "variable":
        monkeypatch.setenv("OLLAMA_API_KEY", KEY)
        sent = KEY
    else:
        monkeypatch.setenv("OLLAMA_HOST", ollama.url.replace("//", f"//me:{KEY}@"))
        sent = base64.b64encode(f"me:{KEY}".encode()).decode()
    said = f"{KEY} in the header {sent} is wrong"
    ollama.script("Fine.", Reply(status=401, error=said), Reply("Half", garbage=said.encode()))
    results = [lessy("run", "--json", "One"), lessy("run", "-c", "-v", "Two"), lessy("run", "-c", "Three")]
    results += [lessy("sessions", "export", "--format", "json"), lessy("doctor")]
    assert sent in ollama.requests[0].headers["authorization"]
    files = [path for path in home.rglob("*") if path.is_file()]
    assert any(path.parent.name == "failures" for path in files)
    written = [path.read_bytes().decode("latin-1") for path in files] + [each.stdout + each.stderr for each in results]
    assert [text[:300] for text in written if KEY in text or sent in text] == []


def test_only_the_configured_server_is_contacted(lessy, ollama):
    (lessy.folder / "owls.txt").write_text("Barn owls hunt by ear.")
    for command in (["run", "Hello"], ["doctor"], ["library", "add", "owls.txt"]):
        assert lessy(*command, before=NOTE_CONNECTIONS).returncode == 0
    found = lessy("library", "search", "owls", "--json", before=NOTE_CONNECTIONS)
    assert json.loads(found.stdout)["source"] == "owls.txt"
    assert set((lessy.folder / "connections").read_text().split()) == {ollama.url.removeprefix("http://")}
