import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import lessy_tui
from lessy_tui.core import events as ev
from lessy_tui.features.code.testing import runs_tests
from tests.support.harness import call_json, chatting, text_of
from tests.support.scripted import Reply

BUGGY = 'def double(x):\n    """Twice x."""\n    y = x\n    return y + 2\n'
REQUEST = "`python test_calc.py` fails. Fix calc.py."
FIX = {"path": "calc.py", "old": "y + 2", "new": "y * 2"}
WANTS_FIX = '{"wants": "fix"}'
PASS, FAIL = "The tests pass: `python test_calc.py`.", "The tests fail: `python test_calc.py` exited with status 1."


@pytest.fixture(autouse=True)
def calc(root, sandbox):
    (root / "calc.py").write_text(BUGGY)
    (root / "test_calc.py").write_text("from calc import double\nassert double(5) == 10\n")
    return root / "calc.py"


@pytest.fixture
def small(ollama):
    ollama.models[ollama.model].parameters = 3_000_000_000


def edit(**arguments):
    return Reply(calls=[("edit_file", FIX | arguments)])


def line(buggy, fixed):
    return json.dumps({"buggy_line": buggy, "fixed_line": fixed})


async def coder(request=REQUEST, choice="session", module="Coder"):
    async with chatting(choice=choice) as chat:
        return chat, await chat.say(request, module)


async def test_a_capable_model_leads_and_gets_the_test_output(ollama, calc):
    ollama.script(edit(new="y * 3"), edit(old="y * 3"), "Fixed.")
    chat, answer = await coder()
    assert (answer.text, answer.notes[-1], len(ollama.chats)) == ("Fixed.", PASS, 3)
    assert "return y + 2" in text_of(ollama.chats[0])
    assert "AssertionError" in text_of(ollama.chats[1])
    assert [each.kind for each in chat.asked] == ["folder", "edit", "shell"]
    assert calc.read_text() == BUGGY.replace("+", "*")


async def test_tests_that_the_model_ran_itself_are_not_run_again(ollama):
    ollama.script(Reply(calls=[("edit_file", FIX), ("run_command", {"command": "python test_calc.py"})]), "Fixed.")
    chat, answer = await coder()
    assert [call.name for call in chat.of(ev.ToolCall)].count("run_command") == 1
    assert answer.notes[-1] == PASS


async def test_a_false_claim_meets_the_truth(ollama):
    ollama.script(edit(new="y * 3"), "All tests pass!", '{"wants": "edit"}')
    _, answer = await coder()
    assert (answer.text, answer.notes[-1]) == ("All tests pass!", FAIL)


async def test_an_edit_to_a_test_is_pointed_out(ollama):
    ollama.script(edit(path="test_calc.py", old="10", new="7"), "Fixed.")
    _, answer = await coder()
    assert answer.notes[1].startswith("A test was changed: test_calc.py.")


async def test_the_projects_test_command_is_found_or_its_lack_is_stated(ollama, root):
    ollama.script(edit(), "Done.", edit(old="y * 2", new="y * 4"), "Done.")
    assert (await coder("Change calc.py"))[1].notes[-1].startswith("No tests were run")
    (root / "Makefile").write_text("test:\n\tfalse\n")
    assert (await coder("Change calc.py"))[1].notes[-1].startswith("The tests fail: `make test`")


async def test_code_in_prose_becomes_an_edit_only_where_one_was_wanted(ollama, calc):
    prose = "Use:\n```python\nreturn y * 2\n```"
    ollama.script(prose, '{"wants": "answer"}', prose, WANTS_FIX, call_json("edit_file", **FIX), "Fixed.")
    assert (await coder("How might calc.py be written?"))[1].text == prose
    assert calc.read_text() == BUGGY
    assert (await coder())[1].notes[-1] == PASS


async def test_a_model_that_keeps_missing_is_brought_to_small_steps(ollama):
    ollama.script(*(edit(old=f"no {number}") for number in range(3)), WANTS_FIX, line("return y + 2", "return y * 2"))
    assert (await coder())[1].notes[-1] == PASS


