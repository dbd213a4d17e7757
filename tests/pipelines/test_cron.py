import json
import re
from datetime import date

import pytest
from click.testing import CliRunner

from lessy_tui.cli.main import main
from lessy_tui.core.events import User
from lessy_tui.modules import seen_items
from lessy_tui.sessions.store import Store
from tests.support.harness import text_of
from tests.support.scripted import Model, Reply

BROKEN = Reply(status=500, error="out of memory")
PAIR = "- name: Draft\n- name: Final"


def run(*arguments):
    return CliRunner().invoke(main, ["run", "--allow", "module", *map(str, arguments)], catch_exceptions=False)


def rss(*titles):
    items = "".join(
        f"<item><title>{title}</title><guid isPermaLink='false'>{title.split()[0]}</guid></item>" for title in titles
    )
    return f'<rss version="2.0"><channel><title>News</title>{items}</channel></rss>'


def test_last_prints_only_the_last_steps_answers(ollama, module_file):
    ollama.script("- a\n- b", "A", "B")
    result = run("-m", module_file("- name: Plan\n- {name: Each, for_each: 2}"), "--last", "Go")
    assert (result.exit_code, result.stdout) == (0, "A\n\nB\n")


def test_last_prints_nothing_if_a_later_step_fails(ollama, module_file):
    ollama.script("Draft.", BROKEN)
    result = run("-m", module_file(PAIR), "--last", "Go")
    assert (result.exit_code, result.stdout) == (1, "")


def test_a_file_gets_the_answer_and_nothing_else(ollama, module_file, tmp_path):
    ollama.script("Draft.", "Café \x1b[2Jdone.")
    result = run("-m", module_file(PAIR), "--last", "-o", tmp_path / "out-{date}.md", "Go")
    assert (result.exit_code, result.stdout) == (0, "")
    assert (tmp_path / f"out-{date.today()}.md").read_bytes() == "Café done.\n".encode()


def test_a_file_lists_the_sources_that_it_cites(ollama, module_file, tmp_path):
    (tmp_path / "notes.md").write_text("Owls hoot.")
    ollama.script("They hoot [1].")
    run("-m", module_file("name: A\nsources: notes.md"), "-o", out := tmp_path / "out.md", "Owls?")
    assert out.read_text() == f"They hoot [1].\n\nSources:\n\n- [1] notes.md <{tmp_path / 'notes.md'}>\n"


def test_a_page_is_laid_out(ollama, module_file, tmp_path):
    ollama.script("Draft.", "# Title\n<script>x</script>")
    run("-m", module_file(PAIR), "-o", out := tmp_path / "out.html", "Go")
    assert ("<h1" in out.read_text(), "<script>x" in out.read_text(), "Draft." in out.read_text()) == (
        True,
        False,
        False,
    )


def test_a_failed_run_leaves_the_file_as_it_was(ollama, module_file, tmp_path):
    (out := tmp_path / "out.md").write_text("Yesterday")
    ollama.script("Draft.", BROKEN)
    assert run("-m", module_file(PAIR), "-o", out, "Go").exit_code == 1
    assert out.read_text() == "Yesterday"


@pytest.mark.parametrize(("name", "cause"), [("absent/out.md", "is not a folder"), ("", "is a folder")])
def test_a_bad_path_is_refused_before_the_model_is_called(ollama, tmp_path, name, cause):
    result = run("-o", tmp_path / name, "Go")
    assert (result.exit_code, cause in result.stderr, ollama.chats) == (1, True, [])


def test_a_failed_source_gives_status_3_and_the_answer_is_printed_instead(ollama, site, module_file, tmp_path):
    ollama.script("Made up.")
    result = run("-m", module_file(f"name: A\nquery: Go\nsources: {site.url}/gone"), "-o", out := tmp_path / "out.md")
    assert (result.exit_code, result.stdout, out.exists()) == (3, "Made up.\n", False)
    assert f"A answered without {site.url}/gone" in result.stderr


@pytest.mark.parametrize(("required", "status"), [("[roll_dice]", 3), ("[]", 0)])
def test_a_failed_tool_counts_only_if_a_step_requires_it(ollama, module_file, required, status):
    file = module_file(f"- {{name: A, query: Roll, allowed_tools: roll_dice, steps: {required}}}\n- name: B")
    ollama.script(Reply(calls=[("roll_dice", {"notation": "a handful"})]), "No roll.", "End.")
    assert run("-m", file).exit_code == status


def test_model_holds_for_every_module_and_for_one_run(ollama, home, module_file):
    ollama.models["other:latest"] = Model()
    run("-m", module_file("- {name: A, model: own}\n- name: B"), "--model", "other", "Go")
    run("-c", "Again")
    assert [chat["model"] for chat in ollama.chats] == ["other", "other", ollama.model]
    assert not (home / "config.yaml").exists()


