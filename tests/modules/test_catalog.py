import os
from pathlib import Path

import pytest

from lessy_tui.core.toolbox import Toolbox
from lessy_tui.errors import LessyError
from lessy_tui.modules import catalog as catalog_file
from lessy_tui.modules.catalog import load_catalog
from lessy_tui.settings.config import Config

CLEAN = """\
- name: Café ♠
  run_once: true
  memory: private
  allowed_tools:
    - web_search
  options:
    temperature: 0.5
  query: |
    Deal.
      Then wait.
"""


@pytest.fixture
def save(home, tmp_path, monkeypatch):
    bundled = tmp_path / "bundled"
    bundled.mkdir()
    (bundled / "lessy.yaml").write_text("name: Lessy")
    (bundled / "coder.yaml").write_text("name: Coder\ndescription: bundled")
    monkeypatch.setattr(catalog_file, "bundled_dir", lambda name: bundled)

    def save(name, content):
        path = home / "modules" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        before = path.stat().st_mtime_ns if path.exists() else 0
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        os.utime(path, ns=(before + 10**9, before + 10**9))
        return path

    return save


def load(*extra):
    return load_catalog(extra, Toolbox(Config()).find_name)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("      ", "\t\t  ").replace("    ", "\t\t").replace("\n  ", "\n\t"),
        CLEAN.replace("  ", "\xa0\xa0"),
        CLEAN.replace("run_once: true", "Run-Once: YES").replace("private", "Private").replace("temp", "Temp"),
        CLEAN.replace("\n    - web_search", " Web Search"),
        CLEAN.replace("\n    - web_search", " web_search, web_search"),
        CLEAN.replace("0.5", '"0.5"'),
        CLEAN + "  sources:\n  model:\n  max_steps: ''\n",
        f"```yaml\n{CLEAN}```\n",
        CLEAN.replace(": ", ":\xa0").replace("é", "e\u0301"),
        f"---\n{CLEAN}-\n...\n",
        "".join(line[2:] for line in CLEAN.splitlines(keepends=True)),
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(save, saved):
    save("my module.YML", CLEAN)
    clean = load().find("café ♠").steps
    assert clean[0].query == "Deal.\n  Then wait.\n"
    save("my module.YML", saved)
    assert (load().problems, load().find("café ♠").steps) == ([], clean)


def test_text_stays_text(save):
    save(
        "a.yaml", "name: No\ndescription: 1.10\nquery: {input}\naccent: #ff8800\nsystem_prompt: Señor".encode("cp1252")
    )
    module = load().find("No").steps[0]
    assert (module.description, module.query, module.accent) == ("1.10", "{input}", "#ff8800")
    assert module.system_prompt == "Señor"


BOMB = "name: x\noptions:\n  a0: &a0 [x, x]\n" + "".join(
    f"  a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40)
)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("name: x\nalowed_tools: []", "line 2: There is no key `alowed_tools`. Did you mean `allowed_tools`?"),
        ("name: x\nallowed_tools:\n- web_fetch\n- web_serch", "line 4: There is no tool `web_serch`. Did you mean"),
        ("name: x\nquery: a\nQuery: b", "line 3: `query` is already set on line 2."),
        ("name: x\nmax_steps: many", "line 2: `max_steps` should be a whole number, not `many`."),
        ("name: x\nmemory: secret", "line 2: `memory` should be 'scoped', 'private' or 'shared', not `secret`."),
        ("name: x\nbackend:\n  kind: vllm", "line 3: `backend.kind` should be 'ollama' or 'openai'"),
        ("- name: x\n- query: hi", "line 2: `name` is missing."),
        ("- name: x\n- name: X", "line 2: The file already has a module named `X`."),
        ('name: x\nquery: "open\nmodel: y', "line 2: This is not valid YAML"),
        ("name: x\nquery: Note: this", "line 2: This is not valid YAML"),
        ("name: x\nkey: d", "line 2: `d` cannot be a module's key."),
        ("name: x\nsteps: web_search", "line 2: `web_search` is in `steps`"),
        ("name: !!python/object/apply:os.getcwd []", "line 1: YAML tags are not supported."),
        ("name: x\noptions: &a {b: *a}", "line 2: `*a` names no finished anchor."),
        ("name: x\nquery: a\x01" + " word" * 20, "line 2: This line has a control character."),
        ("name: x\nquery: a\x01", "has control characters"),
        ("just words", "line 1: This should be `key: value` lines"),
        ("# nothing", "holds no module"),
        pytest.param(BOMB, "With its aliases expanded", id="aliases"),
        pytest.param("- " * 100_000, "nested deeper", id="depth"),
        pytest.param("#" * 2_000_001, "over the limit of 2 MB", id="size"),
    ],
)
def test_a_broken_file_names_line_and_cause_and_the_rest_load(save, text, problem):
    path = save("broken.yaml", text)
    catalog = load()
    (message,) = catalog.problems
    assert message.startswith(str(path))
    assert problem in message
    assert catalog.default.name == "Lessy"
    with pytest.raises(LessyError) as refusal:
        catalog.find("Broken")
    assert str(refusal.value) == message


