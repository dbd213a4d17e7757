from lessy_tui.core import events as ev
from tests.support.harness import chatting, fake_tool


async def test_a_real_model_chats_and_its_prompts_are_counted_and_stored(real_ollama):
    settings = {"model": real_ollama.chat_model, "backend": {"url": real_ollama.url}, "num_ctx": 4096}
    async with chatting({"name": "Plain"}, options={"temperature": 0, "num_predict": 20}, **settings) as chat:
        greeting = await chat.say("Say hello.")
        assert chat.streamed.strip()
        assert greeting.text.startswith(chat.streamed.strip())
        await chat.say("Say it again.")
        rendered = chat.lessy.log.get_text(chat.of(ev.Rendered)[-1].text)
    assert rendered.startswith("<|im_start|>system\nYou are Lessy")
    estimated, counted = chat.of(ev.ModelRequest)[-1].usage.total, chat.of(ev.ModelCall)[-1].prompt_tokens
    assert abs(estimated - counted) <= 0.05 * counted


async def test_a_tiny_model_takes_a_required_step_under_a_schema(real_ollama):
    settings = {"model": real_ollama.chat_model, "backend": {"url": real_ollama.url}, "num_ctx": 4096}
    module = {"name": "Finder", "allowed_tools": ["find"], "steps": ["find"], "max_steps": 1, "reply_tokens": 100}
    async with chatting(
        module, tools=[fake_tool("find", "It is 40 m.")], options={"temperature": 0}, **settings
    ) as chat:
        await chat.say("Find the tower.")
    assert [(result.name, result.ok) for result in chat.of(ev.ToolResult)] == [("find", True)]
