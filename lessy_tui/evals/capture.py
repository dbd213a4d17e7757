"""Turns a stored turn into a case at the end of a suite."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from lessy_tui.core.events import Event, Swap
from lessy_tui.core.history import History
from lessy_tui.errors import LessyError
from lessy_tui.evals.suite import Suite
from lessy_tui.saving import replace_file
from lessy_tui.settings.yaml_files import YamlFile


def case_from(events: Sequence[Event], seq: int | None, name: str, contains: Sequence[str]) -> dict[str, Any]:
    """The turn that event `seq` belongs to, or the last. With no `contains`, it expects the calls that were made."""
    history = History(events)
    turns = [turn for turn in history.turns if seq is None or turn.seq <= seq < len(events)]
    if not turns:
        raise LessyError("That session has no turn" + ("." if seq is None else f" at #{seq}."))
    turn = turns[-1]
    earlier = [
        {"user": past.user.text, "assistant": past.answer.text if sight == "scratch" else past.public_answer}
        for past, sight in history.visible(turn.user)
        if past.user.text and past.answer and past.answer.text
    ]
    calls = [exchange.call.name for step in turn.rounds for exchange in step.exchanges]
    swap = next((event for event in reversed(events[: turn.seq]) if isinstance(event, Swap)), None)
    case = {
        "name": name,
        "module": (swap and swap.module == turn.user.module and swap.path) or turn.user.module,
        "history": earlier,
        "prompt": turn.user.text,
        "expect": {"contains": [*contains]} if contains else {"calls": calls} if calls else {"max_calls": 0},
    }
    return {key: value for key, value in case.items() if value}


def append_case(path: Path, case: dict[str, Any]) -> int:
    """Add to the file, or create it, leaving the user's comments alone. Returns how many cases it has now."""
    path = path.resolve()
    item = yaml.safe_dump([case], allow_unicode=True, sort_keys=False, width=100)
    old = YamlFile(path, None if path.exists() else "")
    if (root := old.only_document()) is None:
        text = f"{old.text}\ncases:\n{textwrap.indent(item, '  ')}".lstrip()
    else:
        old.read(root, Suite)
        cases = next(value for key, value in root.value if key.value.lower() == "cases")
        if not isinstance(cases, yaml.SequenceNode) or cases.flow_style:
            raise LessyError(f"{path}: write `cases` with a dash before each case, so that one can be added.")
        lines = (old.text.removesuffix("\n") + "\n").split("\n")
        at = min(cases.end_mark.line + bool(cases.end_mark.column > root.start_mark.column), len(lines) - 1)
        lines.insert(at, textwrap.indent(item, " " * cases.start_mark.column).removesuffix("\n"))
        text = "\n".join(lines)
    new = YamlFile(path, text)
    suite, _ = new.read(new.only_document(), Suite)
    replace_file(path, text.encode())
    return len(suite.cases)
