"""The README and the docs: their files load, their commands exist and run, and their links lead somewhere."""

import itertools
import json
import re
import shlex
import socket
from pathlib import Path
from urllib.parse import unquote

import click
import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

from lessy_tui.cli.main import main
from lessy_tui.evals.suite import Suite
from lessy_tui.settings.config_file import load_config
from lessy_tui.settings.yaml_files import load_yaml
from lessy_tui.ui.commands import COMMANDS
from lessy_tui.ui.keys import Keymap
from lessy_tui.ui.themes import read_theme
from tests.support.scripted import Model

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md"), *(ROOT / "benchmarks").glob("*/README.md")]
every_page = pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.relative_to(ROOT).as_posix())
# The app, `watch` and `serve` do not end, and these others need the internet or files that only a reader has.
CANNOT_RUN = re.compile(r"^lessy( -|$)|^lessy (watch|serve|models|library import|eval show|tool (web|read_rss|dnd))")
EXAMPLE_ID = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{4,10}")


def tokens(page):
    for token in MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8")):
        yield token
        yield from token.children or ()


def blocks(page, *languages):
    return [token.content for token in tokens(page) if token.type == "fence" and token.info in languages]


def files(page):
    """Each example that starts with its own name, as in `# modules/scout.yaml`."""
    named = ((re.match(r"# (\S+\.(?:yaml|py))\s", text), text) for text in blocks(page, "yaml", "python"))
    return [(name[1], text) for name, text in named if name]


def commands_in(text):
    """The words of each call of `lessy` in these lines of shell."""
    for line in text.replace("\\\n", " ").splitlines():
        if re.search(r"(^|\s)lessy(\s|$)", line):
            lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
            lexer.whitespace_split = True
            for part in re.split(r"\0[|&;<>]+(?=\0)", "".join(f"\0{word}" for word in lexer)):
                if call := re.fullmatch(r"(?:\0\w+=[^\0]*|\0\$)*\0(lessy(?:\0.*)?)", part):
                    yield call[1].split("\0")


def shown_commands(page):
    return [words for text in blocks(page, "sh", "bash", "console") for words in commands_in(text)]


def lessy(*arguments):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, f"lessy {shlex.join(arguments)}\n{result.output}"
    return result.stdout


def save(folder, name, text):
    (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


@every_page
def test_example_files_load(page, home):
    examples = files(page)
    assert sum(name.endswith(".yaml") for name, _ in examples) == len(blocks(page, "yaml")), "An example has no name."
    for name, text in examples:
        path = save(home, name, text)
        if name == "config.yaml":
            assert not Keymap.build(COMMANDS, load_config().keys).problems
            path.unlink()
        elif name.startswith("themes/"):
            read_theme(path)
        elif name.startswith("tools/"):
            assert set(re.findall(r"def ([a-z]\w*\()", text)) <= set(re.findall(r"(?m)^\w+\(", lessy("tool")))
        elif not name.startswith("modules/"):
            load_yaml(path, Suite)
    if (home / "modules").exists():
        lessy("modules", "check")


def unknown_word(words):
    command, context = main, click.Context(main)
    words = iter(words[1:])
    for word in (word.strip("[]") for word in words):
        if word.startswith("-") and len(word) > 1:
            params = {name: each for each in command.get_params(context) for name in each.opts + each.secondary_opts}
            if not (option := params.get(word.partition("=")[0])):
                return word
            if not (option.is_flag or "=" in word):
                next(words, None)
        elif isinstance(command, click.Group) and word not in ("...", "COMMAND"):
            default = command.name == "eval" and not re.fullmatch("[a-z]+", word)
            if not (command := command.get_command(context, "run" if default else word)):
                return word
    return None


def test_the_check_of_commands_finds_a_slip():
    lines = (
        "cat a | lessy run --jsno Hi\nlessy -m X --session 1  # note\nA=1 lessy library serch\nlessy eval a.yaml -k x"
    )
    assert [unknown_word(words) for words in commands_in(lines)] == ["--jsno", None, "serch", None]


@every_page
def test_commands_and_options_exist(page):
    mentions = [token.content for token in tokens(page) if token.type == "code_inline"]
    calls = shown_commands(page) + [words for text in mentions for words in commands_in(text)]
    assert [(shlex.join(words), unknown) for words in calls if (unknown := unknown_word(words))] == []


@pytest.fixture
def offline(ollama, home, monkeypatch):
    """Every service is the scripted server, and no other name resolves."""
    resolve = socket.getaddrinfo

    def loopback_only(host, *rest, **options):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            raise socket.gaierror(socket.EAI_NONAME, "This test has no network")
        return resolve(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    ollama.routes["/search?q=test&format=json"] = lambda body: (200, {"results": []})
    save(home, "config.yaml", json.dumps({"web": {"searxng_url": ollama.url}, "dnd": {"url": ollama.url}}))


@pytest.mark.parametrize("page", [page for page in sorted(PAGES) if shown_commands(page)], ids=lambda page: page.name)
def test_commands_run(page, ollama, offline, home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in files(page):
        if name != "config.yaml":
            save(home if "/" in name else tmp_path, name, text)
    ollama.default = "Lima, Captain."
    events = [json.loads(line) for line in lessy("run", "--json", "What is the capital of Peru?").splitlines()]
    call = str(next(event["seq"] for event in events if event["type"] == "model_request"))
    for words in shown_commands(page):
        if CANNOT_RUN.search(" ".join(words)):
            continue
        arguments = []
        for before, word in itertools.pairwise(words):
            if before == "--model":
                ollama.models[word] = Model()
            if words[1:3] == ["library", "add"] and re.search(r"[./]", word):
                word = save(tmp_path, f"book {len(arguments)}.txt", f"The monster sees {word}.").name
            arguments.append(call if before == "--call" else events[0]["id"] if EXAMPLE_ID.fullmatch(word) else word)
        if words[1] == "eval":  # The scripted model does not pass every case.
            result = CliRunner().invoke(main, arguments, catch_exceptions=False)
            assert result.exit_code in (0, 1) and "Error:" not in result.stderr and result.stdout, result.output
        else:
            lessy(*arguments)


def anchors(page):
    found = list(tokens(page))
    titles = [after.content for token, after in itertools.pairwise(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@every_page
def test_links_resolve(page):
    links = [token.attrs.get("href") or token.attrs.get("src") for token in tokens(page)]
    broken = []
    for link in (unquote(link) for link in links if link and ":" not in link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []
