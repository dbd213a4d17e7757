"""How sessions are ordered and named in a list."""

import time
from collections.abc import Sequence

from lessy_tui.sessions.store import Summary


def with_branches(summaries: Sequence[Summary]) -> list[tuple[Summary, bool]]:
    """Keep the branches of a conversation together: the latest leads, and the rest, marked True, follow it."""
    parents = {summary.id: summary.parent for summary in summaries}
    roots: dict[str, str] = {}
    families: dict[str, list[Summary]] = {}
    for summary in summaries:
        line = [summary.id]
        while line[-1] not in roots and (parent := parents.get(line[-1])):
            line.append(parent)
        roots |= dict.fromkeys(line, roots.get(line[-1], line[-1]))
        families.setdefault(roots[summary.id], []).append(summary)
    return [(summary, index > 0) for family in families.values() for index, summary in enumerate(family)]


def name(summary: Summary, follows: bool) -> str:
    if not follows:
        return summary.title
    return f"↳ {'branch' if summary.parent else 'original'}: {summary.branch or summary.title}"


def age(moment: float) -> str:
    minutes = int(time.time() - moment) // 60
    if minutes < 1:
        return "just now"
    if minutes < 60:
        return f"{minutes} min ago"
    if minutes < 24 * 60:
        return f"{minutes // 60} h ago"
    return time.strftime("%Y-%m-%d", time.localtime(moment))