def test_steps_can_share_settings_through_anchors(save):
    save("pair.yaml", "- &base {name: A, max_steps: 3}\n- {<<: *base, name: B}")
    assert [(step.name, step.max_steps) for step in load().find("pair").steps] == [("A", 3), ("B", 3)]


def test_later_files_override_by_name_but_steps_stay_their_own(save, tmp_path):
    save("mine.yaml", "name: coder\ndescription: mine")
    save("flow.yaml", "- {name: Coder, description: step}\n- name: Last")
    assert load().find("Coder").steps[0].description == "mine"
    extra = tmp_path / "extra.yaml"
    extra.write_text("name: CODER\ndescription: extra")
    catalog = load(extra)
    assert catalog.find("Coder") is catalog.from_file(extra)
    assert catalog.find("flow").steps[0].description == catalog.find("flow/Coder").steps[0].description == "step"
    assert catalog.problems == []


def test_keys_go_to_the_default_then_to_the_users_then_to_steps(save):
    save("a flow.yaml", "- name: One\n- name: Two")
    save("b.yaml", "name: B\nkey: F3")
    save("c.yaml", "name: C\nkey: f3")
    catalog = load()
    keys = [(entry.name, entry.key) for entry in catalog.entries]
    assert keys == [
        *[("Lessy", "f2"), ("a flow", "f4"), ("One", "f7"), ("Two", "f8")],
        *[("B", "f3"), ("C", "f5"), ("Coder", "f6")],
    ]
    assert "`C` cannot have the key f3, which `B` has" in catalog.problems[0]


def test_a_save_that_breaks_a_file_keeps_its_last_good_version(save):
    path = save("a.yaml", "name: A\nquery: first")
    catalog = load()
    assert not catalog.changed()
    save("a.yaml", "name: A\nquerry: second")
    assert catalog.changed()
    catalog = catalog.reload().reload()
    assert (catalog.find("A").steps[0].query, len(catalog.problems), catalog.changed()) == ("first", 1, False)
    save("a.yaml", "name: A\nquery: third")
    catalog = catalog.reload()
    assert (catalog.find("A").steps[0].query, catalog.problems) == ("third", [])
    path.unlink()
    assert "A" not in [entry.name for entry in catalog.reload().entries]


def test_a_misspelt_name_or_a_missing_file_is_named(save):
    with pytest.raises(LessyError, match="Did you mean `Coder`"):
        load().find("codr")
    with pytest.raises(LessyError, match=r"absent\.yaml: No such file"):
        load(Path("absent.yaml")).from_file(Path("absent.yaml"))


def test_the_articles_files_load_unchanged(save, cases):
    catalog = load(cases / "modules" / "dealer.yaml", cases / "modules" / "broadside.yaml")
    assert catalog.problems == []
    assert "9♠[Hidden]" in catalog.find("Dealer").steps[0].query
    assert len(catalog.find("broadside").steps) == 3


def test_with_mcp_servers_any_name_may_be_a_tool_but_a_slip_is_still_caught(save):
    save("a.yaml", "name: A\nallowed_tools: web_search git__log commit Git")
    save("b.yaml", "name: B\nallowed_tools: web_serch")
    catalog = load_catalog((), Toolbox(Config(mcp_servers={"git": {"command": "x"}})).find_name)
    assert catalog.find("A").steps[0].allowed_tools == ["web_search", "git__log", "commit", "git"]
    assert "Did you mean `web_search`?" in catalog.problems[0]
