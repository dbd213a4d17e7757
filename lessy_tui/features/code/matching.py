"""Finds the text that an edit means. It forgives spacing, indents and copied line numbers, but never ambiguity."""

import difflib
import re

from lessy_tui.core.tool import ToolError
from lessy_tui.features.code.secrecy import without_keys

_LINE_NUMBER = re.compile(r"^ *\d+(?: ?[:|] ?|[\t→])", re.MULTILINE)
_MOST_NEAREST_LINES = 20


def replacements(text: str, old: str, new: str) -> list[str]:
    """`text` with `new` for `old`: as it was written first, then any other way to read the indents of `new`."""
    if not old.strip():
        if text.strip():
            raise ToolError("`old` is empty. Give the lines to replace; to add lines, give a neighbour in both.")
        return [new]
    found = _exact(text, old, new) or _loose(text, old, new)
    if not found and all(_LINE_NUMBER.match(line) for line in old.split("\n") if line.strip()):
        old, new = _LINE_NUMBER.sub("", old), _LINE_NUMBER.sub("", new)
        found = (_exact(text, old, new) or _loose(text, old, new)) if old.strip() else []
    if not found:
        raise ToolError(f"`old` is not in the file. The nearest lines are:\n{_nearest(text, old)}")
    return found


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _exact(text: str, old: str, new: str) -> list[str]:
    places: list[int] = []
    while len(places) < 10 and (place := text.find(old, places[-1] + 1 if places else 0)) >= 0:
        places.append(place)
    if not places:
        return []
    _require_one([text.count("\n", 0, place) for place in places])
    before, after = text[: places[0]], text[places[0] + len(old) :]
    margin = before.rpartition("\n")[2]
    readings = [new]
    if margin.isspace():  # `old` left out some of its indent, so `new` may have too, or may have put it back.
        readings += [new.replace("\n", "\n" + margin), new.removeprefix(margin)]
        if "\n" not in old and not indent_of(old) and re.match(r".*\n\S", new):  # The next line belongs beside it.
            readings.insert(0, readings[1])
    return [before + reading + after for reading in dict.fromkeys(readings)]


def _loose(text: str, old: str, new: str) -> list[str]:
    """Compares whole lines, without their spaces and without the blank lines between them."""
    lines = text.split("\n")
    filled = [number for number, line in enumerate(lines) if line.strip()]
    have = [_squeezed(lines[number]) for number in filled]
    old_lines = [line for line in old.split("\n") if line.strip()]
    wanted = [_squeezed(line) for line in old_lines]
    starts = [at for at, line in enumerate(have) if line == wanted[0] and have[at : at + len(wanted)] == wanted]
    if not starts:
        return []
    _require_one([filled[start] for start in starts])
    matched = filled[starts[0] : starts[0] + len(wanted)]
    indents: dict[str, str] = {}
    for written, number in zip(old_lines, matched, strict=True):
        indents.setdefault(indent_of(written), indent_of(lines[number]))
    new_lines = new.strip("\n").split("\n") if new.strip() else []
    readings = [[_reindented(line, indents) for line in new_lines], new_lines]
    if new_lines and indent_of(old_lines[0]) != indent_of(new_lines[0]) == indent_of(lines[matched[0]]):
        readings.reverse()  # Only `old` had lost its indent.
    return ["\n".join([*lines[: matched[0]], *reading, *lines[matched[-1] + 1 :]]) for reading in readings]


def _squeezed(line: str) -> str:
    """A space still counts between two words."""
    return " ".join(re.findall(r"\w+|\S", line))


def _reindented(line: str, indents: dict[str, str]) -> str:
    """`indents` maps each indent that the model wrote in `old` to the one that the file has there."""
    if not line.strip():
        return ""
    written = indent_of(line)
    if written in indents:
        return indents[written] + line.lstrip()
    levels = sorted(indents, key=len)
    nearest = max((level for level in levels if len(level) < len(written)), key=len, default=levels[0])
    actual = indents[nearest]
    scale = 1.0
    if len(levels) > 1:
        scale = (len(indents[levels[1]]) - len(indents[levels[0]])) / max(1, len(levels[1]) - len(levels[0]))
    elif "\t" in actual and "\t" not in written:
        scale = 1 / 4
    elif "\t" in written and " " in actual:
        scale = 4
    character = (actual or max(indents.values(), key=len) or written or " ")[0]
    return character * max(0, len(actual) + round((len(written) - len(nearest)) * scale)) + line.lstrip()


def _require_one(lines: list[int]) -> None:
    if len(lines) > 1:
        numbers = ", ".join(str(line + 1) for line in lines[:10])
        raise ToolError(f"`old` matches more than once, at lines {numbers}. Add a neighbouring line to pick one.")


def _nearest(text: str, old: str) -> str:
    lines, wanted = without_keys(text).split("\n"), old.strip("\n").split("\n")[:_MOST_NEAREST_LINES]
    words = set(re.findall(r"\w+", old))
    shared = [len(words.intersection(re.findall(r"\w+", line))) for line in lines]
    likely = sorted(range(len(lines)), key=lambda start: -sum(shared[start : start + len(wanted)]))[:30]

    def likeness(start: int) -> float:
        there = "\n".join(map(str.strip, lines[start : start + len(wanted)]))
        return difflib.SequenceMatcher(None, there[:1000], "\n".join(map(str.strip, wanted))[:1000]).ratio()

    best = max(likely, key=likeness)
    shown = range(max(0, best - 1), min(len(lines), best + len(wanted) + 1))
    return "\n".join(f"{number + 1}: {lines[number][:300]}" for number in shown)
