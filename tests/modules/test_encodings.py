"""Files and piped input in the encodings that editors save."""

import pytest

from lessy_tui.core.approvals import Approvals, grant
from lessy_tui.core.tool import Approval
from lessy_tui.documents.attachments import attachments_in
from lessy_tui.errors import LessyError
from lessy_tui.features.web.sources import _text_of
from lessy_tui.modules.catalog import load_catalog
from lessy_tui.paths import data_dir, private_dir
from lessy_tui.settings.config_file import load_config, save_setting
from lessy_tui.text import decode, printable

RUSSIAN = "Ты внимательный редактор. Отвечай коротко и по делу."
SAVED = [
    ("gbk", "你是一位耐心的历史老师，请用简短的中文回答问题。"),
    ("shift_jis", "あなたは親切な図書館の司書です。短く答えてください。"),
    ("cp949", "당신은 친절한 요리사입니다. 짧게 대답하세요."),
    ("cp1250", "Jesteś cierpliwym nauczycielem. Odpowiadaj zwięźle i po polsku."),
    ("cp1250", "Jsi trpělivý učitel. Odpovídej stručně a česky."),
    ("cp1251", RUSSIAN),
    ("cp1252", "Tu es un guide très poli. Réponds en français, sans détour."),
    ("cp1252", "Don’t guess — say “I’m not sure” instead."),
    ("cp1252", "You run a café."),
    *((encoding, "Señor 渡船 ♠") for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")),
    *(("utf-8", text) for text in ("é", "♠", "😀", "é♠", "Write +ADw-b+AD4- as it is", "~{<:Ky2;S{#,NpJ)l6HK!#~}x")),
]


@pytest.mark.parametrize(("encoding", "text"), SAVED)
def test_every_kind_of_file_reads_as_it_was_written(home, encoding, text):
    module, config, notes = (home / name for name in ("a.yaml", "config.yaml", "notes.txt"))
    module.write_bytes(f"name: Guide\r\nsystem_prompt: {text}\r\n".encode(encoding))
    config.write_bytes(f"persona: {text}\n".encode(encoding))
    notes.write_bytes(f"Notes\r\n{text}\r\n".encode(encoding))
    assert load_catalog([module]).find("Guide").steps[0].system_prompt == text
    assert attachments_in("@notes.txt", home)[0].text == f"Notes\n{text}\n"
    save_setting("theme", "light")
    assert load_config().persona == text


def test_one_late_letter_in_a_long_file_counts():
    text = "Plain words. " * 30_000 + "♠"
    assert decode(text.encode()) == text


def test_each_kind_of_line_end_is_one_line():
    assert decode(b"a\r\rb\r\nc\r\r\nd\n") == "a\n\nb\nc\nd\n"


def test_coloured_output_is_text_and_a_program_is_not():
    assert printable(decode(b"\x1b[31mFAILED\x1b[0m one test")) == "FAILED one test"
    with pytest.raises(LessyError, match="not a text file"):
        decode(bytes(range(256)) * 4)


def test_a_saved_page_needs_no_declared_charset(home):
    (page := home / "page.html").write_bytes(f"<html><body><p>{RUSSIAN}</p></body></html>".encode("cp866"))
    assert RUSSIAN in _text_of(page, "")


def test_approvals_survive_an_editor():
    first, second = (Approval("search", "", "", key) for key in ("one", "two"))
    (private_dir(data_dir()) / "approvals.txt").write_text("search 'one'", encoding="utf-16")
    grant(second)
    assert Approvals(None).holds(first) and Approvals(None).holds(second)


def test_a_colour_inside_a_manual_is_left_as_written(home):
    (file := home / "a.yaml").write_text("name: A\naccent: #f80\nsystem_prompt: |\n  accent: #fff\n")
    module = load_catalog([file]).find("A").steps[0]
    assert (module.accent, module.system_prompt) == ("#f80", "accent: #fff\n")
