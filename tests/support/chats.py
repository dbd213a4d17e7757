"""One call to a backend, with no harness around it."""

from lessy_tui.core.backend import Chunk, Message, Request, ToolSpec
from tests.support.scripted import MODEL

WEATHER = ToolSpec(
    "weather",
    "The weather in a city.",
    {"type": "object", "properties": {"city": {"type": "string", "description": "Its name"}}, "required": ["city"]},
)


def asking(text="Hello", model=MODEL, window=4096, **fields):
    return Request(model, [Message("user", text)], window, **fields)


async def reply_to(server, request):
    """The whole stream as one chunk."""
    whole = Chunk()
    async for chunk in server.stream(server.body(request)):
        whole = Chunk(whole.text + chunk.text, whole.thinking + chunk.thinking, whole.calls + chunk.calls, chunk.end)
    return whole
