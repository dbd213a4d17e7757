"""Roles as styles of the current theme. Whatever colour says, a sign or an attribute says too."""

from collections.abc import Mapping

from rich.segment import Segment
from rich.style import Style
from textual.color import Color, ColorParseError
from textual.strip import Strip

from lessy_tui.ui.transcript.lines import Line, Roles, shorten, width_of

_HUES = ("primary", "secondary", "accent", "success", "warning", "error")
LEFT_GUTTER, RIGHT_GUTTER = 1, 1


class Palette:
    def __init__(self, variables: Mapping[str, str], background: Color, accents: Mapping[str, str]) -> None:
        foreground = Color.parse(variables["foreground"])
        hues = {name: Color.parse(variables[f"text-{name}"]).rich_color for name in _HUES}
        shade = background.blend(foreground, 0.07, 1).rich_color
        self._base = Style(color=(background + foreground).rich_color, bgcolor=background.rich_color)
        self._named = {name: Style(color=colour) for name, colour in hues.items()} | {
            "strong": Style(bold=True),
            "emphasis": Style(italic=True),
            "struck": Style(strike=True),
            "underlined": Style(underline=True),
            "muted": Style(color=background.blend(foreground, 0.66, 1).rich_color),
            "faint": Style(color=background.blend(foreground, 0.3, 1).rich_color),
            "bullet": Style(color=hues["primary"]),
            "link": Style(color=hues["secondary"], underline=True),
            "literal": Style(color=hues["accent"], bgcolor=shade),
            "code": Style(bgcolor=shade),
            "user": Style(bgcolor=background.blend(foreground, 0.12, 1).rich_color),
            "unverified": Style(color=hues["warning"], underline=True, italic=True),
            "match": Style(color=hues["warning"], bold=True, underline=True),
            "current match": Style(reverse=True),
            "selected": Style(reverse=True),
        }
        for module, colour in accents.items():
            try:
                self._named[f"module:{module}"] = Style(color=Color.parse(colour).rich_color)
            except ColorParseError:
                continue
        self._styles: dict[Roles, Style] = {}

    def style(self, roles: Roles) -> Style:
        if roles not in self._styles:
            self._styles[roles] = Style.chain(self._base, *(self._named[r] for r in roles if r in self._named))
        return self._styles[roles]

    def strip(self, line: Line, width: int, cursor: bool, thumb: bool) -> Strip:
        room = max(1, width - LEFT_GUTTER - RIGHT_GUTTER)
        spans = shorten(line.spans, room)
        segments = [
            Segment("▌" if cursor else " ", self.style(("accent",))),
            *(Segment(span.text, self.style(span.roles)) for span in spans),
            Segment(" " * (room - width_of(spans)), self.style(line.fill)),
            Segment("▐" if thumb else " ", self.style(("muted",))),
        ]
        return Strip([segment for segment in segments if segment.text], room + LEFT_GUTTER + RIGHT_GUTTER)
