"""A change to one file: worked out and checked first, so that the user approves exactly what is written."""

import difflib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lessy_tui.core.events import Event, ToolCall, ToolResult
from lessy_tui.core.tool import Approval, ToolError
from lessy_tui.features.code.folder import MAX_FILE_BYTES, ProjectFolder
from lessy_tui.features.code.matching import replacements
from lessy_tui.features.code.reading import digest, last_seen
from lessy_tui.features.code.secrecy import REMOVED
from lessy_tui.features.code.source_text import SourceText
from lessy_tui.features.code.syntax import syntax_error
from lessy_tui.paths import config_dir
from lessy_tui.text import well_formed, with_newlines

_INVISIBLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Change:
    root: Path
    name: str
    before: bytes | None  # None for a new file.
    after: bytes
    old_text: str
    new_text: str

    @property
    def path(self) -> Path:
        return self.root / self.name

    @cached_property
    def diff(self) -> str:
        return unified_diff(self.name, None if self.before is None else self.old_text, self.new_text)

    @property
    def approval(self) -> Approval:
        return Approval(
            "edit",
            f"{'Create' if self.before is None else 'Change'} {spelled_out(self.name)}?",
            self.diff,
            key=str(self.root),
            choices=("no", "once", "session"),
            language="diff",
            refusal=f"The change to {well_formed(self.name)} was not approved.",
            brief="The user said no to this change. Do not try it another way.",
        )

    def reversed(self) -> Change:
        return Change(self.root, self.name, self.after, self.before or b"", self.new_text, self.old_text)


def spelled_out(text: str) -> str:
    """What the user approves may hide nothing, so control characters are shown as escapes."""
    return _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], well_formed(text))


def unified_diff(name: str, old: str | None, new: str | None, context: int = 3) -> str:
    """None stands for a file that does not exist."""
    labels = ["/dev/null" if text is None else f"{side}/{name}" for side, text in (("a", old), ("b", new))]
    old_lines, new_lines = (re.findall(r".*\n|.+", text or "") for text in (old, new))
    lines = list(difflib.unified_diff(old_lines, new_lines, labels[0], labels[1], n=context))
    ended = (line if line.endswith("\n") else line + "\n\\ No newline at end of file\n" for line in lines)
    return spelled_out("".join(ended) or f"--- {labels[0]}\n+++ {labels[1]}\n")


def plan_edit(folder: ProjectFolder, events: Sequence[Event], name: str, old: str, new: str) -> Change:
    path = folder.find(name, may_be_new=not old)
    if not path.exists():
        return plan_write(folder, events, name, new)
    data = _as_last_seen(folder, events, path)
    return plan(folder, path, data, replacements(SourceText(data).text, with_newlines(old), with_newlines(new)))


def plan_write(folder: ProjectFolder, events: Sequence[Event], name: str, content: str) -> Change:
    path = folder.find(name, may_be_new=True)
    if not path.exists():
        return plan(folder, path, None, [content])
    data = _as_last_seen(folder, events, path)
    if data.strip() and not _knows_all_of(folder, events, path):
        raise ToolError(f"{folder.name(path)} exists and has not been read whole. Change it with edit_file.")
    return plan(folder, path, data, [with_newlines(content)])


def plan(folder: ProjectFolder, path: Path, data: bytes | None, readings: Sequence[str]) -> Change:
    """Takes the first of `readings` that parses. A file that did not parse before may stay that way."""
    name, source = folder.name(path), SourceText(data or b"")
    if path.is_relative_to(config_dir().resolve()):
        raise ToolError(f"{name} is in Lessy's own folder, which a model may not change.")
    if data is not None and not os.access(path, os.W_OK):
        raise ToolError(f"{name} is read-only.")
    text = next((text for text in readings if not syntax_error(name, text)), None)
    is_loose_data = data is None and path.suffix in (".json", ".yaml", ".yml")  # It may hold comments or a template.
    if text is None and not (is_loose_data or (data and syntax_error(name, source.text))):
        raise ToolError(f"That would break the syntax of {name} ({syntax_error(name, readings[0])}). Nothing changed.")
    text = readings[0] if text is None else text
    if text.count(REMOVED) > source.text.count(REMOVED):
        raise ToolError(f"{REMOVED} stands for a secret, which this would overwrite. Leave that line as it is.")
    after = source.encode(text)
    if after == data:
        raise ToolError(f"That leaves {name} as it is.")
    if len(after) > MAX_FILE_BYTES:
        raise ToolError(f"{name} would be over the limit of {MAX_FILE_BYTES // 1_000_000} MB.")
    return Change(folder.root, name, data, after, source.text, text)


def _as_last_seen(folder: ProjectFolder, events: Sequence[Event], path: Path) -> bytes:
    data = folder.data(path)
    if last_seen(events, path) not in (None, digest(data)):
        raise ToolError(f"{folder.name(path)} has changed since it was read. Read it again first.")
    return data


def _knows_all_of(folder: ProjectFolder, events: Sequence[Event], path: Path) -> bool:
    """Whether the model wrote the file, or was shown all of it. Otherwise it would drop lines that it never saw."""
    lines = folder.data(path).count(b"\n")
    for result in reversed(events):
        if isinstance(result, ToolResult) and result.ok and isinstance(call := events[result.call], ToolCall):
            if call.name not in ("read_file", "write_file") or (folder.root / call.arguments["path"]).resolve() != path:
                continue
            first, last = call.arguments.get("start_line") or 1, call.arguments.get("end_line") or lines
            if result.shown is None and first <= 1 and last >= lines:
                return True
            if last_seen(events[: call.seq], path) != last_seen(events[: result.seq], path):
                break  # Someone else had changed it, so earlier reads no longer count.
    return False
