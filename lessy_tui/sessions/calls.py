"""A session's events, grouped around its model calls."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lessy_tui.core.events import Event, ModelCall, ModelRequest, Rendered, Step, Swap, User
from lessy_tui.errors import LessyError


@dataclass
class Call:
    """One request with what led up to it and what came of it. A turn that failed early has no request."""

    events: list[Event] = field(default_factory=list)
    request: ModelRequest | None = None
    previous: Call | None = None  # The last one before it that has a request.
    rendered: Rendered | None = None
    reply: ModelCall | None = None


def group_calls(events: Sequence[Event]) -> list[Call]:
    calls = [Call()]
    by_request: dict[int, Call] = {}
    asked = False
    for event in events:
        call = calls[-1]
        opens_turn = isinstance(event, User | Swap) or (isinstance(event, Step) and event.status == "started")
        if (opens_turn and (asked or call.request)) or (isinstance(event, ModelRequest) and call.request):
            call, asked = Call(previous=call if call.request else call.previous), False
            calls.append(call)
        call.events.append(event)
        if isinstance(event, User):
            asked = True
        elif isinstance(event, ModelRequest):
            call.request, by_request[event.seq] = event, call
        elif isinstance(event, Rendered) and event.request in by_request:
            by_request[event.request].rendered = event
        elif isinstance(event, ModelCall) and event.request in by_request:
            by_request[event.request].reply = event
    return calls


def index_of(calls: Sequence[Call], seq: int) -> int:
    """Which call the event `seq` belongs to. -1 means the last that has a request, -2 the one before, and so on."""
    if seq < 0:
        sent = [index for index, call in enumerate(calls) if call.request]
        if len(sent) < -seq:
            raise LessyError(f"This session has {len(sent) or 'no'} model call{'' if len(sent) == 1 else 's'}.")
        return sent[seq]
    for index, call in enumerate(calls):
        if seq <= call.events[-1].seq:
            return index
    raise LessyError(f"This session has no event #{seq}; its last is #{calls[-1].events[-1].seq}.")
