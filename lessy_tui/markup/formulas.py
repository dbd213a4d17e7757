"""Finds LaTeX in prose, where a dollar sign may also be money or a shell variable."""

import re

from lessy_tui.markup.latex import UnknownLatex, latex_to_text

LONGEST_FORMULA = 2000

_NOT_IN_A_WORD = r"(?<![A-Za-z0-9+?/^.\])])"  # There, it is part of a path or a regular expression.
# `\[1\]` is no formula, but an escaped [1].
FORMULA = re.compile(
    rf"\$\$[^$`]{{1,{LONGEST_FORMULA}}}\$\$"
    rf"|{_NOT_IN_A_WORD}\\\((?:(?!\\[()])[^`]){{1,{LONGEST_FORMULA}}}\\\)"
    rf"|{_NOT_IN_A_WORD}\\\[(?![\w -]*\w\\\])(?:(?!\\[\[\]])[^`]){{1,{LONGEST_FORMULA}}}\\\]"
    r"|(?<![A-Za-z0-9\\$])\$(?:(?=\S)(?:\\\$|[^$`\n]){1,400}(?<![\s\\(/*])| (?=[^$]{0,400}[\\^])[^$`\n]{1,400} )"
    r"\$(?![A-Za-z0-9_{($])"
)
_SEVERAL_LINES = re.compile(r"\$\$|\\\[")
_WORD = re.compile(r"[^\W\d_]{3}|[^\W\d_]{2}_")


def readable(formula: str) -> str:
    """A match of FORMULA as plain text. One that cannot be converted with certainty stays as written."""
    marks = 1 if formula[0] == "$" and formula[1] != "$" else 2
    latex = formula[marks:-marks]
    if marks == 1 and "\\" not in latex and (_WORD.search(latex) or not re.search(r"[A-Za-z^]", latex)):
        return formula  # These may be prices or variables.
    try:
        return latex_to_text(latex) or formula
    except UnknownLatex:
        return formula


def opens_formula(source: str) -> bool:
    """Whether `source` starts a displayed formula that is still to be closed."""
    return bool(_SEVERAL_LINES.match(source)) and not re.search(r"\$\$|\\\]", source[2:])
