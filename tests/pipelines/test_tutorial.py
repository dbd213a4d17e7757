"""The tutorial's own files and commands, with a model that behaves as the page describes."""

from datetime import date
from pathlib import Path

from tests.reliance.test_manual import ROOT, files, lessy, save, shown_commands
from tests.support.scripted import Reply

PAGE = ROOT / "docs" / "tutorial.md"
SHORT = "Use --dry-run to preview a sync, even with an empty config."


def test_the_tutorial_does_what_it_says(ollama, home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in files(PAGE):
        save(home if "/" in name else tmp_path, name, text)
    check, module, tool, with_tool, pipeline, to_file, suite, _ = (words[1:] for words in shown_commands(PAGE))
    ollama.default = SHORT

    assert "Counted Notes" in lessy(*check)
    assert lessy(*module) == f"{SHORT}\n"
    assert '"words":4' in lessy(*tool)

    ollama.script(Reply(calls=[("count_words", {"text": "one two"})]))
    lessy(*with_tool)
    assert '"words":2' in ollama.chats[-1]["messages"][-1]["content"]

    ollama.script(" ".join(f"word{number}" for number in range(30)))
    assert lessy(*pipeline) == f"- {date.today()}: {SHORT}\n"
    assert ollama.chats[-1]["messages"][-1]["content"].startswith("That has 30 words.")

    lessy(*to_file)
    assert Path("note.md").read_text() == f"- {date.today()}: {SHORT}\n"
    assert "2/2" in lessy(*suite)
