"""The one policy on what needs the user's yes, and the record of what they have agreed to."""

import asyncio
import json
from collections.abc import Callable, Collection
from typing import Any

from lessy_tui.core import events as ev
from lessy_tui.core.tool import Approval, AskUser, Effect, Tool, ToolContext
from lessy_tui.paths import data_dir, private_dir
from lessy_tui.saving import replace_file
from lessy_tui.settings.yaml_files import read_text


async def approval_for(tool: Tool, context: ToolContext, arguments: dict[str, Any]) -> Approval | None:
    """What to ask before this call runs, whether the tool is built in, the user's own or a server's."""
    guarded = Effect.READS | Effect.SENDS | Effect.WRITES
    if context.untrusted:  # Outside text could plant a lasting order.
        guarded |= Effect.REMEMBERS
    if not tool.effects & guarded:
        return None
    if tool.describe:
        return await tool.describe(context, arguments)
    name, detail = tool.spec.name, json.dumps(arguments, indent=2, ensure_ascii=False)
    return Approval("tool", f"Run {name}?", detail, key=name, choices=("no", "once", "session", "always"))


class Approvals:
    """An "always" is a line in `approvals.txt`, which the user can delete to take it back."""

    def __init__(self, ask: AskUser, allow: Collection[str] = ()) -> None:
        self._ask, self._allow = ask, allow
        self._until_exit: set[str] = set()
        self._one_at_a_time = asyncio.Lock()

    def holds(self, approval: Approval) -> bool:
        """Whether the answer is yes without asking anyone."""
        return approval.allowed_by(self._allow) or self._was_given(approval)

    def _was_given(self, approval: Approval) -> bool:
        return (approval.key is not None and _line(approval) in self._until_exit) or is_granted(approval)

    async def check(self, approval: Approval, store: Callable[[ev.Event], ev.Event], secret: bool = False) -> bool:
        """`store` records the question and its answer in the session."""
        async with self._one_at_a_time:
            if self._was_given(approval):
                return True
            asked = store(ev.ApprovalAsked(approval.kind, approval.question, approval.detail, secret))
            choice = "once" if approval.allowed_by(self._allow) else await self._ask(approval)
            store(ev.ApprovalAnswered(asked.seq, approval.kind, choice))
            if choice == "always":
                grant(approval)
            elif choice == "session" or (choice == "once" and approval.asked_once):
                self._until_exit.add(_line(approval))
            return choice != "no"


def is_granted(approval: Approval) -> bool:
    return approval.key is not None and _line(approval) in _granted()


def grant(approval: Approval) -> None:
    if approval.key is not None and not is_granted(approval):
        file = private_dir(data_dir()) / "approvals.txt"
        replace_file(file, "\n".join([*_granted(), _line(approval), ""]).encode())


def _granted() -> list[str]:
    file = data_dir() / "approvals.txt"
    return read_text(file).splitlines() if file.exists() else []


def _line(approval: Approval) -> str:
    return f"{approval.kind} {approval.key!a}"
