import json

from click.testing import CliRunner

from lessy_tui.cli.main import main
from lessy_tui.cli.run_output import TextOutput
from lessy_tui.core.events import Answer, Delta
from tests.support.harness import text_of
from tests.support.scripted import Reply


def run(*arguments, piped=""):
    return CliRunner().invoke(main, ["run", *arguments], input=piped)


def test_the_answer_alone_goes_to_stdout_with_no_escapes_or_hidden_cards(ollama):
    ollama.script(Reply("Dealing.", calls=[("deck_of_cards", {"action": "deal"})]), "\x1b[2J[/bold] 9♠[Hidden]")
    result = run("-m", "Dealer", "Deal")
    assert (result.exit_code, result.stdout) == (0, "[/bold] ??[Hidden]\n")


def test_piped_input_comes_before_the_prompt_in_any_encoding(ollama):
    assert run("Explain", piped="café au lait".encode("utf-16")).exit_code == 0
    assert ollama.chats[0]["messages"][-1]["content"] == "café au lait\n\nExplain"


def test_json_has_the_public_fields_and_a_session_goes_on(ollama):
    ollama.script(Reply(calls=[("roll_dice", {"notation": "2d6"})]), "Rolled.")
    events = [json.loads(line) for line in run("--json", "Roll").stdout.splitlines()]
    by_type = {event["type"]: event for event in events}
    assert events[0]["type"] == "session"
    assert by_type["user"]["text"] == "Roll"
    assert by_type["model_call"]["prompt_tokens"] > by_type["model_call"]["completion_tokens"] > 0
    assert (by_type["tool_call"]["arguments"], by_type["tool_call"]["verdict"]) == ({"notation": "2d6"}, "ok")
    assert by_type["tool_result"]["ok"] is True
    assert (by_type["answer"]["module"], by_type["answer"]["text"]) == ("Lessy", "Rolled.")
    run("--session", events[0]["id"], "Again")
    assert "Rolled." in text_of(ollama.chats[-1])


def test_no_answer_means_a_message_and_a_failing_exit(ollama):
    ollama.default = Reply(status=500, error="out of memory")
    result = run("Hello")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "out of memory" in result.stderr


def test_an_outside_search_is_refused_unless_allowed(ollama):
    ollama.script(Reply(calls=[("web_search", {"query": "owls"})]), "I could not search.")
    assert "--allow search" in run("Owls?").stderr


def test_a_misspelt_module_gets_a_suggestion(ollama):
    result = run("-m", "Deeler")
    assert result.exit_code == 1
    assert "Dealer" in result.stderr


def test_a_module_with_its_own_server_and_model_needs_no_other(ollama, monkeypatch, tmp_path):
    monkeypatch.delenv("LESSY_MODEL")
    file = tmp_path / "remote.yaml"
    file.write_text(
        f"name: Remote\naccent: #ff8800\nmodel: {ollama.model}\nbackend: {{kind: openai, url: '{ollama.url}'}}"
    )
    assert "lessy modules trust" in run("-m", str(file), "Hello").stderr
    assert not ollama.requests
    assert CliRunner().invoke(main, ["modules", "trust", str(file), "--yes"]).exit_code == 0
    assert run("-m", str(file), "Hello").exit_code == 0
    assert "/v1/chat/completions" in [request.path for request in ollama.requests]
    assert "#ff8800" in CliRunner().invoke(main, ["modules", "check", str(file), "--json"]).stdout


def test_the_first_piped_line_keeps_its_indent(ollama):
    run("What is staged?", piped="\n M a.py\nM  b.py\n")
    assert ollama.chats[0]["messages"][-1]["content"] == " M a.py\nM  b.py\n\nWhat is staged?"


def test_a_terminal_gets_the_end_of_an_answer_that_differs_from_its_stream(capsys):
    output = TextOutput(verbose=False)
    output._streams = True
    output.show(Delta("Lessy", "[Coder] Call it like so: "))
    output.show(Answer("Lessy", "Call it like so: web_search(x)"))
    assert capsys.readouterr().out.endswith("Call it like so: web_search(x)\n")


def test_a_server_that_breaks_off_is_not_reported_as_lessy_closing(ollama):
    ollama.default = Reply("Half of it", error="out of memory")
    assert "Incomplete: the reply was interrupted." in run("-m", "Dealer", "Hello").stderr
