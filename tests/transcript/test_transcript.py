from contextlib import asynccontextmanager

import pytest
from textual.app import App
from textual.events import MouseMove

from lessy_tui.core import events as ev
from lessy_tui.ui.source_screen import screen_for
from lessy_tui.ui.transcript import Transcript, entries, view

PASSAGE = ev.Source("Dracula, chapter 2", "library:books/7")


class Host(App):
    def compose(self):
        self.chat, self.opened = Transcript(), []
        yield self.chat

    def on_transcript_open_source(self, message):
        self.opened.append(message.ref)

    def rows(self):
        return [strip.text.rstrip(" ▐") for strip in self.chat.render_lines(self.chat.size.region)]

    def text(self):
        return "\n".join(self.rows())

    def where(self, word):
        return next((row.index(word), y) for y, row in enumerate(self.rows()) if word in row)


def numbered(events):
    for seq, event in enumerate(events):
        event.seq = seq
    return events


def turns(count):
    pairs = ((ev.User(f"question {i}", "Lessy"), ev.Answer("Lessy", f"answer **number** {i}.")) for i in range(count))
    return [event for pair in pairs for event in pair]


@asynccontextmanager
async def showing(*events, size=(60, 20)):
    app = Host()
    async with app.run_test(size=size) as pilot:
        app.chat.show(numbered(events))
        yield app, pilot


def stream(app, **delta):
    app.chat.apply(ev.Delta("Lessy", **delta))
    app.chat._draw_frame()


async def test_the_welcome_stays_until_the_first_message():
    async with showing(ev.Swap("Lessy", "m")) as (app, _):
        app.chat.welcome = "**Hello** there"
        assert app.text().strip() == "Hello there"
        app.chat.apply(ev.User("**as** [typed]", "Lessy"))
        assert app.text().strip() == "❯ **as** [typed]"


async def test_what_was_streamed_gives_way_to_what_is_stored():
    async with showing(ev.User("go", "Lessy")) as (app, _):
        stream(app, text="Looking. garbled")
        assert "garbled" in app.text()
        app.chat.apply(ev.ModelCall("Lessy", 0, "calls", preamble="Looking."))
        app.chat.apply(ev.ToolCall("Lessy", "web_search", {"query": "bats"}, "", "ok"))
        stream(app, text="Fou")
        app.chat.apply(ev.ModelCall("Lessy", 0, "answer"))
        app.chat.apply(ev.Answer("Lessy", "Found."))
        assert [row.strip() for row in app.rows() if row] == [
            "❯ go", "◆ Lessy", "Looking.", "→ web_search  bats", "Found.",
        ]  # fmt: skip


async def test_every_kind_of_event_shows():
    answer = ev.Answer("Coder", "See http://x.example", incomplete="length", unverified_urls=["http://x.example"])
    events = [
        ev.User("hi", "Lessy", attachments=[ev.Attachment("a.py", "1\n2")]), ev.Error("It broke", withdraws=0),
        ev.Swap("Dealer", "m"), ev.Swap("Coder", "m"), ev.Notice("Remembered"), ev.Compaction("Coder", 1, 1, "s"),
        ev.Step("plan", 0, 2, "Coder", "started"), ev.User("Begin\nnow", "Coder", "query"), answer, ev.Pin(8),
    ]  # fmt: skip
    async with showing(*events, size=(70, 40)) as (app, _):
        app.chat.continue_hint = "ctrl+g continues"
        for part in (
            "a.py · 2 lines", "Not answered", "✗ It broke", "── Coder · m", "Remembered", "summarised", "Step 1 of 2",
            "Sent for Coder: Begin now", "length limit · ctrl+g continues", "Unverified link", "Pinned",
        ):  # fmt: skip
            assert part in app.text()
        assert "Dealer" not in app.text()


