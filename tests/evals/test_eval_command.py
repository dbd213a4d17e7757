import json

import pytest
import yaml
from click.testing import CliRunner

from lessy_tui.cli.main import main
from lessy_tui.core import events as ev
from lessy_tui.core.module import SWITCHES
from lessy_tui.evals.report import wilson
from lessy_tui.sessions.store import Store
from tests.support.scripted import Model, Reply

MODULE = "name: Quiz\nsystem_prompt: Be brief.\nallowed_tools: [roll_dice, remember]\nguidance: false\n"
SUM = "- {name: sum, prompt: 'Two and two?', expect: {contains: 4}}\n"
CAPITAL = "- {name: capital, prompt: 'Capital of Peru?', expect: {contains: Lima}}\n"
ROLL = Reply(calls=[("roll_dice", {"notation": "1d6"})])


@pytest.fixture
def suite(tmp_path):
    (tmp_path / "quiz.yaml").write_text(MODULE)

    def write(cases):
        (tmp_path / "suite.yaml").write_text(f"module: quiz.yaml\ncases:\n{cases}")
        return tmp_path / "suite.yaml"

    return write


def lessy(*words):
    return CliRunner().invoke(main, [*map(str, words)], catch_exceptions=False)


def scores(*words):
    return json.loads(lessy("eval", *words, "--json").stdout)["setups"]


def test_wilson_interval():
    assert wilson(0.5, 10) == pytest.approx((0.2366, 0.7634), abs=1e-4)
    assert wilson(0, 24) == pytest.approx((0, 0.138), abs=1e-3)


def test_a_failure_links_to_its_prompts_and_stays_out_of_the_users_sessions(ollama, suite):
    ollama.script("4", "Cusco")
    result = lessy("eval", suite(SUM + CAPITAL))
    assert result.exit_code == 1
    assert 'lacks "Lima"' in result.stdout and "1/2" in result.stdout and "9-91%" in result.stdout
    shown = lessy("eval", "show", result.stdout.split("lessy eval show ")[1].split()[0]).stdout
    assert "Capital of Peru?" in shown and "Cusco" in shown
    with Store() as store:
        assert not store.list()


def test_only_what_could_change_a_reply_is_run_again(ollama, suite, tmp_path):
    ollama.default = "4"
    path = suite(SUM)
    assert lessy("eval", path).exit_code == 0
    assert lessy("eval", suite(SUM.replace("contains: 4", "contains: 5"))).exit_code == 1
    assert len(ollama.chats) == 1
    lessy("eval", path, "--fresh")
    lessy("eval", path, "--set", "options.temperature=0.3")
    assert ollama.chats[-1]["options"]["temperature"] == 0.3
    (tmp_path / "quiz.yaml").write_text(MODULE.replace("brief", "terse"))
    lessy("eval", path)
    ollama.models[ollama.model] = Model(digest="another")
    lessy("eval", path)
    assert len(ollama.chats) == 5


def test_a_case_that_ended_in_an_error_is_not_cached(ollama, suite):
    path = suite(SUM + CAPITAL)
    ollama.script("4")
    ollama.default = Reply(status=400, error="out of order")
    assert "out of order" in lessy("eval", path).stdout
    ollama.default = "Lima"
    assert [(case["passed"], case["cached"]) for case in scores(path)[0]["cases"]] == [(True, True), (True, False)]


def test_models_values_and_ablations_each_get_a_row(ollama, suite):
    ollama.models["other:1b"] = Model()
    ollama.default = lambda body: "4" if body["model"] == "other:1b" else "5"
    models = ("--model", ollama.model, "--model", "other:1b")
    rows = scores(suite(SUM), *models, "--set", "num_ctx=2048", "--set", "num_ctx=4096")
    assert [(row["settings"]["num_ctx"], row["passed"]) for row in rows] == [(2048, 0), (4096, 0), (2048, 1), (4096, 1)]
    assert [body["options"]["num_ctx"] for body in ollama.chats] == [2048, 4096] * 2
    assert [row["without"] for row in scores(suite(SUM), "--ablate")] == [None, *SWITCHES]


def test_an_ablation_shows_what_a_feature_is_worth(ollama, suite):
    as_text = '{"name": "roll_dice", "arguments": {"notation": "1d6"}}'
    ollama.default = lambda body: "Rolled." if body["messages"][-1]["role"] == "tool" else as_text
    path = suite("- {prompt: Roll., expect: {calls: roll_dice}}")
    full, without = scores(path, "--without", "recover_calls")
    assert (full["passed"], full["model_calls"], full["tool_calls"], without["change"]) == (1, 2, 1, -1)
    assert full["prompt_tokens"] > 0


def test_history_is_seeded_and_each_turn_is_checked(ollama, suite):
    ollama.script("Ada", ROLL, "A six.")
    case = """
- history: [{user: I am Ada., assistant: Noted.}]
  prompt: Who am I?
  expect: {equals: Ada, max_calls: 0}
  then: [{prompt: Roll., expect: {not_called: roll_dice}}]
"""
    assert scores(suite(case))[0]["cases"][0]["failures"] == ["turn 2: roll_dice was called"]
    assert [message["content"] for message in ollama.chats[0]["messages"][1:3]] == ["I am Ada.", "Noted."]


