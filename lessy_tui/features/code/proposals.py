"""Asks a model for one small fix. Each prompt is short and new, so no failed attempt is there for it to copy."""

import ast
import re
import textwrap
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from lessy_tui.core.ask import Ask
from lessy_tui.core.backend import Message
from lessy_tui.core.loop import Loop
from lessy_tui.features.code.matching import indent_of
from lessy_tui.features.code.suspects import Suspect
from lessy_tui.features.code.syntax import prose_lines

LONGEST_REWRITE = 30  # Lines of a function's body.
MOST_PLACES = 3  # Where the line that the model names stands more than once.
_BRACKETS = {"(": ")", "[": "]", "{": "}"}

ROLE = "You are a careful programmer."
TASK = "{code}\n\nThe request: {request}\n\nThe test fails:\n{failure}\n\n"
ONE_LINE = 'One line has a bug. Reply as one line of JSON with "buggy_line" and "fixed_line".'
REWRITE = "Write {wish} `{name}`. Reply with the function alone in a code block, with no docstring and no comments."


@dataclass(frozen=True)
class Proposal:
    """New lines for `first` to `last` of a file, counted from 0. The first of `readings` that parses counts."""

    name: str
    first: int
    last: int
    readings: tuple[str, ...]


@dataclass
class Proposer:
    loop: Loop
    request: str
    failure: str
    suspects: Sequence[Suspect]
    _blamed: Counter[str] = field(default_factory=Counter)
    _rewrites: int = 0

    async def one_line(self) -> list[Proposal]:
        """The model may only name lines that are there, and of those only the ones that it has blamed least."""
        places: dict[str, list[tuple[str, int, str]]] = {}
        for suspect in self.suspects:
            prose = prose_lines(suspect.name, suspect.code)
            for number, line in enumerate(suspect.code.split("\n")):
                if re.search(r"\w", line) and number not in prose and not line.lstrip().startswith(("def ", "class ")):
                    places.setdefault(line.strip(), []).append((suspect.name, suspect.first + number, indent_of(line)))
        if not places:
            return []
        least = min(self._blamed[line] for line in places)
        offered = [line for line in places if self._blamed[line] == least]
        properties = {"buggy_line": {"enum": offered}, "fixed_line": {"type": "string"}}
        schema = {"type": "object", "properties": properties, "required": list(properties)}
        prompt = self._task([each.code for each in self.suspects]) + ONE_LINE
        ask = self._ask(prompt, temperature=1.0 if least else 0.0, max_tokens=160, schema=schema)
        if not (reply := (await self.loop.ask(ask, retries=0)).data):
            self._blamed.update(offered)  # The same question would go the same way.
            return []
        self._blamed[reply["buggy_line"]] += 1
        fixed = reply["fixed_line"]
        if fixed.split() == reply["buggy_line"].split():
            return []
        return [
            Proposal(name, number, number, _indented(fixed, indent) + _indented(_closed(fixed), indent))
            for name, number, indent in places[reply["buggy_line"]][:MOST_PLACES]
        ]

    async def whole_function(self) -> list[Proposal] | None:
        """A new body for the likeliest short Python function. None if there is no such function.

        A small model copies a bug that it can see, so where a docstring says what to do, the old body is not shown.
        """
        short = [(each, found) for each in self.suspects[:2] if each.functions and (found := _function_in(each))]
        if not short:
            return None
        suspect, (function, first, last) = short[self._rewrites % len(short)]
        lines = suspect.code.split("\n")
        indent, is_described = indent_of(lines[first]), len(_statements(function)) < len(function.body)
        hidden = "\n".join([*lines[:first], f"{indent}...", *lines[last + 1 :]])
        code = [hidden if each is suspect and is_described else each.code for each in self.suspects]
        prompt = self._task(code) + REWRITE.format(wish="the" if is_described else "a corrected", name=function.name)
        ask = self._ask(prompt, temperature=0.8 if self._rewrites else 0.0, max_tokens=100 + 20 * (last - first + 1))
        self._rewrites += 1
        decision = await self.loop.ask(ask, retries=0)
        if not (body := _body_from(decision.text, function.name, suspect.code)):
            return []
        return [Proposal(suspect.name, suspect.first + first, suspect.first + last, (textwrap.indent(body, indent),))]

    def _task(self, code: Sequence[str]) -> str:
        blocks = [
            f"{suspect.name}:\n```{PurePath(suspect.name).suffix[1:]}\n{text.strip(chr(10)).rstrip()}\n```"
            for suspect, text in zip(self.suspects, code, strict=True)
        ]
        return TASK.format(code="\n\n".join(blocks), request=self.request[:1000], failure=self.failure)

    def _ask(self, prompt: str, temperature: float, max_tokens: int, schema: dict[str, Any] | None = None) -> Ask:
        options: dict[str, Any] = {"temperature": temperature}
        if temperature:
            options["seed"] = self.loop.run.seed + len(self.loop.run.recorder.log.events)
        if schema is None:
            options["stop"] = ["\n```\n\n"]
        messages = (Message("system", ROLE), Message("user", prompt))
        return Ask("decide", schema=schema, messages=messages, options=options, think=False, max_tokens=max_tokens)