async def test_small_steps_take_back_each_failure_and_forget_it(ollama, small, calc):
    rewrite = "```python\ndef double(x):\n    return x * 7\n```"
    ollama.script(WANTS_FIX, line("y = x", "y = x - 1"), rewrite, line("return y + 2", "return y * 2"))
    chat, answer = await coder()
    assert calc.read_text() == BUGGY.replace("+", "*")
    assert "+    return y * 2" in answer.text
    assert answer.notes[-1] == PASS
    assert "double(5) is 7" in text_of(ollama.chats[1])
    assert "y + 2" not in text_of(ollama.chats[2])
    assert text_of(ollama.chats[3]) == text_of(ollama.chats[1])
    assert ollama.chats[3]["format"]["properties"]["buggy_line"]["enum"] == ["return y + 2"]
    assert [call.arguments["new"] for call in chat.of(ev.ToolCall) if call.name == "edit_file"] == [
        'def double(x):\n    """Twice x."""\n    y = x\n    return y * 2'
    ]


async def test_a_rewrite_keeps_the_signature_and_the_docstring(ollama, small, calc):
    ollama.script(WANTS_FIX, "?", "```python\nimport operator\ndef double(x):\n  return operator.mul(x, 2)\n```")
    await coder()
    assert calc.read_text() == BUGGY.split("y = x")[0] + "import operator\n    return operator.mul(x, 2)\n"


async def test_when_no_step_helps_the_file_is_as_it_was(ollama, small, calc):
    ollama.script(WANTS_FIX, line("y = x", "y = 0"))
    _, answer = await coder()
    assert (calc.read_text(), answer.notes) == (BUGGY, [FAIL])
    assert answer.text.startswith("I found no fix in 8 attempts")


async def test_a_bug_in_two_files_is_fixed_one_part_at_a_time(ollama, small, root):
    (root / "half.py").write_text("def half(x):\n    return x / 3\n")
    (root / "test_calc.py").write_text(
        "import unittest, calc, half\nclass T(unittest.TestCase):\n"
        "    def test_a(self): self.assertEqual(calc.double(5), 10)\n"
        "    def test_b(self): self.assertEqual(half.half(4), 2)\n"
    )
    ollama.script(WANTS_FIX, line("return y + 2", "return y * 2"), line("return x / 3", "return x / 2"))
    _, answer = await coder("Make `python -m unittest` pass")
    assert answer.notes[0].startswith("Changed calc.py, half.py.")
    assert answer.notes[1].startswith("The tests pass")


async def test_a_no_changes_nothing_and_is_not_asked_again(ollama, calc, monkeypatch):
    monkeypatch.setattr("lessy_tui.core.approvals.is_granted", lambda approval: approval.kind == "folder")
    ollama.script(edit(), edit(), "Use:\n```python\nreturn y * 2\n```")
    chat, _ = await coder(choice="no")
    assert ([each.kind for each in chat.asked], calc.read_text(), len(ollama.chats)) == (["edit"], BUGGY, 3)


async def test_nothing_of_the_project_is_told_without_a_yes(ollama, root):
    (root / "AGENTS.md").write_text("Use tabs.")
    chat, _ = await coder("Look at calc.py", choice="no")
    assert len(chat.asked) == 1
    assert not any(word in text_of(ollama.chats[0]) for word in ("tabs", "double"))


async def test_the_map_and_instructions_keep_the_prompts_start(ollama, root):
    (root / "AGENTS.md").write_text("Use tabs.")
    async with chatting(choice="once") as chat:
        await chat.say("What is in calc.py?", "Coder")
        (root / "later.py").write_text("def later(): ...")
        await chat.say("And calc.py again?")
    first, second = (body["messages"] for body in ollama.chats)
    assert "Use tabs." in first[0]["content"]
    assert "calc.py: double" in first[0]["content"]
    assert second[: len(first)] == first
    assert len(chat.of(ev.ToolCall)) == 1


async def test_the_reviewer_can_only_read(ollama, calc):
    await coder(module="Reviewer")
    offered = {tool["function"]["name"] for tool in ollama.chats[0]["tools"]}
    assert "read_file" in offered
    assert not offered & {"edit_file", "write_file", "run_command"}


async def test_diff_undo_and_the_users_own_command(ollama, calc):
    ollama.script(edit(), "Fixed.")
    async with chatting(choice="once") as chat:
        await chat.say(REQUEST, "Coder")
        assert "-    return y + 2\n+    return y * 2" in (await chat.lessy.command("diff")).document
        calc.write_text("mine")
        await chat.lessy.command("undo")
        assert (chat.asked[-1].kind, calc.read_text()) == ("undo", BUGGY)
        result = await chat.lessy.command("!", "echo hi; exit 3")
    assert result.attachment.text == "$ echo hi; exit 3\nhi\n(It exited with status 3.)"


