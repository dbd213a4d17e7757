"""Reads the body of a chat request."""

import base64
import binascii
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from lessy_tui.api.session import LONGEST_MESSAGE
from lessy_tui.core.events import Attachment
from lessy_tui.server.refusal import Refusal

MOST_MESSAGES = 5000
_Count = Annotated[int, Meta(ge=1)]
_Penalty = Annotated[float, Meta(ge=-2, le=2)]


class _Image(Struct):
    url: str


class _Part(Struct):
    type: str
    text: str = ""
    image_url: _Image | str = ""


class _Message(Struct):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[_Part] | None = None

    @property
    def parts(self) -> list[_Part]:
        return self.content if isinstance(self.content, list) else [_Part("text", self.content or "")]

    @property
    def text(self) -> str:
        return "\n\n".join(part.text for part in self.parts if part.text)


class _Schema(Struct):
    schema: dict[str, Any] = msgspec.field(default_factory=lambda: {"type": "object"})


class _Format(Struct):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: _Schema = msgspec.field(default_factory=_Schema)


class _StreamOptions(Struct):
    include_usage: bool | None = None


class _Body(Struct):
    model: str
    messages: Annotated[list[_Message], Meta(min_length=1, max_length=MOST_MESSAGES)]
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    response_format: _Format | None = None
    temperature: Annotated[float, Meta(ge=0, le=2)] | None = None
    top_p: Annotated[float, Meta(ge=0, le=1)] | None = None
    presence_penalty: _Penalty | None = None
    frequency_penalty: _Penalty | None = None
    seed: int | None = None
    stop: str | list[str] | None = None
    max_tokens: _Count | None = None
    max_completion_tokens: _Count | None = None
    n: _Count | None = None
    tool_choice: str | dict[str, Any] | None = None
    user: str | None = None


@dataclass
class Exchange:
    text: str
    attachments: list[Attachment] = field(default_factory=list)
    answer: str = ""


@dataclass(frozen=True)
class ChatRequest:
    model: str
    system: str
    history: list[Exchange]
    message: Exchange
    options: dict[str, Any]  # By Ollama's names.
    schema: dict[str, Any] | None
    stream: bool
    with_usage: bool
    user: str


def read_request(data: bytes) -> ChatRequest:
    try:
        body = msgspec.json.decode(data, type=_Body)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise _invalid(f"This is not a chat request: {error}") from None
    if body.n not in (None, 1):
        raise _invalid("Lessy gives one answer to a request, so `n` must be 1.")
    if body.tool_choice not in (None, "auto", "none"):
        raise _invalid("A module calls its own tools and never the caller's, so `tool_choice` cannot require one.")
    spoken = [each for each in body.messages if each.role not in ("system", "developer")]
    if not spoken or spoken[-1].role != "user":
        raise _invalid("The last message must be the user's.")
    *history, message = _exchanges(spoken)
    if len(message.text) > LONGEST_MESSAGE:
        raise _invalid(f"The message has {len(message.text):,} characters, and the limit is {LONGEST_MESSAGE:,}.")
    return ChatRequest(
        model=body.model,
        system="\n\n".join(each.text for each in body.messages if each.role in ("system", "developer")).strip(),
        history=history,
        message=message,
        options=_options(body),
        schema=_schema(body.response_format),
        stream=bool(body.stream),
        with_usage=bool(body.stream_options and body.stream_options.include_usage),
        user=body.user or "",
    )


def _exchanges(messages: list[_Message]) -> list[Exchange]:
    """Messages of one role that follow each other are joined, since many chat templates refuse them."""
    exchanges: list[Exchange] = []
    for message in messages:
        if not exchanges or (message.role == "user" and exchanges[-1].answer):
            exchanges.append(Exchange(""))
        last = exchanges[-1]
        if message.role == "user":
            last.text = "\n\n".join(filter(None, [last.text, message.text]))
            last.attachments += [_image(part) for part in message.parts if part.type != "text"]
        elif message.role == "assistant":
            last.answer = "\n\n".join(filter(None, [last.answer, message.text.strip()]))
        else:  # From the caller's own tool, under another model.
            last.attachments.append(Attachment("tool result", message.text))
    return exchanges


def _image(part: _Part) -> Attachment:
    if part.type != "image_url":
        raise _invalid(f"A message can hold text and images, but no {part.type[:40]!r}.")
    url = part.image_url if isinstance(part.image_url, str) else part.image_url.url
    header, _, data = url.partition(";base64,")
    if not (header.startswith("data:image/") and data):
        raise _invalid("Send an image as a data: URL in base64. Lessy does not fetch one.")
    try:
        base64.b64decode(data, validate=True)
    except binascii.Error, ValueError:
        raise _invalid("An image is not valid base64.") from None
    return Attachment("image", image=data)


def _options(body: _Body) -> dict[str, Any]:
    options = {
        "temperature": body.temperature,
        "top_p": body.top_p,
        "presence_penalty": body.presence_penalty,
        "frequency_penalty": body.frequency_penalty,
        "seed": body.seed,
        "stop": [body.stop] if isinstance(body.stop, str) else body.stop,
        "num_predict": body.max_completion_tokens or body.max_tokens,
    }
    return {name: value for name, value in options.items() if value is not None}


def _schema(wanted: _Format | None) -> dict[str, Any] | None:
    if wanted is None or wanted.type == "text":
        return None
    from jsonschema import Draft202012Validator, SchemaError

    try:
        Draft202012Validator.check_schema(wanted.json_schema.schema)
    except SchemaError as error:
        raise _invalid(f"`response_format` holds no valid JSON Schema: {error.message[:300]}") from None
    return wanted.json_schema.schema


def _invalid(message: str) -> Refusal:
    return Refusal(400, "invalid_request", message)