async def test_hidden_cards_are_not_shown_copied_or_found():
    text = "I hold 9♠[Hidden].\n```\n9♠[Hidden]\n```"
    answer = ev.Answer("Dealer", text, "drew the nine", secret=True, public=text.replace("9♠", "??"))
    answer.unverified_terms = ["9♠"]
    async with showing(ev.User("deal", "Dealer"), answer) as (app, _):
        app.chat.toggle_thinking()
        assert "[Hidden]" in app.text()
        assert "9♠" not in app.text() + app.chat.text_of(answer) + app.chat.code_blocks(answer)[0]
        assert "nine" not in app.text()
        assert app.chat.find("9♠") == app.chat.find("nine") == 0
        app.chat.move_cursor(-1)
        app.chat.toggle_thinking()
        assert "drew the nine" in app.text()


async def test_secret_thinking_does_not_stream_into_view():
    async with showing(ev.User("deal", "Lessy")) as (app, _):
        app.chat.toggle_thinking()
        stream(app, thinking="the hole card is low, so far so good ", secret=True)
        assert "Thinking" in app.text()
        assert "hole" not in app.text()


async def test_the_view_stays_put_once_scrolled_up():
    async with showing(*turns(20), ev.User("more", "Lessy")) as (app, _):
        stream(app, text="line\n\n" * 30)
        app.chat.page(-1)
        before = app.rows()
        stream(app, text="line\n\n" * 30 + "the end")
        assert app.rows() == before
        app.chat.apply(ev.Answer("Lessy", "line\n\n" * 60 + "the end"))
        assert app.rows() == before
        assert not app.chat.following
        app.chat.page(10)
        assert app.chat.following
        assert app.rows()[-1] == " the end"


@pytest.mark.parametrize(("seconds_a_line", "scrolls"), [(1.0, range(40, 41)), (0.05, range(5, 12))])
async def test_a_fast_stream_scrolls_in_steps_and_a_slow_one_by_the_line(seconds_a_line, scrolls, monkeypatch):
    async with showing(ev.User("go", "Lessy")) as (app, pilot):
        stream(app, text="".join(f"line {i}\n" for i in range(30)))
        tops = set()
        for i in range(30, 70):
            monkeypatch.setattr(view, "monotonic", lambda i=i: 1e9 + i * seconds_a_line)
            app.rows()
            stream(app, text=f"line {i}\n")
            assert f"line {i}" in app.text()
            tops.add(app.rows()[0])
        assert len(tops) in scrolls
        app.chat.apply(ev.Delta("Lessy", "\n"))
        app.chat.apply(ev.Answer("Lessy", "".join(f"line {i}\n" for i in range(70))))
        app.rows()
        await pilot.pause(2 * view.FRAME_SECONDS)
        assert app.rows()[-1] == " line 69"


async def test_only_what_is_in_view_is_laid_out(monkeypatch):
    parsed, whole_document = [], entries.whole_document
    monkeypatch.setattr(entries, "whole_document", lambda text: parsed.append(text) or whole_document(text))
    async with showing(*turns(4000)) as (app, pilot):
        await pilot.resize_terminal(40, 15)
        assert "answer number 3999" in app.text()
        app.chat.to_top()
        assert "question 0" in app.text()
        assert app.chat.find("number 2000.") == 1
        assert "answer number 2000" in app.text()
    assert len(parsed) < 25


async def test_find_goes_from_the_newest_match_and_wraps_around():
    async with showing(*turns(30)) as (app, _):
        assert app.chat.find("ANSWER number 2") == 11
        app.chat.find_next(backwards=True)
        assert app.chat.match_position == (11, 11)
        strip = app.chat.render_line(app.where("answer number 2.")[1])
        assert "".join(segment.text for segment in strip if segment.style.reverse) == "answer number 2"


async def test_the_cursor_steps_over_messages():
    async with showing(*turns(30)) as (app, _):
        assert app.chat.selected.seq == 59
        for _ in range(20):
            app.chat.move_cursor(-1)
        assert app.chat.selected.text == "question 20"
        assert "▌❯ question 20" in app.rows()
        for _ in range(20):
            app.chat.move_cursor(1)
        assert app.chat.following
        assert not app.chat.has_cursor


