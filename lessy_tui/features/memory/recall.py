"""The `recall` tool: a search of earlier turns and earlier sessions."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from lessy_tui.core import events as ev
from lessy_tui.core.define import tool
from lessy_tui.core.history import History
from lessy_tui.core.tool import Effect, ToolContext, ToolOutput
from lessy_tui.features.memory.earlier import Said, in_stored_sessions, in_this_session
from lessy_tui.features.memory.worlds import world_of
from lessy_tui.retrieval import ranker, words
from lessy_tui.retrieval.passages import split
from lessy_tui.settings.config import Config

RECALLED = 10
LONGEST_WHOLE = 600  # Characters. A longer message is searched by passage.
RERANKED = 24
# A reply seldom repeats the words of the question before it, so a passage takes a share of its neighbours' scores.
NEIGHBOURS = {-2: 0.2, -1: 0.4, 1: 0.2, 2: 0.1}
SESSION_WEIGHT = 0.5  # And of the best score in its session.


def _passages(ctx: ToolContext, query: str) -> list[Said]:
    """Oldest first in each session, and once where forks share them."""
    history = History(ctx.events)
    turn = history.runs.get(ctx.run) or next(reversed(history.turns), None)
    viewer = turn.user if turn else ev.User("", ctx.module.name, memory=ctx.module.memory)
    start = ctx.events[0] if ctx.events else None
    start = start if isinstance(start, ev.SessionStart) else ev.SessionStart("", 0)  # By hand there is no session.
    stored = in_stored_sessions(start, viewer, world_of(ctx.module, ctx.state), query)
    passages: dict[tuple[float, str], Said] = {}
    for said in [*in_this_session(history, viewer), *stored]:
        for text in split(said.text) if len(said.text) > LONGEST_WHOLE else filter(str.strip, [said.text]):
            passages.setdefault((said.at, text), replace(said, text=text))
    return list(passages.values())


def _by_keywords(passages: Sequence[Said], query: str) -> list[int]:
    own = dict(words.rank([f"{each.day} {each.text}" for each in passages], query))
    scores = dict(own)
    for index, score in own.items():
        for offset, share in NEIGHBOURS.items():
            other = index - offset
            if 0 <= other < len(passages) and passages[other].session == passages[index].session:
                scores[other] = scores.get(other, 0) + share * score
    best: dict[str, float] = {}
    for index, score in scores.items():
        best[passages[index].session] = max(score, best.get(passages[index].session, 0))
    for index in scores:
        scores[index] += SESSION_WEIGHT * best[passages[index].session]
    order = sorted(scores, key=lambda index: (-scores[index], -passages[index].at))
    first: dict[str, int] = {}
    for index in order:
        first.setdefault(passages[index].text, index)
    return list(first.values())


async def search(config: Config, passages: Sequence[Said], query: str) -> list[Said]:
    """The best, oldest first. Of equal texts, one is kept."""
    order = (await asyncio.to_thread(_by_keywords, passages, query))[:RERANKED]
    leaders = await ranker.rerank(config, query, [passages[index].text for index in order], trust=1.0)
    chosen = sorted((order[place] for place in leaders[:RECALLED]), key=lambda index: (passages[index].at, index))
    return [passages[index] for index in chosen]


@tool(Effect.OUTSIDE_TEXT)
async def recall(ctx: ToolContext, query: Annotated[str, "A question, or a few keywords"]) -> ToolOutput:
    """Search earlier sessions, and earlier parts of this one."""
    passages = await asyncio.to_thread(_passages, replace(ctx, events=list(ctx.events)), query)
    hits = await search(ctx.config, passages, query)
    if not hits:
        return ToolOutput("Nothing earlier matches.", outside_text=False)
    lines = [f"{hit.day if hit.session else 'This session'}, {hit.speaker}: {hit.text}" for hit in hits]
    return ToolOutput(
        "\n\n".join(["What was said earlier, oldest first. Things may have changed since:", *lines]),
        focus=query,
        echo=True,
        secret=any(hit.secret for hit in hits),
        outside_text=any(hit.outside for hit in hits),
    )
