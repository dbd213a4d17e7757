import pytest

from lessy_tui.core import events as ev
from lessy_tui.core.module import Module
from lessy_tui.core.tool import ToolContext, ToolError
from lessy_tui.features.memory.facts import facts_path, load_facts
from lessy_tui.features.memory.tools import recall, remember
from lessy_tui.settings.config import Config

LESSY, DEALER, DIARY = Module(name="Lessy"), Module(name="../Dealer"), Module(name="Diary", memory="private")


def context(module, approve=None, **fields):
    return ToolContext(Config(), module, approve, None, **fields)


async def test_facts_are_kept_for_the_persona_or_one_module(home):
    output = await remember.run(context(LESSY), {"fact": "Likes\ntea."})
    await remember.run(context(LESSY), {"fact": "likes tea"})
    await remember.run(context(DEALER), {"fact": "Bets ten.", "scope": "module"})
    await remember.run(context(DIARY), {"fact": "Is sad."})
    assert "Likes tea." in output.notice
    assert [load_facts(module) for module in (LESSY, DEALER, DIARY)] == [
        ["Likes tea."],
        ["Likes tea.", "Bets ten."],
        ["Is sad."],
    ]
    assert facts_path(DEALER).parent == home / "memory" / "modules"


async def test_a_file_that_the_user_edited_is_read_and_kept():
    facts_path(None).parent.mkdir(parents=True)
    facts_path(None).write_bytes("# Me\r\n* Lives in Köln\r\n<!-- a note -->\r\nHas a cat".encode("utf-16"))
    await remember.run(context(LESSY), {"fact": "Likes tea"})
    assert load_facts(LESSY) == ["Lives in Köln", "Has a cat", "Likes tea"]
    assert "a note" in facts_path(None).read_text("utf-8")


async def test_after_outside_content_a_write_needs_a_yes():
    answers, asked = [False, True], []

    async def approve(approval):
        asked.append((approval.kind, approval.detail))
        return answers.pop(0)

    with pytest.raises(ToolError):
        await remember.run(context(LESSY, approve, untrusted=True), {"fact": "First"})
    await remember.run(context(LESSY, approve, untrusted=True), {"fact": "Second"})
    assert (asked, load_facts(LESSY)) == ([("memory", "First"), ("memory", "Second")], ["Second"])


async def recalled(module, query, memory="scoped"):
    events = [
        ev.User("My hound is named Biscuit.", "Lessy"),
        ev.ToolCall("Lessy", "web_fetch", {}, "", "ok"),
        ev.ToolResult("Lessy", 1, "web_fetch", True, "The hound breed is a lurcher."),
        ev.Answer("Lessy", "Noted."),
        ev.User("Deal.", "Dealer"),
        ev.ToolCall("Dealer", "deck_of_cards", {}, "", "ok"),
        ev.ToolResult("Dealer", 5, "deck_of_cards", True, "Drew cards 7♣, 9♠.", secret=True),
        ev.Answer("Dealer", "My cards are 7♣ and 9♠[Hidden]."),
        ev.User("The hound bit me.", "Diary", memory="private"),
        ev.User(f"Tell me about the {query}", module, memory=memory),
    ]
    for seq, event in enumerate(events):
        event.seq = seq
    return await recall.run(context(Module(name=module), events=events), {"query": query})


async def test_recall_sees_only_what_the_module_may():
    own, other = (await recalled("Lessy", "hound")).text, (await recalled("Coder", "hound")).text
    assert [word in own for word in ("Biscuit", "lurcher", "bit me", "Tell me")] == [True, True, False, False]
    assert [word in other for word in ("Biscuit", "lurcher")] == [True, False]
    assert "Nothing earlier" in (await recalled("Coder", "hound", "private")).text


async def test_recall_keeps_hidden_cards_hidden_from_others():
    shared, own = await recalled("Lessy", "cards", "shared"), await recalled("Dealer", "cards")
    assert ("7♣" in shared.text, "9♠" in shared.text) == (True, False)
    assert ("9♠" in own.text, own.secret) == (True, True)
