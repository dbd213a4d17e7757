"""Where a bug may be: the code that the request names, that the failure passed through, and that this code calls."""

import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lessy_tui.core.tool import ToolError
from lessy_tui.features.code.folder import ProjectFolder
from lessy_tui.features.code.knowledge import SourceFile, is_test, named_files, source_files
from lessy_tui.features.code.syntax import Symbol, symbols

SMALL_FILE = 80  # Lines. Such a file is shown whole.
_AROUND = 25  # Lines, where no function holds the place.
_CALL_DEPTH = 3
_Scores = dict[tuple[str, Symbol], float]  # By file and function.
_PLACE = re.compile(r'File "([^"\n]+)", line (\d+)|([\w./-]+\.\w+):(\d+)')


@dataclass(frozen=True)
class Suspect:
    name: str
    first: int  # Lines, counted from 0.
    last: int
    code: str
    functions: tuple[Symbol, ...]  # In it, the likeliest first.


def suspects(folder: ProjectFolder, request: str, output: str, fits: Callable[[str], bool]) -> list[Suspect]:
    """The likeliest first, as many as fit. Never a test."""
    files = {file.name: file for file in source_files(folder) if file.text}
    named = {folder.name(path): line for path, line in named_files(folder, request).items()}
    places = [*_places(folder, output), *((name, line - 1) for name, line in named.items() if line)]
    for name in {*named, *(name for name, _ in places)} - files.keys():
        with suppress(ToolError):
            text = folder.text(folder.root / name)
            files[name] = SourceFile(name, text, symbols(name, text))
    named = {name: line for name, line in named.items() if name in files and not is_test(name)}
    places = [(name, line) for name, line in places if name in files]
    ranked = _ranked(files, set(named), places, f"{request}\n{output}")

    spans = [(name, 0, SMALL_FILE - 1) for name in named if files[name].text.count("\n") < SMALL_FILE]
    spans += [(name, symbol.first, symbol.last) for name, symbol in ranked]
    spans += [(name, max(0, line - _AROUND), line + _AROUND) for name, line in reversed(places) if not is_test(name)]
    chosen: list[Suspect] = []
    for name, first, last in spans:
        lines = files[name].text.split("\n")[first : last + 1]
        overlaps = any(each.name == name and each.first <= last and first <= each.last for each in chosen)
        if lines and not overlaps and fits("\n".join([*(each.code for each in chosen), *lines])):
            inside = tuple(symbol for file, symbol in ranked if file == name and first <= symbol.first <= last)
            chosen.append(Suspect(name, first, first + len(lines) - 1, "\n".join(lines), inside))
    return chosen


def _places(folder: ProjectFolder, output: str) -> list[tuple[str, int]]:
    places = []
    for path, line in dict.fromkeys((found[1] or found[3], found[2] or found[4]) for found in _PLACE.finditer(output)):
        with suppress(ToolError):
            if Path.is_file(file := folder.find(path)):
                places.append((folder.name(file), int(line[:9]) - 1))
        if len(places) >= 30:
            break
    return places


def _ranked(
    files: dict[str, SourceFile], named: set[str], places: list[tuple[str, int]], evidence: str
) -> list[tuple[str, Symbol]]:
    """Suspicion starts at the failure and flows to the functions that are called, halving at each step."""
    by_name: dict[str, list[tuple[str, Symbol]]] = defaultdict(list)
    for file in files.values():
        for symbol in file.symbols if not is_test(file.name) else []:
            if symbol.is_function:
                is_constructor = symbol.owner and symbol.name in ("__init__", "constructor")
                by_name[symbol.owner if is_constructor else symbol.name].append((file.name, symbol))

    def code(name: str, symbol: Symbol) -> str:
        return "\n".join(files[name].text.split("\n")[symbol.first + 1 : symbol.last + 1])

    def called(text: str, weight: float, caller: str) -> _Scores:
        found: _Scores = {}
        for word in dict.fromkeys(re.findall(r"(\w+)[(`]", text)):
            targets = [each for each in by_name.get(word, []) if each[0] == caller] or by_name.get(word, [])
            found |= dict.fromkeys(targets, weight / max(1, len(targets)))
        return found

    scores = called(evidence, 1, "")
    for name, line in places:
        for symbol in files[name].symbols:
            if symbol.is_function and symbol.first <= line <= symbol.last:
                scores = (
                    called(code(name, symbol), 0.8, name) | scores if is_test(name) else scores | {(name, symbol): 2}
                )
    front = dict(scores)
    for _ in range(_CALL_DEPTH):
        callers = sorted(front.items(), key=lambda each: each[1])[-20:]  # The likeliest last, to have the last word.
        reached: _Scores = {}
        for (name, symbol), score in callers:
            reached |= called(code(name, symbol), score / 2, name)
        front = {key: score for key, score in reached.items() if key not in scores}
        scores |= front
    for name in named:
        for symbol in reversed(files[name].symbols):
            if symbol.is_function:
                scores[name, symbol] = scores.get((name, symbol), 0.02) * 4
    return sorted(scores, key=lambda key: -scores[key])
