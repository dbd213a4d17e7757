from lessy_tui.core import events as ev
from tests.support.harness import chatting


async def test_a_real_model_chats_then_deals_and_its_prompts_are_counted_and_stored(real_ollama):
    settings = {"model": real_ollama.chat_model, "backend": {"url": real_ollama.url}, "num_ctx": 4096}
    async with chatting(options={"temperature": 0, "num_predict": 20}, **settings) as chat:
        greeting = await chat.say("Say hello.")
        assert chat.streamed.strip()
        assert greeting.text.startswith(chat.streamed.strip())
        chat.lessy.select("Dealer")
        table = await chat.settled()
        rendered = chat.lessy.log.get_text(chat.of(ev.Rendered)[-1].text)
    assert [result.name for result in chat.of(ev.ToolResult)] == ["deck_of_cards"]
    assert "Total" in table.text
    assert rendered.startswith("<|im_start|>system\nYou are Lessy")
    estimated, counted = chat.of(ev.ModelRequest)[-1].usage.total, chat.of(ev.ModelCall)[-1].prompt_tokens
    assert abs(estimated - counted) <= 0.05 * counted