async def test_stopping_during_a_trial_puts_the_file_back(ollama, small, calc):
    ollama.script(WANTS_FIX, line("y = x", "while True: y = x"))
    async with chatting(choice="session") as chat:
        chat.lessy.select("Coder", REQUEST)
        while calc.read_text() == BUGGY:
            await asyncio.sleep(0.01)
        chat.lessy.stop()
        await chat.settled()
    assert calc.read_text() == BUGGY


async def test_a_repository_that_a_command_made_is_pointed_out(ollama):
    ollama.script(Reply(calls=[("run_command", {"command": "mkdir .git"})]), "Done.")
    assert (await coder("Go on"))[1].notes[0].startswith("A command made .git.")


@pytest.mark.parametrize(
    ("allowed", "note"),
    [([], "add --allow folder"), (["edit"], "The change is untested"), (["edit", "shell"], PASS)],
)
def test_run_changes_nothing_without_allow(ollama, calc, allowed, note):
    ollama.script(edit(), "Fixed.")
    options = [word for kind in allowed for word in ("--allow", kind)]
    done = subprocess.run(
        [sys.executable, "-m", "lessy_tui", "run", "-m", "Coder", *options, REQUEST],
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert note in done.stderr
    assert (calc.read_text() != BUGGY) == bool(allowed)


async def test_a_file_is_overwritten_only_once_all_of_it_was_read(ollama, calc):
    write = ("write_file", {"path": "calc.py", "content": "x = 1\n"})
    calls = [("read_file", {"path": "calc.py", "end_line": 2}), write, ("read_file", {"path": "./calc.py"}), write]
    ollama.script(*(Reply(calls=[call]) for call in calls), "Done.")
    chat, _ = await coder("Start again")
    assert [result.ok for result in chat.of(ev.ToolResult)] == [True, False, True, True]
    assert calc.read_text() == "x = 1\n"


async def test_a_fix_that_lost_its_last_bracket_is_still_tried(ollama, small, calc):
    ollama.script(WANTS_FIX, line("return y + 2", "return sum([y, y]"))
    await coder()
    assert calc.read_text().endswith("    return sum([y, y])\n")


async def test_a_pipe_does_not_turn_a_failure_into_a_pass(ollama):
    command = "python test_calc.py | tail -5"
    wish = json.dumps({"wants": "edit", "test": command})
    ollama.script(edit(new="y * 3"), wish, "Done.")
    _, answer = await coder(f"`{command}` fails. Fix calc.py.")
    assert answer.notes[-1].startswith("The tests fail")


@pytest.mark.parametrize("command", ["cat test_calc.py", "ruff check .", "git diff tests/test_calc.py"])
def test_a_command_that_only_names_a_test_is_no_test_run(command):
    assert not runs_tests(command)


async def test_an_old_whole_read_does_not_allow_overwriting_lines_added_since(ollama, calc):
    ollama.script("Read.")
    async with chatting(choice="session") as chat:
        await chat.say("Look at calc.py.", "Coder")
        calc.write_text(BUGGY + "mine = 1\n")
        part = Reply(calls=[("read_file", {"path": "calc.py", "start_line": 1, "end_line": 2})])
        ollama.script(part, Reply(calls=[("write_file", {"path": "calc.py", "content": "x = 1\n"})]), "I could not.")
        await chat.say("Go on.")
    assert "has not been read whole" in chat.of(ev.ToolResult)[-1].text
    assert calc.read_text().endswith("mine = 1\n")


async def test_a_session_says_when_its_folder_has_changed(ollama, root, monkeypatch):
    (root / "other").mkdir()
    ollama.script("Hello.", "Hello again.")
    async with chatting(choice="session") as chat:
        await chat.say("Hello.", "Coder")
        monkeypatch.chdir(root / "other")
        await chat.say("Hello.")
    assert f"This session worked in {root}." in str(chat.of(ev.Notice)[-1])


async def test_allowing_the_folder_gives_a_reviewer_the_projects_rules(ollama, root):
    (root / "AGENTS.md").write_text("Spell colour with a u.")
    ollama.script("Fine.")
    await asyncio.to_thread(lessy_tui.ask, "Review it.", module="Reviewer", allow=["folder"])
    assert "Spell colour" in text_of(ollama.chats[0])
