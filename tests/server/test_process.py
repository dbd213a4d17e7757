import signal
import socket
import subprocess
import threading
from contextlib import contextmanager

import openai
import pytest
from click.testing import CliRunner

from lessy_tui.cli.main import main
from lessy_tui.core import events as ev
from lessy_tui.sessions.store import Store
from tests.support.harness import text_of
from tests.support.scripted import Reply
from tests.support.terminal import LESSY, eventually

STORY = [{"role": "user", "content": "A story"}]


@contextmanager
def lessy_serve(port=0):
    pipe = subprocess.PIPE
    with subprocess.Popen([*LESSY, "serve", "--port", str(port)], stdout=pipe, stderr=pipe, text=True) as process:
        try:
            url, key = (process.stdout.readline().split()[-1] for _ in range(2))
            with openai.OpenAI(base_url=url, api_key=key, max_retries=0) as client:
                yield process, client
        finally:
            process.kill()


def test_a_kill_loses_nothing_and_the_caller_goes_on_after_a_restart(ollama):
    ollama.script(Reply("Once upon a time", hold=threading.Event()), Reply("They all", hold=threading.Event()))
    with lessy_serve() as (process, client), Store() as store:
        stream = client.chat.completions.create(model="Plain", messages=STORY, stream=True)
        eventually(lambda: ollama.chats and store.read().partial())
        process.kill()
        with pytest.raises(Exception, match=r"(?i)connection"):
            list(stream)
        last = store.resume(store.read().id).events[-1]
        assert (last.text, last.incomplete) == ("Once upon a time", "interrupted")

    history = [*STORY, {"role": "assistant", "content": last.text}, {"role": "user", "content": "Go on"}]
    with lessy_serve(client.base_url.port) as (process, again), Store() as store:
        assert again.api_key != client.api_key
        stream = again.chat.completions.create(model="Plain", messages=history, stream=True)
        next(chunk for chunk in stream if chunk.choices[0].delta.content)
        process.send_signal(signal.SIGTERM)
        with pytest.raises(openai.APIError, match="stopped"):
            list(stream)
        assert (process.wait(20), process.stderr.read()) == (0, "")
        answers = [event for event in store.read().events if isinstance(event, ev.Answer)]
    assert "Once upon a time" in text_of(ollama.chats[1])
    assert answers[-1].incomplete == "stopped"


def test_a_port_that_is_taken_gives_a_message(ollama):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = CliRunner().invoke(main, ["serve", "--port", str(taken.getsockname()[1])])
    assert result.exit_code == 1 and "--port" in result.output
