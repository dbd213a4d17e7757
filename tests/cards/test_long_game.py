from lessy_tui.core import events as ev
from tests.support.harness import chatting, text_of
from tests.support.scripted import Reply


def is_summary(body):
    return body["messages"][-1]["content"].startswith("Pause the conversation")


async def test_fifty_hands_across_compactions_keep_the_rules_and_the_deck(ollama):
    def dealer(body):
        last = body["messages"][-1]
        if last["role"] == "user" and not is_summary(body):
            return Reply(calls=[("deck_of_cards", {"action": "stand" if last["content"] == "stand" else "deal"})])
        return "Your move."

    ollama.default = dealer
    table = {"name": "Table", "query": "Make a deck. THE RULES", "allowed_tools": ["deck_of_cards"]}
    async with chatting({"name": "Lobby"}, table, num_ctx=4096) as chat:
        chat.lessy.select("Table")
        for _ in range(50):
            await chat.say("stand")
            await chat.say("again")
    (deck,) = {result.state["deck"] for result in chat.of(ev.ToolResult)}
    assert chat.of(ev.Compaction)[-1].turns_before
    assert all("THE RULES" in text_of(body) for body in ollama.chats)
    assert all(deck in text_of(body) for body in ollama.chats[1:] if not is_summary(body))
    assert not any("Make a deck" in result.reminder for result in chat.of(ev.ToolResult)[1:])
