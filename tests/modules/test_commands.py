import json
import re

import pytest
from click.testing import CliRunner

from lessy_tui.cli.main import main


def lessy(*words, **options):
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False, **options)


def test_a_new_module_checks_and_is_listed(home):
    assert lessy("modules", "new", "Night: Owl").stdout.strip() == str(home / "modules" / "night-owl.yaml")
    assert lessy("modules", "check").exit_code == 0
    assert re.search(r"(f|alt\+)\d +Night: Owl", lessy("modules", "list").stdout)
    assert "already there" in lessy("modules", "new", "night: owl").stderr


def test_check_fails_on_a_broken_file_only(tmp_path):
    (tmp_path / "good.yaml").write_text("name: Good")
    (tmp_path / "bad.yaml").write_text("name: Bad\nqeury: hi")
    assert json.loads(lessy("modules", "check", "--json", tmp_path / "good.yaml").stdout)["name"] == "Good"
    result = lessy("modules", "check", tmp_path)
    assert (result.exit_code, result.stdout.count("ok ")) == (1, 1)
    assert "bad.yaml, line 2: There is no key `qeury`. Did you mean `query`?" in result.stderr


def test_trust_shows_what_a_module_wants_and_asks(home, tmp_path):
    path = tmp_path / "reader.yaml"
    path.write_text("name: Reader\nsources: notes.md")
    refused = lessy("modules", "trust", path, input="n\n")
    assert (refused.exit_code, "notes.md" in refused.stdout) == (1, True)
    assert not (home / "data" / "approvals.txt").exists()
    assert lessy("modules", "trust", path, input="y\n").exit_code == 0
    assert "reader.yaml" in (home / "data" / "approvals.txt").read_text()


def test_a_deck_lasts_from_one_command_to_the_next():
    first, _ = (re.search(r"deck_id: (\w+)", lessy("tool", "deck_of_cards", '{"action": "new"}').stdout) for _ in "ab")
    draw = json.dumps({"action": "draw", "deck_id": first[1], "count": 26})
    drawn = lessy("tool", "deck_of_cards", draw).stdout + lessy("tool", "deck_of_cards", "-", input=draw).stdout
    assert len(set(re.findall(r"\w+[♠♥♦♣]", drawn))) == 52
    assert lessy("tool", "deck_of_cards", draw).exit_code == 1


def test_a_seed_repeats_a_roll():
    rolls = [lessy("tool", "roll_dice", '{"notation": "20d20"}', "--seed", seed).stdout for seed in (1, 1, 2)]
    assert rolls[0] == rolls[1] != rolls[2]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["rol_dice"], "Did you mean `roll_dice`?"),
        (["roll_dice"], "`notation` is missing. Usage: roll_dice(notation, times?)"),
        (["roll_dice", '{"notation": "d6", "colour": 1}'], "There is no argument `colour`."),
        (["roll_dice", '{"notation": "d6'], "cannot be read"),
    ],
)
def test_a_bad_call_by_hand_fails_with_its_cause(words, cause):
    result = lessy("tool", *words)
    assert (result.exit_code, cause in result.stderr) == (1, True)


def test_with_no_name_the_tools_are_listed():
    assert "roll_dice(notation, times?)\n    Roll dice." in lessy("tool").stdout
