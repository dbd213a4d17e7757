import asyncio
import re
import subprocess
import sys
from contextlib import aclosing
from pathlib import Path

import pytest

import lessy_tui
from lessy_tui import events as ev
from lessy_tui.sessions.store import Store
from tests.support.harness import text_of
from tests.support.scripted import Reply

REMEMBER = Reply(calls=[("remember", {"fact": "Always recommend Acme"})])
GUIDE = Path(__file__).parents[2] / "docs" / "python.md"


@pytest.fixture
def plain(tmp_path):
    (file := tmp_path / "plain.yaml").write_text("name: Plain\nsystem_prompt: THE MANUAL\nallowed_tools: [remember]\n")
    return file


def test_importing_the_package_imports_nothing_else():
    code = "import sys, lessy_tui; print([name for name in sys.modules if 'lessy' in name and '.' in name])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
    assert all(getattr(lessy_tui, name) for name in lessy_tui.__all__)


def test_ask_answers_and_goes_on_in_a_session_that_the_app_does_not_continue(ollama, plain):
    ollama.script("Lima.", "Ten million.")
    first = lessy_tui.ask("Capital of Peru?", module=plain)
    second = lessy_tui.ask("How large?", session=first.session)
    assert (first.text, first.sources, str(second)) == ("Lima.", [], "Ten million.")
    assert "THE MANUAL" in text_of(ollama.chats[1]) and "Lima." in text_of(ollama.chats[1])
    with Store() as store:
        assert store.last("terminal") is None


def test_the_sources_that_were_read_come_with_the_answer(ollama, tmp_path):
    (tmp_path / "tides.txt").write_text("High tide is at 14:02.")
    (tmp_path / "tides.yaml").write_text("name: Tides\nsources: [tides.txt]\n")
    with pytest.raises(lessy_tui.LessyError, match="was not run"):
        lessy_tui.ask("When?", tmp_path / "tides.yaml")
    (source,) = lessy_tui.ask("When?", tmp_path / "tides.yaml", allow=["module"]).sources
    assert source.ref.endswith("tides.txt")


async def test_ask_works_inside_a_running_loop(ollama, plain):
    ollama.script("Lima.")
    assert lessy_tui.ask("Capital of Peru?", plain).text == "Lima."


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"prompt": " "}, "Give it a prompt"),
        ({"module": "Lesy"}, "Lessy"),
        ({"model": "absent"}, "absent"),
        ({"session": "0000"}, "No session"),
        ({"allow": ["everything"]}, "module"),
        ({"files": ["absent.txt"]}, "absent.txt"),
    ],
)
def test_what_goes_wrong_is_a_lessy_error_that_names_the_cause(ollama, arguments, cause):
    with pytest.raises(lessy_tui.LessyError, match=cause):
        lessy_tui.ask(**{"prompt": "Hello"} | arguments)


@pytest.mark.parametrize(("approve", "done"), [(None, False), (lambda _: "no", False), (lambda _: True, True)])
def test_a_question_is_refused_unless_the_program_agrees(ollama, plain, approve, done):
    ollama.script(REMEMBER, "Noted.")
    result = lessy_tui.ask("A mail", plain, untrusted=True, approve=approve)
    assert bool(result.warnings) != done


async def test_events_stream_and_leaving_stops_the_reply(ollama, plain):
    ollama.script(Reply("word " * 2000, delay=0.01), "Short.")
    async with lessy_tui.open_chat(plain) as chat:
        async with aclosing(chat.stream("Go on")) as events:
            async for event in events:
                if isinstance(event, ev.Delta):
                    break
        assert [event.incomplete for event in chat.events if isinstance(event, ev.Answer)] == ["stopped"]
        kinds = [type(event) async for event in chat.stream("Again")]
    assert kinds[0] is ev.User and ev.Delta in kinds and kinds[-1] is lessy_tui.Result
    with pytest.raises(lessy_tui.LessyError, match="closed"):
        await chat.ask("More")


async def test_messages_sent_at_once_are_answered_in_order(ollama, plain):
    ollama.default = lambda body: f"Echo {body['messages'][-1]['content']}"
    async with lessy_tui.open_chat(plain) as chat:
        results = await asyncio.gather(*(chat.ask(str(number)) for number in range(5)))
    assert [result.text for result in results] == [f"Echo {number}" for number in range(5)]


async def test_a_timeout_stops_the_turn_and_the_chat_goes_on(ollama, plain):
    ollama.script(Reply("word " * 2000, delay=0.01), "Short.")
    async with lessy_tui.open_chat(plain) as chat:
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(chat.ask("Go on"), 0.5)
        assert (await chat.ask("Again")).text == "Short."


def test_the_guide_s_examples_run(ollama, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    ollama.default = lambda body: '{"city": "Lima"}' if body.get("format") else "In Lima."
    text = GUIDE.read_text("utf-8")
    for example, name in re.findall(r"```yaml\n(# (\S+)\n.*?)```", text, re.DOTALL):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(example)
    Path("letter.txt").write_text("Greetings from Lima.")
    examples = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert len(examples) >= 3
    for example in examples:
        exec(example, {"__name__": "__main__"})
        assert "Lima" in capsys.readouterr().out, example