def test_a_case_can_stop_at_the_first_call(ollama, suite):
    ollama.default = ROLL
    (row,) = scores(suite("- {prompt: Roll., stop_at_call: true, expect: {calls: roll_dice}}"))
    assert (row["passed"], row["model_calls"], row["tool_calls"]) == (1, 1, 1)


def test_a_case_leaves_the_users_memory_alone(ollama, suite, home):
    ollama.script(Reply(calls=[("remember", {"fact": "Likes tea"})]), "Noted.")
    assert scores(suite("- {prompt: I like tea., expect: {calls: remember}}"))[0]["passed"] == 1
    assert not (home / "memory").exists()


@pytest.mark.parametrize(
    ("cases", "words", "message"),
    [
        ("- {prompt: Hi, expect: {contian: x}}", [], "Did you mean `contains`"),
        ("- {prompt: Hi, expect: {matches: '('}}", [], "not a regular expression"),
        (SUM + SUM, [], "2 cases have the name"),
        ("- {name: bare}", [], "needs a `prompt`"),
        (SUM, ["--set", "remnd=false"], "Did you mean `remind`"),
        (SUM, ["--set", "max_steps=0"], "max_steps"),
        (SUM, ["--set", "options"], "KEY=VALUE"),
        (SUM, ["--model", "absent"], "absent"),
        (SUM, ["--only", "zzz"], "No case"),
    ],
)
def test_mistakes_are_named_before_any_model_call(ollama, suite, cases, words, message):
    result = lessy("eval", suite(cases), *words)
    assert (result.exit_code, ollama.chats) == (1, [])
    assert message in result.stderr


def test_a_module_that_needs_trust_is_refused(ollama, suite, tmp_path):
    (tmp_path / "quiz.yaml").write_text(MODULE + "allow_composed_urls: true\n")
    assert "lessy modules trust" in lessy("eval", suite(SUM)).stderr
    assert not ollama.chats


@pytest.mark.parametrize(
    "before",
    [
        None,
        "# Mine\ncases:\n- prompt: One",
        "# Mine\r\ncases:\r\n    - prompt: |\r\n        One\r\n\r\nmodule: Lessy\r\n",
        "# Mine\ncases:\n  - {prompt: One}\n# The end\n",
    ],
)
def test_a_stored_turn_becomes_a_case(tmp_path, before):
    with Store() as store:
        log = store.create()
        for question, answer in (("I am Ada.", "Noted."), ("Who: am I?\nTell me.", "Bob")):
            log.append(ev.User(question, "Lessy"))
            log.append(ev.Answer("Lessy", answer))
        log.close()
    path = tmp_path / "suite.yaml"
    if before:
        path.write_bytes(before.encode())
    assert lessy("eval", "add", path, "--contains", "Ada").exit_code == 0
    *kept, added = yaml.safe_load(path.read_text())["cases"]
    assert added == {
        "module": "Lessy",
        "history": [{"user": "I am Ada.", "assistant": "Noted."}],
        "prompt": "Who: am I?\nTell me.",
        "expect": {"contains": ["Ada"]},
    }
    assert not before or (kept[0]["prompt"].strip() == "One" and path.read_text().startswith("# Mine"))


@pytest.mark.parametrize("text", ["Rule one.\nRule two.", "Use #tags", "- Be brief", "Rule: be brief", "[1]", "No"])
def test_text_that_is_set_reaches_the_model_as_written(ollama, suite, text):
    lessy("eval", suite(SUM), "--set", f"system_prompt={text}")
    assert f"\n\n{text}\n\n" in ollama.chats[0]["messages"][0]["content"]


def test_answers_are_shown_case_by_case(ollama, suite):
    ollama.script(ROLL, "It is 4.\nSurely.", "Lima", "Five", "Cusco\x1b[2J")
    shown = lessy("eval", suite(SUM + CAPITAL), "--answers", "--set", "remind=true", "--set", "remind=false").stdout
    order = [
        "══ sum",
        "→ roll_dice",
        "  It is 4.\n  Surely.",
        "remind=false",
        "  Five",
        "══ capital",
        "  Lima",
        "  Cusco",
    ]
    assert sorted(order, key=shown.index) == order and "\x1b" not in shown


def test_a_new_fact_runs_a_case_again(ollama, suite, tmp_path):
    ollama.default = "4"
    lessy("eval", suite(SUM))
    ollama.script(Reply(calls=[("remember", {"fact": "Counts in base three"})]))
    lessy("run", "-m", tmp_path / "quiz.yaml", "Remember that I count in base three.")
    ollama.chats.clear()
    lessy("eval", suite(SUM))
    assert "base three" in ollama.chats[0]["messages"][0]["content"]