def _closed(line: str) -> str:
    """At the end of a JSON string, a small model often drops the last bracket of its code."""
    closers: list[str] = []
    for character in line:
        if character in _BRACKETS:
            closers.append(_BRACKETS[character])
        elif closers and character == closers[-1]:
            closers.pop()
    return line.rstrip() + "".join(reversed(closers))


def _indented(text: str, indent: str) -> tuple[str, ...]:
    """The lines after the first may be indented from it, or from the margin."""
    first, *rest = text.strip("\n").split("\n")
    relative = textwrap.indent(textwrap.dedent("\n".join([first, *rest])), indent)
    absolute = "\n".join([indent + first.strip(), *rest])
    from_margin = bool(rest) and not indent_of(first) and all(line.startswith(indent) for line in rest)
    return (absolute, relative) if from_margin and not first.endswith(":") else (relative, absolute)


def _function_in(suspect: Suspect) -> tuple[ast.FunctionDef, int, int] | None:
    """The likeliest function, and the lines of its body below the docstring, counted from the suspect's first."""
    if not suspect.name.endswith(".py"):
        return None
    symbol = suspect.functions[0]
    start = symbol.first - suspect.first
    source = "\n".join(suspect.code.split("\n")[start : symbol.last - suspect.first + 1])
    function = next(iter(_parsed(source)), None)
    if not isinstance(function, ast.FunctionDef) or not (body := _statements(function)):
        return None
    first, last = _first_line(body[0]), (body[-1].end_lineno or 1) - 1
    return (function, start + first, start + last) if 0 < first <= last < first + LONGEST_REWRITE else None


def _body_from(reply: str, name: str, known: str) -> str:
    """The function's statements, after any imports and helpers that the model put beside it."""
    fenced = re.search(r"```\w*\n(.*?)(?:```|\Z)", reply, re.DOTALL)
    code = textwrap.dedent(fenced[1] if fenced else reply)
    nodes, lines = _parsed(code), code.split("\n")
    function = next((node for node in nodes if isinstance(node, ast.FunctionDef) and node.name == name), None)
    if function is None or not (body := _statements(function)) or body[0].lineno == function.lineno:
        return ""

    def written(first: ast.stmt, last: ast.stmt) -> str:
        return textwrap.dedent("\n".join(lines[_first_line(first) : last.end_lineno]))

    beside = (node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom | ast.FunctionDef))
    extras = [written(node, node) for node in beside if node is not function and lines[node.lineno - 1] not in known]
    return "\n".join([*extras, written(body[0], body[-1])])


def _parsed(source: str) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(textwrap.dedent(source)).body
    except SyntaxError, ValueError, RecursionError:
        return []


def _statements(function: ast.FunctionDef) -> list[ast.stmt]:
    """Those below the docstring, and below any imports that stand above it."""
    for place, node in enumerate(function.body):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str):
            return function.body[place + 1 :]
        if not isinstance(node, ast.Import | ast.ImportFrom):
            break
    return function.body


def _first_line(node: ast.stmt) -> int:
    return min(each.lineno for each in [node, *getattr(node, "decorator_list", [])]) - 1
