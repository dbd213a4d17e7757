"""`remember` keeps a fact across sessions, and `recall` searches what has left the window."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

from lessy_tui.core.define import tool
from lessy_tui.core.events import Event
from lessy_tui.core.history import History
from lessy_tui.core.tool import Approval, Effect, ToolContext, ToolError, ToolOutput
from lessy_tui.features.memory.facts import add_fact, facts_path, read_facts
from lessy_tui.text import one_line, printable

MAX_FACT_LENGTH = 500
RECALLED_PASSAGES = 6


async def _may_remember(ctx: ToolContext, arguments: dict[str, Any]) -> Approval:
    fact = ctx.public(str(arguments.get("fact", "")))
    question = "Remember this? The model has read text from outside."
    return Approval("memory", question, fact, refusal=f"Not remembered, since it was not approved: {fact}")


@tool(Effect.REMEMBERS, describe=_may_remember)
async def remember(
    ctx: ToolContext,
    fact: Annotated[str, "One short sentence"],
    scope: Annotated[Literal["persona", "module"], "persona (default): every module knows it"] = "persona",
) -> ToolOutput:
    """Keep a lasting fact for later sessions."""
    fact = " ".join(printable(ctx.public(fact)).replace("<!--", "").split())
    if not 0 < len(fact) <= MAX_FACT_LENGTH:
        problem = f"A fact takes 1 to {MAX_FACT_LENGTH} characters, so nothing was remembered."
        raise ToolError(problem, problem)
    own = scope == "module" or ctx.module.memory == "private" or not ctx.module.persona
    path, owner = facts_path(ctx.module if own else None), ctx.module.name if own else "every module"
    if fact.casefold().rstrip(".") in (known.casefold().rstrip(".") for known in read_facts(path)):
        return ToolOutput("That is already remembered.")
    try:
        add_fact(path, fact)
    except OSError as error:
        raise ToolError(f"Could not write {path}: {error.strerror}.") from error
    return ToolOutput("Remembered.", notice=f"Remembered for {owner}: {fact} ({path})")


def _earlier(events: Sequence[Event]) -> Iterator[tuple[str, str, bool]]:
    """What the asking module may see of the turns before this one: a label, the text and whether it is secret."""
    history = History(events)
    if not history.turns:
        return
    viewer = history.turns[-1].user
    for number, (turn, visibility) in enumerate(history.visible(viewer), 1):
        own = turn.user.module == viewer.module
        yield f"Turn {number}, the user", turn.user.text, False
        for file in turn.user.attachments:
            yield f"Turn {number}, {one_line(file.name)}", file.text, False
        for result in turn.results if visibility == "scratch" else ():
            # A draw shows a card before it is marked, so masking cannot make it safe for another module.
            if result.ok and result.name != "recall" and (own or not result.secret):
                yield f"Turn {number}, {result.name}", result.text, result.secret
        if turn.answer:
            text = turn.answer.text if own else turn.public_answer
            yield f"Turn {number}, {turn.user.module}", text, own and text != turn.public_answer


def _search(events: Sequence[Event], query: str) -> ToolOutput:
    from lessy_tui.retrieval.passages import rank, split

    passages = [(label, passage, secret) for label, text, secret in _earlier(events) for passage in split(text)]
    # Newest first, so that of equal matches the latest is kept.
    latest = list({text: index for index, (_, text, _) in enumerate(passages)}.values())
    latest.sort(reverse=True)
    best = [latest[index] for index, score in rank([passages[index][1] for index in latest], query) if score > 0]
    hits = [passages[index] for index in sorted(best[:RECALLED_PASSAGES])]
    if not hits:
        return ToolOutput("Nothing earlier in this conversation matches.")
    lines = ["From earlier in this conversation, oldest first:", *(f"{label}: {text}" for label, text, _ in hits)]
    return ToolOutput("\n\n".join(lines), focus=query, echo=True, secret=any(secret for _, _, secret in hits))


# Old tool results can hold what strangers wrote.
@tool(Effect.OUTSIDE_TEXT)
async def recall(ctx: ToolContext, query: Annotated[str, "A few keywords"]) -> ToolOutput:
    """Search earlier parts of this conversation that are no longer shown."""
    return await asyncio.to_thread(_search, list(ctx.events), query)
