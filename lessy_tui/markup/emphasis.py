"""Which asterisks and underscores are emphasis.

CommonMark takes too many: it reads `5*6*7`, `src/*/*.py` and `__init__` as emphasis, and drops the marks. It also
takes too few in Chinese, Japanese and Korean, where no space stands beside a mark.
"""

import re
from typing import NamedTuple

from lessy_tui.markup.formulas import FORMULA

DEEPEST_SEARCH = 20  # How many open marks a closing one looks back over.

_CJK = "\u1100-\u11ff\u2e80-\ua4cf\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
_WORD = rf"[^\W_{_CJK}]"  # A letter or digit of a script that puts spaces between words.
_PIECES = re.compile(
    r"(?=[`$\\\]*_~])(?:"  # The look ahead lets the search skip plain text quickly.
    rf"(?<!`)(?P<ticks>`++).{{1,2000}}?(?<!`)(?P=ticks)(?!`)|{FORMULA.pattern}|\]\([^\s()]{{1,2000}}\)|\\[*_`~$]"
    r"|(?P<mark>\*+|_+|~~|`+))",
    re.DOTALL,
)
# Each pattern is tried at the start of a mark.
_OPENS = {
    "*": re.compile(r"""(?<![^\W_])(?<![)\]}./\\=])\*(?![\s)\],;/]|\.(?!\.)|(?<=(["']).)\1)"""),
    "**": re.compile(rf"(?<!{_WORD})(?<![)\]}}\\])(?<![^*]/)\*+(?![\s*)\],;]|/\*)"),
    "_": re.compile(r"(?<![\w./\\])_+(?![\s_])"),
    "~": re.compile(r"~~(?!\s)"),
}
_CLOSES = {
    "*": re.compile(rf"""(?<![\s(\[/\\_])\*(?!{_WORD}|[(_]|[./]{_WORD}|(?<=(["']).)\1)"""),
    "**": re.compile(rf"(?<![\s(\[\\])(?!(?<=/)\*+/)\*++(?!(?<={_WORD}\*\*)[\d(])"),
    "_": re.compile(r"(?<!\s)_++(?!\w|\.\w)"),
    "~": re.compile(r"(?<!\s)~~"),
}


class Mark(NamedTuple):
    start: int
    text: str


class Marks(NamedTuple):
    opening: set[int]  # Where each character of a mark that has a partner stands.
    closing: set[int]
    unclosed: list[str]  # Outermost first.


def find_marks(source: str) -> Marks:
    marks = Marks(set(), set(), [])
    stack: list[Mark] = []
    for found in _PIECES.finditer(source):
        text = found["mark"]
        if not text or len(text) > 3:
            continue
        mark = Mark(found.start(), text)
        if text[0] == "`":
            if not source[found.end() : found.end() + 1].isspace():
                stack.append(mark)
            continue
        kind = text[:2] if text[0] == "*" else text[0]
        if _CLOSES[kind].match(source, mark.start) and _close(source, stack, mark, marks):
            continue
        if _OPENS[kind].match(source, mark.start):
            stack.append(mark)
    for mark in stack:
        if mark.text[0] != "_":  # Alone, it is most likely the start of a name.
            marks.unclosed.append(mark.text)
        if mark.text[0] == "`":
            break
    return marks


def _close(source: str, stack: list[Mark], closer: Mark, marks: Marks) -> bool:
    """Pair `closer` with the nearest open mark that fits it. `***` is a `*` and a `**`, in either order."""
    for index in reversed(range(len(stack))[-DEEPEST_SEARCH:]):
        opener = stack[index]
        if opener.text[0] != closer.text[0] or {len(opener.text), len(closer.text)} == {1, 2}:
            continue
        if _is_a_name(closer.text, source[opener.start + len(opener.text) : closer.start]):
            del stack[index]
            return True
        size = min(len(opener.text), len(closer.text))
        end = opener.start + len(opener.text)
        marks.opening.update(range(end - size, end))
        marks.closing.update(range(closer.start, closer.start + size))
        del stack[index:]
        if opener.text[size:]:
            stack.append(Mark(opener.start, opener.text[size:]))
        if closer.text[size:]:
            _close(source, stack, Mark(closer.start + size, closer.text[size:]), marks)
        return True
    return False


def _is_a_name(mark: str, between: str) -> bool:
    """Underscores emphasise only what reads as a phrase, and `**/a/**` is a pattern of paths."""
    if mark[0] != "_":
        return between.startswith("/") and between.endswith("/")
    is_phrase = between[0].isupper() or not between[-1].isalnum()
    return not (is_phrase and len(between.split()) > 1)
