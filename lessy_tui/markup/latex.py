"""The LaTeX that models commonly write, as one line of Unicode for each of its rows.

Grouping is kept with brackets, so a fraction of sums does not change its value, as it does in general converters.
"""

import re
import unicodedata

from lessy_tui.markup.symbols import ACCENTS, FUNCTIONS, MATRICES, SILENT, SUBSCRIPTS, SUPERSCRIPTS, SYMBOLS

DEEPEST_NESTING = 30

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\s+|.", re.DOTALL)
_ONE_TERM = re.compile(rf"(?:\d[\d.,]*|[∂√]?[^\W\d_]|d[a-z]|\([^()]*\))[!{''.join(SUPERSCRIPTS.values())}]*")
_TEXT = {"text", "textbf", "textit", "textrm", "texttt", "mbox"}
_FONTS = {"mathrm", "mathbf", "mathit", "mathsf", "mathtt", "mathcal", "boldsymbol", "bm", "operatorname"}
_SETS = {"N": "ℕ", "Z": "ℤ", "Q": "ℚ", "R": "ℝ", "C": "ℂ", "P": "ℙ", "E": "𝔼"}
_ROWS = {"align", "aligned", "equation", "gather", "gathered", "split"}
_ROOTS = {"": "√", "2": "√", "3": "∛", "4": "∜"}


class UnknownLatex(Exception):
    pass


def latex_to_text(latex: str) -> str:
    rows = (" ".join(row.split()) for row in _Reader(latex).until("").split("\n"))
    return "\n".join(filter(None, rows))


def _term(text: str) -> str:
    return text if _ONE_TERM.fullmatch(text) else f"({text})"


def _script(sign: str, text: str) -> str:
    if sign == "^" and text in ("∘", "′", "*"):
        return text.replace("∘", "°")
    small, tight = SUPERSCRIPTS if sign == "^" else SUBSCRIPTS, text.replace(" ", "")
    if all(character in small for character in tight):
        return "".join(small[character] for character in tight)
    return f"{sign}({text})"


class _Reader:
    def __init__(self, latex: str) -> None:
        self._tokens: list[str] = _TOKEN.findall(latex)[::-1]
        self._depth = 0
        self._column_break, self._row_break = " ", "\n"

    def until(self, end: str) -> str:
        text = ""
        while (token := self._tokens.pop() if self._tokens else "") != end:
            piece = self._piece(token)
            if token.endswith("frac") and self._touches_a_term(text):  # 2\frac{1}{2} is not 21/2.
                piece = f"({piece})"
            elif token[1:] in FUNCTIONS and text[-1:].isalnum():
                piece = f" {piece}"
            text += piece
        return text

    def _touches_a_term(self, before: str) -> bool:
        last, following = before.rstrip()[-1:], self._peek()
        if last.isalnum() or last in (")", "/", "÷"):
            return True
        shown = SYMBOLS.get(following[1:], "") if following.startswith("\\") else following
        is_term = following[1:] in ("sqrt", "left", "frac", "dfrac", *FUNCTIONS, *_FONTS)
        return is_term or shown.isalnum() or shown in ("(", "{", "^", "!")

    def _peek(self) -> str:
        return next((token for token in reversed(self._tokens) if not token.isspace()), "")

    def _next(self) -> str:
        while self._tokens and self._tokens[-1].isspace():
            self._tokens.pop()
        return self._tokens.pop() if self._tokens else ""

    def _argument(self) -> str:
        return self._piece(self._next()).strip()

    def _piece(self, token: str) -> str:
        if token in ("", "}") or self._depth > DEEPEST_NESTING:
            raise UnknownLatex
        self._depth += 1
        if token == "{":
            text = self.until("}")
        elif token in ("^", "_"):
            text = self._raised_or_lowered(token)
        elif token.startswith("\\"):
            text = self._command(token[1:])
        elif token == "&":
            text = self._column_break
        else:
            text = " " if token.isspace() or token == "~" else token
        self._depth -= 1
        return text

    def _raised_or_lowered(self, sign: str) -> str:
        """People write `2^10` and `x_max`, though TeX would take only one character."""
        is_bare = self._peek().isalnum()
        text = self._argument()
        while is_bare and self._tokens and (text + self._tokens[-1]).isdigit():
            text += self._tokens.pop()
        if is_bare and sign == "_" and text.isalpha() and self._tokens and self._tokens[-1].isalpha():
            return sign + text
        return _script(sign, text)

    def _command(self, name: str) -> str:
        if name in SYMBOLS:
            return SYMBOLS[name]
        if name in FUNCTIONS:
            return name if self._peek() in ("(", "^", "_", "\\left") else f"{name} "
        if name in SILENT:
            if name in ("left", "right") and self._peek() == ".":
                self._next()
            return ""
        if name == "\\":
            return self._row_break
        return self._with_arguments(name)

    def _with_arguments(self, name: str) -> str:
        if name in _TEXT:
            return self._verbatim()
        if name in _FONTS:
            return self._argument()
        if name in ACCENTS:
            text = self._argument()
            return "".join(character + ACCENTS[name] for character in text)
        match name:
            case "frac" | "dfrac" | "tfrac":
                return f"{_term(self._argument())}/{_term(self._argument())}"
            case "binom":
                return f"C({self._argument()}, {self._argument()})"
            case "sqrt":
                return self._root()
            case "mathbb":
                return "".join(_SETS.get(letter, letter) for letter in self._argument())
            case "boxed":
                return f"[ {self._argument()} ]"
            case "pmod":
                return f" (mod {self._argument()})"
            case "not":
                return unicodedata.normalize("NFC", self._argument() + "\u0338")
            case "begin":
                return self._environment(self._verbatim())
        raise UnknownLatex

    def _root(self) -> str:
        index = ""
        if self._peek() == "[":
            self._next()
            index = self.until("]").strip()
        text = self._argument()
        if index not in _ROOTS:
            return f"{_term(text)}^(1/{_term(index)})"
        is_clear = text.isalnum() and not (self._peek().isalnum() or self._peek() == "^")
        return _ROOTS[index] + (_term(text) if is_clear else f"({text})")

    def _verbatim(self) -> str:
        if self._next() != "{":
            raise UnknownLatex
        text = ""
        while (token := self._tokens.pop() if self._tokens else "{") != "}":
            if token == "{":
                raise UnknownLatex
            text += self._command(token[1:]) if token.startswith("\\") else token
        return text

    def _environment(self, name: str) -> str:
        if name.rstrip("*") not in _ROWS and name not in MATRICES:
            raise UnknownLatex
        outer = self._column_break, self._row_break
        self._column_break, self._row_break = (", ", "; ") if name in MATRICES else (" ", "\n")
        text = self.until("\\end")
        self._column_break, self._row_break = outer
        if self._verbatim() != name:
            raise UnknownLatex
        if name not in MATRICES:
            return text
        left, right = MATRICES[name][0], MATRICES[name][1]
        return left + re.sub(r"[ ,]*([,;]) ", r"\1 ", text).strip("; ") + right
