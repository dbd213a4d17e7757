import random

import pytest
from rich.cells import cell_len

from lessy_tui.ui.transcript import blocks
from lessy_tui.ui.transcript.document import Document, code_in, whole_document

PIECES = [
    "# Title\n", "## Sub **title**\n", "plain words and more words ", "**bold** ", "*slanted\nverse* ", "`a*b` ", "\n",
    "\n\n", "- item\n", "  - inner item\n", "12. twelfth\n", "- [x] done\n", "> quoted\n", "> > deeper\n", "---\n",
    "```python\n", "```\n", "~~~\n", 'x = """text\n', "\tindented\n", "    four\n", "| a | b |\n", "|:-:|--:|\n",
    "| 1 | 漢字 |\n", "[link](http://a.example/x) ", "![alt](p.png)", "日本語のテキスト、句読点。", "👩‍👩‍👧 ❤️ é ",
    "\x1b[31m", "\x1b]0;title\x07", "&#27;[2J &#x202e; &#13;", "\r\n", "[/bold]", "===\n", "<br>", "\\", "|", "*", "_",
    "A long sentence goes here. " * 100, "x" * 2500, "$$\n", "\\[\n", "\\]\n", "$x^2$ ",
]  # fmt: skip


def lines_of(document, width):
    return [line for block in document.blocks() for line in block.lines(width)]


def drawn(text, width=40):
    return [line.text.rstrip() for line in lines_of(whole_document(text), width)]


def roles_of(text, word):
    return next(span.roles for line in lines_of(whole_document(text), 80) for span in line.spans if word in span.text)


@pytest.mark.parametrize("seed", range(60))
def test_a_reply_draws_the_same_however_it_is_chunked(seed):
    rng = random.Random(seed)
    text, width = "".join(rng.choices(PIECES, k=30)), rng.choice([12, 37, 80])
    streamed, at = Document(), 0
    while at < len(text):
        step = rng.choice([1, 2, 3, 7, 30, 400])
        streamed.feed(text[at : at + step])
        at += step
        frame = lines_of(streamed, width)
    at_once = Document()
    at_once.feed(text)
    assert frame == lines_of(at_once, width)
    streamed.finish()
    assert lines_of(streamed, width) == lines_of(whole_document(text), width)
    for line in lines_of(streamed, width):
        assert cell_len(line.text) <= width
        assert not set(line.text) & set("\x1b\x07\r\n\t\u202e")


def test_lists_nest_and_hang():
    text = "1. one two three four five six\n  - inner\n    - [ ] task\n2. two\n\n   more\n\n> said\n> - so"
    assert drawn(text, 20) == [
        "1. one two three", "   four five six", "   ◦ inner", "     ☐ task", "2. two", "", "   more", "", "▎ said",
        "▎ • so",
    ]  # fmt: skip


def test_a_table_aligns_wraps_and_keeps_extra_cells():
    assert drawn("| 名前 | n |\n|---|--:|\n| a\\|b | 100 |\n| c | 1 | 2 |") == [
        "名前 │     n", "─────┼──────", "a|b  │   100", "c    │ 1 | 2",
    ]  # fmt: skip
    narrow = drawn("| first | second | third |\n|-|-|-|\n| aaaaaaa | bbbbbbb | ccccccc |", 16)
    assert narrow[-3:] == ["first: aaaaaaa", "second: bbbbbbb", "third: ccccccc"]


def test_a_link_shows_where_it_leads():
    assert drawn("[bank](http://evil.example/é) <http://a.example>", 80) == [
        "bank (http://evil.example/é) http://a.example"
    ]


def test_text_is_never_markup():
    assert drawn("[/bold] [red]x[/] <b>y</b> snake_case_name 2 * 3", 80) == [
        "[/bold] [red]x[/] <b>y</b> snake_case_name 2 * 3"
    ]


def test_styles():
    assert "strong" in roles_of("# Head", "Head")
    assert "emphasis" in roles_of("*one\ntwo*", "two")
    assert "primary" in roles_of("```python\ndef f(): pass\n```", "def")
    assert roles_of("```nonesuch\ndef f\n```", "def") == ("code",)


def test_a_string_that_spans_many_lines_stays_a_string():
    assert "success" in roles_of('```python\nx = """\n' + "text\n" * 50 + 'import last\n"""\n```', "import last")


def test_marks_do_not_flash_while_they_are_open():
    document = Document()
    document.feed("so **very `imp")
    assert [line.text for line in lines_of(document, 40)] == ["so very imp"]


def test_cjk_wraps_between_characters_but_not_before_a_full_stop():
    assert drawn("ab 日本語のです。次", 15) == ["ab 日本語ので", "す。次"]


def test_code_is_copied_as_written():
    body = "all:\n\tcc x.c\n\n" + "\n".join(f"# {i}" for i in range(200))
    assert code_in(f"Run:\n```make\n{body}\n```\n1. then\n   ```\n   ls\n     -l\n   ```") == [body, "ls\n  -l"]


@pytest.mark.parametrize(
    ("start", "line"),
    [("```python\n", "x = f({})\n"), ("", "- item {}\n"), ("|a|b|\n|-|-|\n", "| {} | b |\n"), ("", "Sentence {}. ")],
)
def test_a_frame_lays_out_only_the_end_of_a_long_block(start, line, monkeypatch):
    document = Document()
    document.feed(start + "".join(line.format(i) for i in range(1000, 2000)))
    lines_of(document, 80)
    fresh = []
    lines = blocks.Block.lines

    def counting(block, width):
        before = block._laid_out
        result = lines(block, width)
        fresh.extend(result if block._laid_out is not before else [])
        return result

    monkeypatch.setattr(blocks.Block, "lines", counting)
    document.feed(line.format(2000))
    assert "2000" in lines_of(document, 80)[-1].text
    assert 0 < len(fresh) <= 35


def test_a_pipe_in_code_does_not_end_a_cell():
    assert drawn("| type | use |\n|-|-|\n| `str | None` | name |")[-1] == "str | None │ name"
    assert drawn("| a | b |\n|-|-|\n| ` | ` |")[-1] == "` │ `"


def test_words_beside_a_fence_and_the_number_of_a_task_are_shown():
    assert drawn("```python app/main.py\nx\n```") == [" python app/main.py", " x"]
    assert drawn('```{"a": 1,\n"b": 2}\n```') == [' {"a": 1,', ' "b": 2}']
    assert drawn("3. [x] done") == ["3. ☑ done"]
