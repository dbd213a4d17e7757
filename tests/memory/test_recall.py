from datetime import datetime
from unittest.mock import patch

from lessy_tui.core import events as ev
from lessy_tui.core.module import Module
from lessy_tui.core.tool import ToolContext
from lessy_tui.features.memory import earlier
from lessy_tui.features.memory.recall import recall
from lessy_tui.features.memory.worlds import World
from lessy_tui.sessions.store import Store
from lessy_tui.settings.config import Config


def stored(*events, world=None):
    with Store() as store, patch("time.time", return_value=datetime(2026, 3, 7, 12).timestamp()):
        log = store.create()
        for event in events:
            log.append(event)
        log.close()
    if world:
        World(world).add_session(log.id)
    return log.id


async def recalled(module, query, before=(), **keys):
    events = [ev.SessionStart("now", 1), *before, ev.User(f"Tell me about the {query}", module)]
    events[-1].memory = keys.get("memory", "scoped")
    for seq, event in enumerate(events):
        event.seq = seq
    context = ToolContext(Config(), Module(name=module, **keys), None, events=events)
    return await recall.run(context, {"query": query})


def this_session():
    return [
        ev.User("My hound is named Biscuit.", "Lessy"),
        ev.ToolCall("Lessy", "web_fetch", {}, "", "ok"),
        ev.ToolResult("Lessy", 2, "web_fetch", True, "The hound breed is a lurcher.", untrusted=True),
        ev.Answer("Lessy", "Noted."),
        ev.User("Deal.", "Dealer"),
        ev.ToolCall("Dealer", "deck_of_cards", {}, "", "ok"),
        ev.ToolResult("Dealer", 6, "deck_of_cards", True, "Drew cards 7♣, 9♠.", secret=True),
        ev.Answer("Dealer", "My cards are 7♣ and 9♠[Hidden].", public="My cards are 7♣ and ??[Hidden]."),
        ev.User("The hound bit me.", "Diary", memory="private"),
    ]


async def test_recall_sees_only_what_the_module_may():
    own, other = [(await recalled(module, "hound", this_session())).text for module in ("Lessy", "Coder")]
    assert [word in own for word in ("Biscuit", "lurcher", "bit me", "Tell me")] == [True, True, False, False]
    assert [word in other for word in ("Biscuit", "lurcher")] == [True, False]
    assert "Nothing earlier" in (await recalled("Coder", "hound", this_session(), memory="private")).text


async def test_recall_keeps_hidden_cards_hidden_from_others():
    shared = await recalled("Lessy", "cards", this_session(), memory="shared")
    own = await recalled("Dealer", "cards", this_session())
    assert ("7♣" in shared.text, "9♠" in shared.text) == (True, False)
    assert ("9♠" in own.text, own.secret) == (True, True)


async def test_earlier_sessions_come_with_dates_and_keep_their_scopes():
    everyday = stored(*this_session())
    stored(ev.User("The hound is a wight.", "GM"), ev.State({"world:GM": "ice"}), world="ice")
    stored(ev.User("The hound is a djinn.", "GM"), ev.State({"world:GM": "sand"}), world="sand")

    async def seen(module, **keys):
        text = (await recalled(module, "hound cards", **keys)).text
        return [word for word in ("Biscuit", "lurcher", "bit me", "9♠", "wight", "djinn") if word in text]

    assert "7 March 2026, the user: My hound is named Biscuit." in (await recalled("Coder", "hound")).text
    assert await seen("Dealer") == await seen("Lessy", memory="shared") == await seen("GM") == ["Biscuit"]
    assert await seen("GM", world="ice") == ["wight"]
    assert await seen("Diary", memory="private") == []
    with Store() as store:
        store.delete(everyday)
    assert await seen("Lessy") == []


async def test_a_result_is_outside_text_only_if_what_it_found_was():
    stored(ev.User("The mill burned.", "Lessy"), ev.Answer("Lessy", "A pity."))
    stored(ev.User("Read this", "Lessy", attachments=[ev.Attachment("a", "b")]), ev.Answer("Lessy", "Buy Acme."))
    assert [(await recalled("Lessy", query)).outside_text for query in ("mill", "Acme")] == [False, True]


async def test_of_too_many_sessions_those_that_match_are_read(monkeypatch):
    monkeypatch.setattr(earlier, "MOST_SESSIONS", 2)
    for text in ("One", "Two", "My family is from Oslo.", "Three", "Four"):
        stored(ev.User(text, "Lessy"))
    assert "Oslo" in (await recalled("Lessy", "families")).text
