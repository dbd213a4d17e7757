"""Makes markdown-it keep the characters of sums, names and paths, and read formulas."""

import re

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.rules_inline.state_inline import Delimiter

from lessy_tui.markup.emphasis import Marks, find_marks
from lessy_tui.markup.formulas import FORMULA, LONGEST_FORMULA, opens_formula, readable

LONGEST_WORD = 300

_NEEDS_ESCAPING = frozenset("*_`~[]<>#|$")
_WORD_START, _WORD_END = re.compile(r"\S*\Z"), re.compile(r"\S*")
# A drive, a folder, a variable, a backslash before a name or a dot, or an underscore that was not escaped.
_PATH = re.compile(r"\b[A-Za-z]:\\|(?<![^\W_])[.~]\\|%\\|\\(?:[^\W_]|[.\\])|\\\*\.\w|\\_.*[^\\]_|\\__")
_NUMBERED = re.compile(r"\d+\\\.")
_AFTER_A_NAME = re.compile(r"(?<=[A-Za-z0-9_\])])\[[^\]]{0,300}\]\((?!https?:)")  # As in `handlers[name](event)`.


def keep_characters(parser: MarkdownIt) -> None:
    parser.block.ruler.before("lheading", "formula", _displayed_formula, {"alt": ["paragraph"]})
    parser.inline.ruler.before("escape", "formula", _formula)
    parser.inline.ruler.at("escape", _escape)
    parser.inline.ruler.at("emphasis", _emphasis)
    parser.inline.ruler.at("link", _link)


def _displayed_formula(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Its lines are one paragraph, even those that start with a minus or a plus."""
    lines: list[str] = []
    for number in range(first, end):
        lines.append(state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]])
        source = "\n".join(lines)
        if not opens_formula(source):
            break
        if not lines[-1] or len(source) > LONGEST_FORMULA:
            return False
    if len(lines) == 1:
        return False
    if not silent:
        state.line = first + len(lines)
        state.push("paragraph_open", "p", 1).map = [first, state.line]
        inline = state.push("inline", "", 0)
        inline.content, inline.map, inline.children = source, [first, state.line], []
        state.push("paragraph_close", "p", -1)
    return True


def _formula(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "$\\" or not (found := FORMULA.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        for index, row in enumerate(readable(found[0]).split("\n")):
            if index:
                state.push("hardbreak", "br", 0)
            state.pending += row
    state.pos = found.end()
    return True


def _escape(state: StateInline, silent: bool) -> bool:
    """A backslash stays unless it keeps a mark from being read as Markdown."""
    source, at = state.src, state.pos
    if source[at] != "\\":
        return False
    start, end = (
        _WORD_START.search(source, max(0, at - LONGEST_WORD), at),
        _WORD_END.match(source, at, at + LONGEST_WORD),
    )
    assert start and end
    word = start[0] + end[0]
    if _NUMBERED.fullmatch(word) or (source[at + 1 : at + 2] in _NEEDS_ESCAPING and not _PATH.search(word)):
        return rules_inline.escape(state, silent)
    if not silent:
        state.pending += "\\"
    state.pos += 1
    return True


def _emphasis(state: StateInline, silent: bool) -> bool:
    character = state.src[state.pos]
    if silent or character not in "*_":
        return False
    known: dict[str, Marks] = state.env.setdefault("marks", {})
    if state.src not in known:
        known[state.src] = find_marks(state.src)
    opens, closes = state.pos in known[state.src].opening, state.pos in known[state.src].closing
    if opens or closes:
        state.push("text", "", 0).content = character
        # A length of 0 turns off CommonMark's own rule on which marks may pair.
        state.delimiters.append(Delimiter(ord(character), 0, len(state.tokens) - 1, -1, opens, closes))
    else:
        state.pending += character
    state.pos += 1
    return True


def _link(state: StateInline, silent: bool) -> bool:
    return not _AFTER_A_NAME.match(state.src, state.pos) and rules_inline.link(state, silent)
