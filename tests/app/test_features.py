"""What a feature can ask of the app: commands, a pager, attachments, diffs to approve and output that streams."""

import asyncio

import pytest

from lessy_tui.core import feature
from lessy_tui.core.backend import ToolSpec
from lessy_tui.core.events import Answer, Attachment, Notice, ToolResult, User
from lessy_tui.core.feature import Command, CommandResult, Feature
from lessy_tui.core.tool import Approval, Tool, ToolOutput
from lessy_tui.errors import LessyError
from tests.support.scripted import Reply

DIFF = "--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n-old [red]\n" + "".join(f"+new {n}\n" for n in range(3000))


@pytest.fixture
def go_on(monkeypatch):
    """Installs a feature whose slow work ends when this event is set."""
    event = asyncio.Event()

    async def shell(context, words):
        if words == "wait":
            await event.wait()
        if words == "fail":
            raise LessyError("It cannot run.")
        return CommandResult(f"Ran {words}.", attachment=Attachment("output", f"Output of {words}"))

    async def changes(context, words):
        return CommandResult(document=DIFF, language="diff")

    async def build(context, arguments):
        context.progress("".join(f"step {n}\n" for n in range(500)) + "10%\r\x1b[32m90% built")
        await event.wait()
        return ToolOutput("Done.")

    class Workshop(Feature):
        def commands(self):
            return {"!": Command("Run it", shell), "changes": Command("Show what changed", changes)}

        def module_tools(self, module):
            return [Tool(ToolSpec("build", "Builds.", {"type": "object", "properties": {}}), build)]

    others = [kind for kind in feature.installed() if kind.__module__.split(".")[2] != "code"]
    monkeypatch.setattr("lessy_tui.core.toolbox.installed", lambda: [*others, Workshop])
    return event


@pytest.fixture
def plain(write):
    write("modules/plain.yaml", "name: Plain\n")
    return "Plain"


def colour_of(seat, text):
    strips = seat.app.screen._compositor.render_strips()
    return next(segment.style.color for strip in strips for segment in strip if text in segment.text)


async def test_a_command_is_in_completion_help_and_the_palette_and_opens_a_pager(sit, go_on):
    async with sit(size=(120, 90)) as seat:
        seat.press("f1")
        await seat.sees("/changes", "Run it")
        seat.press("escape")
        await seat.closed_dialog()
        seat.type("/chan")
        await seat.sees("Show what changed")
        seat.press("ctrl+c", "ctrl+p")
        seat.enter("changes")
        await seat.sees("-old [red]", "+new 0")
        assert colour_of(seat, "-old") != colour_of(seat, "+new")
        seat.press("end")
        await seat.sees("+new 2999")
        seat.type("and so on")
        await seat.until(lambda: seat.draft == "and so on" and seat.app.screen is seat.main)


async def test_a_message_sent_during_a_command_waits_and_takes_its_output(sit, go_on, plain):
    async with sit(plain) as seat:
        await seat.session.idle()
        seat.enter("!wait")
        await seat.sees("running the command")
        seat.enter("why?")
        await seat.sees("queued  why?")
        go_on.set()
        await seat.until(lambda: seat.events(Answer))
        await seat.ask("and then?")
        assert [[file.text for file in user.attachments] for user in seat.events(User)] == [["Output of wait"], []]


async def test_output_outlasts_a_failed_message_and_can_be_dropped(sit, go_on, plain, ollama):
    ollama.script(Reply(status=404, error="model 'x' not found"))
    async with sit(plain) as seat:
        await seat.session.idle()
        seat.enter("!ls")
        await seat.sees("Plain · with output")
        await seat.ask("why?")
        await seat.sees("Plain · with output")
        seat.press("ctrl+c", "ctrl+c")
        await seat.ask("without")
        assert not seat.events(User)[-1].attachments


async def test_escape_stops_a_command_and_a_refused_one_returns_to_the_box(sit, go_on):
    async with sit() as seat:
        seat.enter("!wait")
        await seat.sees("running the command")
        seat.press("escape")
        await seat.notice("Stopped.")
        seat.enter("!fail")
        await seat.notice("It cannot run.")
        assert (seat.draft, seat.session.attached) == ("!fail", [])


async def test_one_command_can_follow_another_at_once(sit, go_on):
    async with sit() as seat:
        assert [(await seat.session.command("!", words)).message for words in "ab"] == ["Ran a.", "Ran b."]


async def test_a_pasted_or_indented_bang_is_a_message(sit, go_on, plain):
    async with sit(plain) as seat:
        seat.paste("![a picture](x.png)")
        await seat.ask("")
        await seat.ask(" !important")
        assert [user.text for user in seat.events(User)] == ["![a picture](x.png)", "!important"]


async def test_a_running_tool_streams_into_the_trace(sit, go_on, plain, ollama):
    ollama.script(Reply(calls=[("build", {})]), "Built.")
    async with sit(plain) as seat:
        seat.enter("build it")
        await seat.sees("→ build", "│ step 499", "│ 90% built")
        assert "10%" not in seat.screen
        go_on.set()
        await seat.until(lambda: seat.events(ToolResult) and "step 499" not in seat.screen)


async def test_a_long_diff_is_coloured_and_scrolls_above_the_choices(sit):
    approval = Approval("edit", "Change x.py?", DIFF, choices=("no", "once", "session"), language="diff")
    async with sit(size=(80, 24)) as seat:
        seat.app.run_worker(seat.app.ask_approval(approval))
        await seat.sees("Change x.py?", "-old [red]", "more", "Yes, for this session", "esc refuse")
        assert colour_of(seat, "-old") != colour_of(seat, "+new")
        seat.press("pagedown")
        await seat.sees("+new 12", "Yes, for this session")
        assert "-old" not in seat.screen


async def test_nothing_of_a_command_is_hidden(sit):
    command = "echo safe\r\x1b[2K" + " " * 150 + "; rm \u202ex"
    async with sit(size=(80, 24)) as seat:
        seat.app.run_worker(seat.app.ask_approval(Approval("shell", "Run it?", command, language="bash")))
        await seat.sees(r"echo safe\r\x1b[2K", r"; rm \u202ex")


async def test_set_changes_the_requests_and_no_file(sit, ollama, write, home):
    write("modules/warm.yaml", "name: Warm\noptions: {temperature: 1, top_k: 5}\n")
    async with sit("Warm") as seat:
        for written, said in [
            ("temprature 0", "`temperature`"),
            ("top_p 2", "from 0 to 1"),
            ("max_steps x", "integer"),
        ]:
            seat.enter(f"/set {written}")
            await seat.notice(said)
            seat.press("ctrl+c")
        seat.enter("/set temperature 0.2")
        seat.enter("/set reply_tokens=64")
        await seat.ask("one")
        seat.enter("/set temperature")
        await seat.notice("is again")
        await seat.ask("two")
    sent = [[chat["options"][name] for name in ("temperature", "top_k", "num_predict")] for chat in ollama.chats]
    assert sent == [[0.2, 5, 64], [1, 5, 64]]
    assert not (home / "config.yaml").exists()


async def test_compact_and_the_state_of_the_prompt(sit, ollama, plain):
    long = " ".join(f"word{n}" for n in range(600))
    ollama.script(long, long, "Short.", '{"rules": [], "notes": "We counted words."}')
    async with sit(plain) as seat:
        for text in ("one", "two", "three"):
            await seat.ask(text)
        seat.enter("/compact")
        await seat.until(lambda: seat.events(Notice))
        assert "We counted words." in seat.session.summary().summary
        await seat.sees("Compacted", "prompt ● ready")
