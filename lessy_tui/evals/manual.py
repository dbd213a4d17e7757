"""Puts a module's manual, as it is today, into a stored request."""

from collections.abc import Sequence
from typing import Any

from lessy_tui.api.runs import prompter_for
from lessy_tui.api.setup import load_modules
from lessy_tui.core.approvals import is_granted
from lessy_tui.core.ask import Ask
from lessy_tui.core.events import Event, ModelRequest, Step, Swap, User
from lessy_tui.core.module import Entry, Module
from lessy_tui.errors import LessyError
from lessy_tui.evals.preview import next_run
from lessy_tui.modules.pipeline import opening
from lessy_tui.modules.trust import module_approval
from lessy_tui.settings.config import Config

Body = dict[str, Any]


async def with_todays_manual(
    config: Config, events: Sequence[Event], request: ModelRequest, body: Body
) -> tuple[Body, list[str]]:
    """`body` with a new system message and opening query, and a line for each part that had to stay."""
    if request.purpose in ("summary", "decide"):
        raise LessyError(f"Call #{request.seq} was a side question of Lessy's. Choose one in which the module replied.")
    earlier = events[: request.seq]
    entry, module = _module_of(config, earlier, request)
    approval = module_approval(entry, config)
    if approval and not is_granted(approval):
        raise LessyError(f'{approval.detail}\nTo allow that, run: lessy modules trust "{entry.path}"')
    module = module.model_copy(update={"model": body["model"]})
    if request.depth:  # A delegated task sees no conversation, and is sent no query.
        earlier, module = earlier[:1], module.model_copy(update={"query": ""})
    async with next_run(config, entry, module, earlier) as run:
        first = prompter_for(run).budget.count(Ask()).request.messages[0]
    system = [{"role": "system", "content": first.content}] if first.role == "system" else []
    messages = [dict(message) for message in body["messages"] if message.get("role") != "system"]
    queries = [
        each for each in earlier if isinstance(each, User) and each.kind == "query" and each.module == module.name
    ]
    notes = []
    for query in queries[-1:]:
        if not _replace_query(messages, query, module):
            notes.append("The query stays as it was sent: other steps fill it in, or it is no longer there.")
    return body | {"messages": [*system, *messages]}, notes


def _module_of(config: Config, events: Sequence[Event], request: ModelRequest) -> tuple[Entry, Module]:
    """Of several with its name: the step of the running pipeline, or else the one in the file that was used."""
    catalog, _ = load_modules(config, events=events)
    step = events[request.parent_run] if request.parent_run else None
    pipeline = step.pipeline if isinstance(step, Step) else None
    paths = [event.path for event in events if isinstance(event, Swap) and event.module == request.module]
    found = [(entry, module) for entry in catalog.entries for module in entry.steps if module.name == request.module]
    if not found:
        raise LessyError(f"There is no module {request.module} any more, so it has no manual today.")

    def fit(entry: Entry) -> tuple[bool, bool, bool]:
        return entry.name == pipeline, [str(entry.path)] == paths[-1:], not entry.is_pipeline

    return max(found, key=lambda pair: fit(pair[0]))


def _replace_query(messages: list[Body], query: User, module: Module) -> bool:
    try:
        today = opening(module, query.input)
    except KeyError:
        return False
    if not (today and query.text) or query.part:
        return False
    for message in reversed(messages):
        if message.get("role") == "user" and isinstance(message["content"], str) and query.text in message["content"]:
            before, _, after = message["content"].rpartition(query.text)
            message["content"] = before + today + after
            return True
    return False
