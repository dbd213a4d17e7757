"""One turn of a session, as it is set beside other answers to the same message."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from lessy_tui.core.events import Answer, Event, ModelCall, ModelRequest, Swap, ToolCall, User


class Version(NamedTuple):
    module: str
    model: str
    options: dict[str, Any]
    prompt_tokens: int  # Over all of its calls.
    completion_tokens: int
    tool_calls: int
    first_token_seconds: float  # Of its first call.
    seconds: float
    events: Sequence[Event]  # All after the message, up to the answer.


def messages(events: Sequence[Event]) -> list[User]:
    return [event for event in events if isinstance(event, User) and not event.depth]


def turn_of(events: Sequence[Event], seq: int) -> int:
    """The number of the turn that `seq` is in, from 0."""
    return len(messages(events[: seq + 1])) - 1


def version_at(events: Sequence[Event], turn: int) -> Version | None:
    """None until the turn has begun."""
    if len(sent := messages(events)) <= turn:
        return None
    user, own = sent[turn], []
    for event in events[user.seq + 1 :]:
        if isinstance(event, User | Swap) and not event.depth:
            break
        own.append(event)
        if isinstance(event, Answer) and not event.depth:
            break
    requests = [event for event in own if isinstance(event, ModelRequest) and not event.depth]
    calls = [event for event in own if isinstance(event, ModelCall)]
    swap = next((event for event in reversed(events[: user.seq]) if isinstance(event, Swap)), None)
    return Version(
        module=user.module,
        model=requests[-1].model if requests else swap.model if swap else "",
        options=requests[-1].options if requests else {},
        prompt_tokens=sum(call.prompt_tokens for call in calls),
        completion_tokens=sum(call.completion_tokens for call in calls),
        tool_calls=sum(isinstance(event, ToolCall) for event in own),
        first_token_seconds=calls[0].first_token_seconds if calls else 0.0,
        seconds=own[-1].at - user.at if own else 0.0,
        events=own,
    )