async def test_a_citation_opens_by_click_or_key():
    answer = ev.Answer("Lessy", "As in (Dracula, Chapter 2).", sources=[ev.Source("Page", "http://a.example"), PASSAGE])
    async with showing(answer) as (app, pilot):
        await pilot.click(offset=app.where("Chapter 2"))
        await pilot.click(offset=app.where("chapter 2"))
        assert app.chat.open_citation(2)
        assert not app.chat.open_citation(3)
        await pilot.pause()
        assert app.opened == [PASSAGE.ref] * 3


async def test_dragging_copies_the_text_without_its_wrapping():
    text = "漢字 first " + "word " * 20 + "last"
    async with showing(ev.Answer("Lessy", f"> {text} rest")) as (app, pilot):
        x, y = app.where("last")
        await pilot.mouse_down(offset=app.where("漢"))
        app.chat.post_message(MouseMove(app.chat, x + 3, y, 0, 0, 1, False, False, False))
        await pilot.mouse_up(offset=(x + 3, y))
        assert app.clipboard == text


async def test_colours_follow_the_theme():
    async with showing(ev.Answer("Lessy", "text")) as (app, pilot):
        await pilot.pause()
        dark = next(iter(app.chat.render_line(2))).style.bgcolor
        app.theme = "textual-light"
        await pilot.pause()
        assert sum(next(iter(app.chat.render_line(2))).style.bgcolor.triplet) > sum(dark.triplet) + 300


async def test_a_rejected_call_does_not_look_like_one_that_ran():
    call = ev.ToolCall("Lessy", "erase_disk", {}, "", "rejected")
    async with showing(ev.User("Go", "Lessy"), call) as (app, _):
        assert "✗ erase_disk" in app.text()


async def test_a_number_opens_the_passage_that_it_cites():
    ships, ports = ev.Source("Ships", "http://s.example", 12, "It sank."), ev.Source("Ports", "ports.md", 4, "Leith")
    answer = ev.Answer("Lessy", "Sunk [12] in `a[4]`, off Leith [4, 12] [1].", sources=[ships, ports, ships])
    async with showing(answer) as (app, pilot):
        assert [row.strip() for row in app.rows() if row][-2:] == ["[4] Ports ports.md", "[12] Ships http://s.example"]
        for word in ("[12] in", "4], off", "4, 12", "12] [1]", "[1].", "Ports"):
            await pilot.click(offset=app.where(word))
        assert app.chat.open_citation() and app.chat.open_citation() and app.chat.open_citation(4)
        await pilot.pause()
        assert app.opened == [source.ref for source in (ships, ports, ships, ports, ports, ships, ports)]
        await app.push_screen(screen_for(None, ships))
        await pilot.press("c")
        assert app.clipboard == "It sank.\n\n— http://s.example"


async def test_what_no_source_supports_is_marked_and_listed():
    answer = ev.Answer("Lessy", "Anna met **Ann** at 12, not 120 or 3.12.", unverified_terms=["Ann", "12"])
    answer.from_memory, answer.notes = True, ["The tests pass."]
    async with showing(answer, size=(80, 20)) as (app, _):
        strip = app.chat.render_line(app.where("Anna")[1])
        assert [segment.text for segment in strip if segment.style.underline] == ["Ann", "12"]
        for part in ("in no source: Ann; 12", "nothing was read", "The tests pass."):
            assert part in app.text()


async def test_a_side_check_leaves_the_open_reply_and_a_delegated_task_stays_out():
    async with showing(ev.User("go", "Lessy")) as (app, _):
        stream(app, text="Perhaps Lima.")
        app.chat.apply(ev.ModelCall("Lessy", 0, "internal"))
        app.chat.apply(ev.Answer("Scout", "An errand", depth=1))
        assert "Perhaps Lima." in app.text() and "errand" not in app.text()
        app.chat.apply(ev.ToolCall("Lessy", "web_search", {}, "", "ok", by="guidance"))
        assert "Perhaps" not in app.text()


async def test_an_answer_that_is_json_is_shown_as_code():
    async with showing(ev.Answer("Plan", '{"glob":"*a* \\\\[b]","price":1.50}')) as (app, _):
        assert [row.strip() for row in app.rows() if row][-3:] == ['"glob": "*a* \\\\[b]",', '"price": 1.50', "}"]
