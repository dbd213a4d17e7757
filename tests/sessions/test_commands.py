import json

import pytest
from click.testing import CliRunner

from lessy_tui.cli.main import main
from lessy_tui.core.events import Answer, ToolCall, User
from lessy_tui.sessions.events_json import event_json
from lessy_tui.sessions.masking import masked
from tests.sessions.sample import SECRETS, fill
from tests.support.scripted import Model, Reply


def lessy(*arguments, fails=False):
    result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
    assert (result.exit_code != 0) is fails, result.output
    return result.output


@pytest.fixture
def log(store):
    return fill(store.create(7))


def test_show_json_prints_the_events_as_stored(log):
    assert lessy("sessions", "show", log.id, "--json").splitlines() == [event_json(event) for event in log.events]


@pytest.mark.parametrize("options", [(), ("--calls",), ("--calls", "--part", "request", "--part", "diff")])
def test_show_masks_all_that_gives_a_card_away(log, options):
    shown = lessy("sessions", "show", *options)
    assert not [secret for secret in SECRETS if secret in shown]
    assert "total 19" in lessy("sessions", "show", *options, "--reveal")


def test_a_call_shows_its_prompt_tokens_cuts_and_difference(log):
    shown = lessy("sessions", "show", "--call", 11)
    for expected in ("<|user|>\nWhen is high tide?", "kept 1 of 3 passages", "server counted 270", "+ High tide is at"):
        assert expected in shown
    assert "Against #4" in shown and "- <|" not in shown


def test_a_tool_call_shows_raw_verdict_and_both_forms_of_its_result(log):
    shown = lessy("sessions", "show", "--call", 7, "--part", "tools")
    order = ["repaired", "trailing comma", 'tides",}}', "as the model saw it", "Answer the user.", "Ferry fares."]
    assert sorted(order, key=shown.index) == order


def test_with_no_rendered_prompt_the_request_is_shown_and_says_so(log):
    shown = lessy("sessions", "show", "--call", 19, "--part", "prompt")
    assert "could not render" in shown and "[system]\nYou deal blackjack." in shown


def test_list_keeps_branches_together(store, log):
    other = store.create()
    other.append(User("Unrelated", "Lessy"))
    fork = log.fork(13)
    fork.append(User("And low tide?", "Lessy"))
    assert [line.split()[0] for line in lessy("sessions", "list").splitlines()] == [fork.id, log.id, other.id]
    assert json.loads(lessy("sessions", "search", "low", "--json"))["id"] == fork.id


def test_stored_text_cannot_drive_the_terminal(store):
    log = store.create()
    log.append(User("look \x1b]52;c;AAAA\x07\x9b2J here", "Le\x1bssy"))
    log.append(Answer("Le\x1bssy", "\x1bc\x08look"))
    for command in (["list"], ["search", "look"], ["show"], ["show", "--calls"], ["show", "--json"], ["export"]):
        assert lessy("sessions", *command).replace("\n", "").isprintable()


def test_rename_export_and_delete(store, log, tmp_path):
    lessy("sessions", "rename", log.id[:6], "Tide", "notes")
    lessy("sessions", "export", "-o", tmp_path / "out.HTML")
    assert "<title>Tide notes</title>" in (tmp_path / "out.HTML").read_text(encoding="utf-8")
    assert "--force" in lessy("sessions", "export", "-o", tmp_path / "out.HTML", fails=True)
    assert "--yes" in lessy("sessions", "delete", log.id[:6], fails=True)
    assert "No session has" in lessy("sessions", "delete", log.id, "nonesuch", fails=True)
    assert store.list()
    lessy("sessions", "delete", log.id)
    assert not store.list()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["show", ""], "No session"),
        (["show", "--call", 999], "no event #999"),
        (["show", "--call", -9], "5 model calls"),
    ],
)
def test_bad_arguments_name_the_cause(log, arguments, cause):
    assert cause in lessy("sessions", *arguments, fails=True)


def test_replay_sends_the_stored_body_and_points_out_a_new_digest(store, log, ollama):
    ollama.models["small:latest"] = Model()
    ollama.script("At **14:02**.")
    shown = lessy("replay", log.id, "--call", 9)
    assert ollama.chats == [json.loads(log.get_text(log.events[9].body))]
    assert "digest was abc123, and is now aaaaaaaaaaaa" in shown and "are the same" in shown
    assert store.read(log.id).events == log.events


def test_replay_to_another_model_shows_both_replies(log, ollama):
    ollama.script(Reply("Perhaps noon.", calls=[("web_search", {"query": "tide"})]))
    shown = lessy("replay", "--call", 9, "--model", ollama.model)
    assert ollama.chats[0]["model"] == ollama.model
    assert all(text in shown for text in ("14:02", "Perhaps noon.", "web_search", "differ"))
    assert "digest" not in shown


def test_replay_keeps_cards_face_down(log, ollama):
    ollama.script(Reply("I have 9♠.", thinking="total 19"))
    shown = lessy("replay", "--model", ollama.model)
    assert ollama.chats and not [secret for secret in SECRETS if secret in shown]


def test_the_trace_shows_cached_tokens_and_nests_a_delegated_task(log):
    log.append(User("An errand", "Scout", depth=1))
    log.append(ToolCall("Scout", "grep", {}, "", "ok", depth=1))
    shown = lessy("sessions", "show")
    assert "251 cached, 19 fresh, 8 out" in shown and "251 in, 20 out" in shown
    assert "│ → grep" in shown and "An errand" not in shown


def test_replay_with_todays_manual_changes_nothing_else(store, ollama, tmp_path):
    module = tmp_path / "poet.yaml"
    module.write_text("name: Poet\nsystem_prompt: Write in verse.\nquery: Praise the sea.\n")
    ollama.default = "Waves."
    lessy("run", "-m", module)
    sent, events = ollama.chats[-1], store.read().events
    assert "has not changed" in lessy("replay", "--current")
    assert ollama.chats[-1] == sent
    module.write_text("name: Poet\nsystem_prompt: Write in prose.\nquery: Curse the sea.\n")
    shown = lessy("replay", "--current")
    assert "- Write in verse." in shown and "+ Write in prose." in shown
    assert json.dumps(ollama.chats[-1]) == json.dumps(sent).replace("in verse", "in prose").replace("Praise", "Curse")
    assert store.read().events == events
    module.unlink()
    assert "no module Poet" in lessy("replay", "--current", fails=True)


def test_a_delegated_task_gives_no_secret_away():
    task = User("Is 9♠ good?", "Scout", input="9♠", depth=1)
    answer = Answer("Scout", "9♠ is good", public="9♠ is good", secret=True, depth=1)
    assert "9♠" not in event_json(masked(task)) + event_json(masked(answer))
