import json
import re
import sys
from pathlib import Path

import pypdfium2
import pytest
from markdown_it import MarkdownIt

from lessy_tui.core.events import Answer, ApprovalAsked, Compaction, ModelCall, Source, State, ToolResult, User
from lessy_tui.errors import LessyError
from lessy_tui.sessions.export import FORMATS, FileExists, export, render
from tests.sessions.sample import SECRETS, fill

UNRULY = [
    "<script>alert(1)</script> <img src=https://example.org/a.png>",
    "![beacon](https://example.org/b.png) ![ref][r] [![in link](https://example.org/c.png)](https://example.org)",
    "[r]: https://example.org/d.png\n\n[run](javascript:alert(1)) [file](file:///etc/hosts)",
    "`one\ntwo` <img src=https://example.org/e.png> `three`",
    "| `a | <img src=https://example.org/f.png> ` |\n|-|-|",
    '#read("/etc/hosts") $x^2$ @label <label> \\u{41} ]] \x1b[2J\ud800',
    '```"><script>\n<iframe src=x>',
]


def answered(store, *texts):
    log = store.create()
    for text in texts:
        log.append(User("Go on", "Lessy"))
        log.append(Answer("Lessy", text))
    return log


def text_of(data):
    if not data.startswith(b"%PDF"):
        return data.decode()
    return "\n".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(data))


@pytest.mark.parametrize("format", FORMATS)
def test_hidden_cards_stay_hidden_unless_revealed(store, format):
    log = fill(store.create())
    for answer in (None, -1):
        text = text_of(render(log, format, answer)[0])
        assert "K♥" in text
        assert not [secret for secret in SECRETS if secret in text]
        assert "9♠" in text_of(render(log, format, answer, reveal=True)[0])


@pytest.mark.parametrize("format", FORMATS)
def test_one_answer_comes_alone_with_its_sources(store, format):
    text = text_of(render(fill(store.create()), format, 12)[0])
    assert "14:02" in text and "https://example.org/tides" in text and "https://example.org/x" in text
    assert "When is high tide" not in text


def test_json_has_every_event(store):
    log = fill(store.create())
    assert [event["seq"] for event in json.loads(render(log, "json")[0])] == list(range(len(log.events)))


def test_a_continued_answer_is_exported_whole(store):
    log = store.create()
    log.append(User("Deal", "Dealer"))
    first = log.append(Answer("Dealer", "I hold 9♠", incomplete="length", public="I hold ??"))
    log.append(User("Continue.", "Dealer", kind="continue"))
    log.append(Answer("Dealer", "[Hidden] and wait."))
    assert render(log, "md", first.seq)[0].decode() == "I hold ??[Hidden] and wait.\n"


def test_model_text_loads_and_runs_nothing(store):
    log = answered(store, *UNRULY, "The end.")
    opened = MarkdownIt("js-default", {"html": True}).render(render(log, "md", title="<img src=x>")[0].decode())
    for page in (render(log, "html", title="<img src=x>")[0].decode(), opened):
        assert not re.search(r"<(script|img|iframe|link)|href=\"(?!https)", page)
        assert "&lt;script&gt;alert(1)" in page
        assert "<p>The end.</p>" in page
    assert '#read("/etc/hosts") x² @label <label>' in text_of(render(log, "pdf")[0])


def test_markdown_leaves_code_and_prose_as_written(store):
    text = "Use `Vec<T>` if a < b!\n\n```html\n<img src=x> ![a](b)\n```\n\n| a |\n|---|\n| b<br>c |"
    assert render(answered(store, text), "md", -1)[0].decode() == text + "\n"


def test_the_adventure_prints_with_tables_suits_and_page_numbers(store):
    log = answered(store, Path(__file__).with_name("adventure.md").read_text(encoding="utf-8"))
    text = text_of(render(log, "pdf", -1)[0])
    for expected in ("The Drowned Bell", "Marsh light", "♥", "♣", "16 (+3)", "def tide", "2 / 2", "example.org/rules"):
        assert expected in text
    assert not re.search(r"\*\*|\|-|<br>|##", text)


def test_a_letter_that_no_font_has_is_reported(store):
    assert "No installed font has \U00016fe1" in render(answered(store, "a \U00016fe1"), "pdf")[1][0]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "> " * 60 + "deep",
        "\n".join(f"{'  ' * depth}- item" for depth in range(40)),
        "*_" * 200 + "x" + "_*" * 200,
        "|" + " wide cell |" * 30 + "\n|" + "-|" * 30 + "\n|" + " 1 |" * 30,
        "| only | head |\n|-|-|\n\n-\n\n#\n\n0. zero\n\n[]()",
    ],
    ids=["empty", "quotes", "lists", "emphasis", "wide", "hollow"],
)
def test_awkward_markdown_still_prints(store, text):
    assert "Last words" in text_of(render(answered(store, text + "\n\nLast words"), "pdf")[0])


