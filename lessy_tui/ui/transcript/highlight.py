"""Source code as spans, by Pygments."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

from lessy_tui.ui.transcript.lines import Roles, Span

if TYPE_CHECKING:
    from pygments.lexer import Lexer

LONGEST_HIGHLIGHTED_LINE = 1000  # Some lexers take far more than linear time on minified code.
_ROLES: dict[tuple[str, ...], Roles] = {
    ("Comment",): ("muted", "emphasis"),
    ("Comment", "Preproc"): ("accent",),
    ("Generic", "Deleted"): ("error",),
    ("Generic", "Heading"): ("strong",),
    ("Generic", "Inserted"): ("success",),
    ("Generic", "Prompt"): ("muted",),
    ("Generic", "Subheading"): ("secondary",),
    ("Keyword",): ("primary", "strong"),
    ("Keyword", "Constant"): ("warning",),
    ("Keyword", "Type"): ("accent",),
    ("Literal", "Number"): ("warning",),
    ("Literal", "String"): ("success",),
    ("Name", "Attribute"): ("secondary",),
    ("Name", "Builtin"): ("accent",),
    ("Name", "Class"): ("secondary", "strong"),
    ("Name", "Decorator"): ("accent",),
    ("Name", "Function"): ("secondary",),
    ("Name", "Tag"): ("primary",),
    ("Name", "Variable"): ("secondary",),
    ("Operator", "Word"): ("primary", "strong"),
}


@cache
def _languages() -> frozenset[str]:
    from pygments.lexers import get_all_lexers

    return frozenset(alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases)


@lru_cache(64)
def _lexer(language: str) -> Lexer | None:
    from pygments.lexers import get_lexer_by_name

    # Asked for an unknown name, Pygments would search every installed package for plug-ins.
    language = {"yml": "yaml", "jsonc": "json", "jsonl": "json"}.get(language, language)
    return get_lexer_by_name(language, stripnl=False) if language in _languages() else None


def highlight(code: str, language: str) -> list[Span]:
    lexer = _lexer(language.lower()) if language else None
    if lexer is None or max(map(len, code.split("\n"))) > LONGEST_HIGHLIGHTED_LINE:
        return [Span(code, ("code",))]
    spans: list[Span] = []
    for kind, text in lexer.get_tokens(code + "\n"):
        roles = ("code", *(_ROLES.get(kind[:2]) or _ROLES.get(kind[:1], ())))
        if spans and spans[-1].roles == roles:
            text = spans.pop().text + text
        spans.append(Span(text, roles))
    if spans:
        spans[-1] = spans[-1]._replace(text=spans[-1].text.removesuffix("\n"))
    return spans


def inside_string_or_comment(code: str) -> bool:
    """Whether `code` seems to end in a construct that spans lines, where highlighting cannot start afresh."""
    return any(code.count(quote) % 2 for quote in ('"""', "'''", "`")) or any(
        code.rfind(opener) > code.rfind(closer) for opener, closer in (("/*", "*/"), ("<!--", "-->"))
    )
