from lessy_tui.core import events as ev
from lessy_tui.prompt.assembly import ANSWER_NOW
from tests.support.harness import chatting, fake_tool, text_of
from tests.support.scripted import Reply

PLAIN = {"name": "Plain", "system_prompt": "Be plain."}
CODE = "Use a[hidden] on the 2D (hidden, batch) tensor."
SCOUT = {"name": "Scout", "system_prompt": "Scout things.", "allowed_tools": ["find", "read"]}
TOOLS = [fake_tool("find", "See https://a.example/page"), fake_tool("read", "The tower is 40 m.", "url")]
FIND = Reply(calls=[("find", {"query": "tower"})])
TWO = {"name": "Two", "system_prompt": "Second manual."}
DEAL = Reply(calls=[("deck_of_cards", {"action": "deal"})])


async def test_cards_are_masked_only_where_a_deck_is_in_play(ollama):
    ollama.script(Reply(calls=[("deck_of_cards", {"action": "deal"})]), "I have 9♠[Hidden].", CODE)
    async with chatting(PLAIN) as chat:
        dealt = await chat.say("Deal", "Dealer")
        coded = await chat.say("Index it", "Plain")
    assert (dealt.shown, coded.shown) == ("I have ??[Hidden].", CODE)
    assert chat.streamed == dealt.shown + CODE
    assert "9♠" not in text_of(ollama.chats[-1])


async def test_a_pointless_repeat_is_stopped_but_a_second_card_is_not(ollama):
    draw = Reply(calls=[("deck_of_cards", {"action": "draw"})])
    ollama.script(draw, draw, FIND, FIND, "Enough.")
    async with chatting({**SCOUT, "allowed_tools": ["find", "deck_of_cards"]}, tools=TOOLS) as chat:
        answer = await chat.say("Go")
    assert [call.verdict for call in chat.of(ev.ToolCall)] == ["ok", "ok", "ok", "rejected"]
    assert answer.text == "Enough."
    assert ollama.chats[-1]["messages"][-1]["content"].endswith(ANSWER_NOW)


async def test_dealing_the_same_round_twice_is_a_repeat(ollama):
    deal = Reply(calls=[("deck_of_cards", {"action": "deal"})])
    ollama.script(deal, deal, "Your move.")
    async with chatting() as chat:
        await chat.say("Deal", "Dealer")
    assert [call.verdict for call in chat.of(ev.ToolCall)] == ["ok", "rejected"]


async def test_a_hidden_card_reaches_neither_the_stream_nor_another_module(ollama):
    ollama.script(DEAL, "I hold 5♥ and Q♠[Hidden].")
    async with chatting(TWO) as chat:
        chat.lessy.select("Dealer")
        await chat.settled()
        await chat.say("What is under there?", "Two")
    assert "5♥" in chat.streamed
    assert "Q♠" not in chat.streamed + text_of(ollama.chats[-1])
    assert chat.of(ev.ToolResult)[0].secret


async def test_the_module_and_the_deck_come_back_on_resume(ollama):
    ollama.script(DEAL, "Dealt.", Reply(calls=[("deck_of_cards", {"action": "hit"})]), "Hit.")
    async with chatting() as chat:
        chat.lessy.select("Dealer")
        await chat.settled()
    async with chatting(resume=True) as chat:
        await chat.say("hit")
    assert chat.of(ev.ToolResult)[-1].text.endswith("remaining: 47")


async def test_regenerating_keeps_the_old_branch_and_deals_the_same_cards(ollama):
    ollama.script(DEAL, "First.", DEAL, "Second.")
    async with chatting() as chat:
        await chat.say("deal", "Dealer")
        old = list(chat.lessy.events)
        chat.lessy.regenerate()
        await chat.settled()
    assert chat.lessy.events[0].parent == old[0].id
    assert [answer.text for answer in chat.of(ev.Answer)] == ["Second."]
    assert chat.of(ev.ToolResult)[0].text == next(event.text for event in old if isinstance(event, ev.ToolResult))


async def test_a_shared_module_never_sees_a_draw(ollama):
    ollama.script(Reply(calls=[("deck_of_cards", {"action": "draw", "count": 4})]), "Dealt.")
    async with chatting({**PLAIN, "memory": "shared"}) as chat:
        await chat.say("Deal", "Dealer")
        await chat.say("Peek", "Plain")
    assert not set("♠♥♦♣") & set(text_of(ollama.chats[-1]))