def test_json_streams_only_when_asked(ollama, module_file):
    ollama.default = "One two three four"
    for options, text in [((), ""), (("--stream",), ollama.default)]:
        lines = [
            json.loads(line) for line in run("-m", module_file("name: A"), "--json", *options, "Go").stdout.splitlines()
        ]
        assert "".join(line["text"] for line in lines if line["type"] == "delta") == text


def test_a_scripts_run_is_not_what_the_app_continues(ollama):
    with Store() as store:
        own = store.create(1)
        own.append(User("Hello", "Lessy"))
        own.close()
    run("From cron")
    with Store() as store:
        resumed = store.resume(None)
        resumed.close()
    assert resumed.id == own.id


@pytest.fixture
def digest(site, module_file):
    return module_file(f"- {{name: Read, query: Sum up, new_items_from: '{site.url}/feed'}}\n- name: Polish")


def test_a_feed_step_gets_each_item_once(ollama, site, digest):
    site.add("/feed", rss("Owls", "Bats"))
    assert run("-m", digest).exit_code == 0
    site.add("/feed", rss("Larks", "Owls (updated)", "Bats"))
    assert run("-m", digest).exit_code == 0
    assert re.findall("Larks|Owls|Bats", text_of(ollama.chats[2])) == ["Larks"]
    result = run("-m", digest)
    assert (result.exit_code, result.stdout, len(ollama.chats)) == (4, "Nothing is new since the last run.\n", 4)


def test_items_stay_new_until_the_whole_pipeline_has_succeeded(ollama, site, digest):
    site.add("/feed", rss("Owls"))
    ollama.script("Owls.", BROKEN, "Owls.", BROKEN)
    assert [run("-m", digest).exit_code, run("-m", digest).exit_code] == [1, 1]
    assert [run("-c").exit_code, run("-m", digest).exit_code] == [0, 4]


def test_items_that_do_not_fit_come_in_later_runs(ollama, home, site, digest):
    (home / "config.yaml").write_text("num_ctx: 2048")
    titles = [f"Story{number} " + "word " * 40 for number in range(60)]
    site.add("/feed", rss(*titles))
    statuses = [run("-m", digest).exit_code for _ in range(8)]
    shown = [story for chat in ollama.chats for story in re.findall(r"Story\d+", text_of(chat))]
    assert (statuses[:2], statuses[-1]) == ([0, 0], 4)
    assert shown == [title.split()[0] for title in titles]


def test_a_follow_up_to_a_lone_digest_reads_no_feed(ollama, site, module_file):
    feed = {"version": "https://jsonfeed.org/version/1.1", "items": [{"id": 1, "title": "Owls"}]}
    file = module_file(f"name: A\nquery: Sum up\nnew_items_from: {site.add('/feed', json.dumps(feed))}")
    assert [run("-m", file).exit_code, run("-c", "Shorter").exit_code, len(site.requests)] == [0, 0, 1]
    assert "Owls" in text_of(ollama.chats[-1])
    assert run("-m", file).exit_code == 4


def test_a_page_in_place_of_a_feed_is_a_failed_source(ollama, site, digest):
    site.add("/feed", "<html><body>Log in</body></html>")
    result = run("-m", digest)
    assert (result.exit_code, "is not an RSS, Atom or JSON feed" in result.stderr) == (3, True)


def test_the_stored_marks_stay_readable(home):
    (folder := home / "data" / "feeds").mkdir(parents=True)
    (folder / "5f931891e57b31d3.txt").write_text("b1dda214c5391887\n")
    assert seen_items.seen_by(seen_items.mark("flow", "Read", "https://example.com/feed")) == [seen_items.mark("Owls")]


def test_a_verdict_that_ends_the_pipeline_does_not_replace_the_file(ollama, module_file, tmp_path):
    file = module_file("- {name: Gate, output: {type: object}, stop_if: not Gate.worth_it}\n- name: Write")
    (out := tmp_path / "out.md").write_text("Yesterday")
    ollama.script('{"worth_it": false}')
    assert (run("-m", file, "-o", out, "Go").exit_code, out.read_text()) == (4, "Yesterday")


def test_trusting_a_pipeline_trusts_each_of_its_steps(ollama, module_file, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.md").write_text("Notes")
    file = str(module_file("- {name: A, query: Go, sources: a.md}\n- {name: B, sources: b.md}"))
    assert CliRunner().invoke(main, ["modules", "trust", file, "--yes"]).exit_code == 0
    assert CliRunner().invoke(main, ["run", "-m", file]).exit_code == 0