def test_a_file_is_never_replaced_unasked(store, tmp_path):
    log, path = answered(store, "new"), tmp_path / "out.md"
    path.write_text("precious")
    with pytest.raises(FileExists):
        export(log, "md", path)
    with pytest.raises(LessyError, match="No such answer"):
        export(log, "md", path, 99, overwrite=True)
    with pytest.raises(LessyError, match="Cannot write"):
        export(log, "md", tmp_path / "absent" / "out.md")
    assert path.read_text() == "precious"
    export(log, "md", path, -1, overwrite=True)
    assert path.read_text() == "new\n"
    assert list(tmp_path.iterdir()) == [path]


def test_no_field_of_a_json_export_holds_a_hidden_card(store):
    log = store.create()
    log.append(ToolResult("Dealer", 0, "deck", True, "9♠", sources=[Source("Deck", "deck", 1, "9♠")], secret=True))
    log.append(State({"deck": ["9♠"]}))
    log.append(ApprovalAsked("memory", "Remember this?", "9♠", secret=True))
    marks = {"unverified_terms": ["9♠"], "unverified_quotes": ["9♠[Hidden]"]}
    log.append(Answer("Dealer", "9♠[Hidden]", secret=True, public="??[Hidden]", **marks))
    log.append(Compaction("Dealer", 2, 2, "The hole card is 9♠.", notes="The hole card is 9♠.", secret=True))
    assert "9♠" not in render(log, "json")[0].decode()


@pytest.mark.parametrize(
    ("start", "rest", "whole"),
    [
        ("the quick", " brown fox", "the quick brown fox"),
        ("the quick", "brown fox", "the quick brown fox"),
        ("- one\n", "- two", "- one\n- two"),
        ("One.", "\n\n# Two", "One.\n\n# Two"),
        ("```\nos.pa", "th\n```", "```\nos.path\n```"),
        ("日本", "語", "日本語"),
    ],
)
def test_the_parts_of_a_continued_answer_do_not_run_together(store, start, rest, whole):
    log = store.create()
    for kind, written in (("typed", start), ("continue", rest)):
        log.append(User("Go on", "Lessy", kind))
        log.append(ModelCall("Lessy", 0, "answer", content=written))
        log.append(Answer("Lessy", written.strip()))
    assert render(log, "md", -1)[0].decode() == f"{whole}\n"


@pytest.mark.parametrize("format", ["html", "pdf"])
def test_a_message_is_exported_as_typed_and_an_answer_loses_no_words(store, format):
    log = store.create()
    log.append(User("Why?\n# comment\ndef __init__(*a, **k):\n    a*b*c", "Lessy"))
    notes = "Fact[^1] in [the config](docs/config.md).\n\n[^1]: Smith2020\n\n[Narrator]: Silence.\n\n"
    log.append(Answer("Lessy", notes + "> | op | means |\n> |-|-|\n> | `a|b` | union |\n> | c | d | surplus |"))
    text = text_of(render(log, format, title="Chat")[0])
    for expected in ("# comment", "__init__(*a, **k)", "a*b*c", "docs/config.md", "Smith2020", "Silence."):
        assert expected in text
    assert "a|b" in text and "union" in text and "surplus" in text


@pytest.mark.parametrize("format", ["md", "html", "pdf"])
def test_an_export_says_what_an_answer_rests_on_and_changes_no_number(store, format):
    log = store.create()
    sources = [Source("Ships", "https://example.org/s", 7, "It sank"), Source("Ports", "ports.md", 4)]
    text = "5*6*7 in __init__.py [7]\n\n1914. One\n1939. Two"
    log.append(Answer("Lessy", text, sources=sources, unverified_terms=["Ann", "1,500"], notes=["The tests pass."]))
    log.append(Answer("Lessy", "Lima.", from_memory=True))
    log.append(Answer("Lessy", "Lima."))
    text = text_of(render(log, format)[0]).replace("\\", "")
    expected = ["5*6*7 in __init__.py", "1939", "[4] Ports", "[7] Ships (https://example.org/s): “It sank”"]
    for part in (*expected, "in no source: Ann; 1,500", "The tests pass.", "nothing was read"):
        assert part in text


@pytest.mark.parametrize("format", FORMATS)
def test_a_delegated_task_is_in_no_export(store, format):
    log = answered(store, "The report.")
    log.append(User("An errand", "Scout", depth=1))
    log.append(Answer("Scout", "An errand done", depth=1))
    for answer in (None, -1):
        text = text_of(render(log, format, answer)[0])
        assert "The report." in text and "errand" not in text


def test_without_the_extra_a_pdf_export_says_how_to_install_it(store, monkeypatch):
    monkeypatch.setitem(sys.modules, "typst", None)
    with pytest.raises(LessyError, match=r"lessy-tui\[pdf\].* pip install .*typst"):
        render(answered(store, "text"), "pdf")
