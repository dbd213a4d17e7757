"""Kills `lessy run` at random moments. LESSY_KILLS sets how many times."""

import json
import os
import random
import signal
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner

from lessy_tui.cli.main import main
from lessy_tui.sessions.events_json import event_json
from tests.support.scripted import Handler, Reply

KILLS = int(os.environ.get("LESSY_KILLS", 4))
WORD_SECONDS = 0.02
LONG_REPLY = " ".join(f"w{number}" for number in range(90))
READER = "{name: Reader, allowed_tools: [web_fetch], query: 'Read {input}'}"
FILES = {
    "turn": "{name: Reader, allowed_tools: [web_fetch]}",
    "pipeline": f"[{READER}, {{name: Writer, query: Write}}]",
}

pytestmark = pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="needs POSIX signals")


@pytest.fixture
def written(ollama, home, monkeypatch):
    """Scripts a slow fetch and a slow reply, and gives the moment at which each word of the latest reply went out."""
    words = []

    def reply(body):
        words.clear()
        if body.get("tools") and body["messages"][-1]["role"] != "tool":
            return Reply(calls=[("web_fetch", {"url": f"{ollama.url}/page"})])
        return Reply(LONG_REPLY, delay=WORD_SECONDS)

    def page(_):
        ollama.closing.wait(0.3)
        return 200, {"tide": "high"}

    def line(handler, value, send=Handler.line):
        send(handler, value)
        if text := value.get("message", {}).get("content"):
            words.append((time.monotonic(), text))

    ollama.default, ollama.routes["/page"] = reply, page
    (home / "config.yaml").write_text("web: {allow_hosts: [127.0.0.1]}")
    monkeypatch.setattr(Handler, "line", line)
    return words


def kill_at_random(arguments, chance, how, kind):
    """Returns the events that were printed, and the moment of the kill."""
    # Waiting for an event first reaches the brief stages as often as the long ones.
    stages = [("session", 1, 0.2), ("model_request", 1, 0.05), ("tool_call", 1, 0.3), ("tool_result", 1, 2.0)]
    if kind == "pipeline":
        stages += [("answer", 1, 0.05), ("model_request", 3, 2.0)]
    awaited, times, spread = chance.choice(stages)
    with subprocess.Popen(
        [sys.executable, "-m", "lessy_tui", *arguments], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    ) as lessy:
        printed = []
        while sum(event["type"] == awaited for event in printed) < times:
            printed.append(json.loads(lessy.stdout.readline()))
        time.sleep(chance.uniform(0, spread))
        moment = time.monotonic()
        lessy.send_signal(how)
        printed += [json.loads(line) for line in lessy.stdout if line.endswith(b"\n")]
    return printed, moment


@pytest.mark.parametrize("number", range(KILLS))
def test_a_kill_loses_nothing_and_the_session_goes_on(number, store, ollama, written, tmp_path):
    kind, how = list(FILES)[number % 2], (signal.SIGKILL, signal.SIGHUP)[number // 2 % 2]
    module = tmp_path / f"{kind}.yaml"
    module.write_text(FILES[kind])
    arguments = ["run", "--json", "-m", str(module), f"{ollama.url}/page"]
    printed, moment = kill_at_random(arguments, random.Random(number), how, kind)
    due = "".join(text for sent, text in written if sent < moment - 1)

    log = store.resume(printed[0]["id"])
    stored = [json.loads(event_json(event)) for event in log.events]
    assert stored[: len(printed)] == printed
    answers = [event["text"] for event in stored if event["type"] == "answer"]
    assert all(LONG_REPLY.startswith(answer) for answer in answers)
    assert not due or answers[-1].startswith(due) or due == LONG_REPLY in answers
    assert len(answers) <= sum(event["type"] == "user" for event in stored)

    ollama.default = "Still here."
    result = CliRunner().invoke(main, ["run", "--session", log.id, "Go on."], catch_exceptions=False)
    assert (result.exit_code, result.stdout.strip().splitlines()[-1]) == (0, "Still here.")
    messages = ollama.chats[-1]["messages"]
    assert sum(len(m.get("tool_calls", [])) for m in messages) == sum(m["role"] == "tool" for m in messages)
