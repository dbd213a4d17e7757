"""Styled text as terminal cells, and the shortest way from one style to the next."""

from functools import lru_cache
from typing import NamedTuple

from rich.cells import split_graphemes
from rich.color import Color, ColorSystem
from rich.style import Style

from lessy_tui.text import printable

_ATTRIBUTES = {"bold": "1", "dim": "2", "italic": "3", "underline": "4", "blink": "5", "reverse": "7", "strike": "9"}
_VISIBLE_ON_A_SPACE = frozenset("479")


class Pen(NamedTuple):
    """SGR parameters. A plain space has no `ink`, since any will do for it."""

    paper: str = "49"
    ink: str = ""
    attributes: frozenset[str] = frozenset()


Cell = tuple[str, Pen]  # The right half of a wide character has no text.
BLANK: Cell = (" ", Pen())
UNKNOWN: Cell = ("?", Pen("unknown"))


def _parameters(colour: Color | None, system: ColorSystem, foreground: bool) -> str:
    return ";".join((colour or Color.default()).downgrade(system).get_ansi_codes(foreground))


@lru_cache(1024)
def _pens(style: Style, system: ColorSystem) -> tuple[Pen, Pen]:
    """One for text, and one for spaces."""
    attributes = frozenset(code for name, code in _ATTRIBUTES.items() if getattr(style, name))
    pen = Pen(_parameters(style.bgcolor, system, False), _parameters(style.color, system, True), attributes)
    return pen, pen if attributes & _VISIBLE_ON_A_SPACE else Pen(pen.paper)


@lru_cache(4096)
def _cell(text: str, pen: Pen) -> Cell:
    """Equal cells are mostly one object, which makes comparing rows fast."""
    return text, pen


@lru_cache(1024)
def cells_of(text: str, style: Style | None, system: ColorSystem) -> tuple[Cell, ...]:
    pen, space = _pens(style or Style.null(), system)
    if not text.isprintable():
        text = printable(text).replace("\t", "").replace("\n", "")
    if text.isascii():
        return tuple([_cell(character, space if character == " " else pen) for character in text])
    cells: list[Cell] = []
    for start, end, width in split_graphemes(text)[0]:
        if width:
            cells.append(_cell(text[start:end], space if text[start:end] == " " else pen))
            cells += [_cell("", pen)] * (width - 1)
    return tuple(cells)


@lru_cache(4096)
def change_pen(held: Pen | None, wanted: Pen) -> tuple[str, Pen]:
    """The sequence to send, and the pen that the terminal then holds."""
    if held and not wanted.ink and not held.attributes & _VISIBLE_ON_A_SPACE:
        wanted = held._replace(paper=wanted.paper)
    codes = []
    if held is None or held.attributes - wanted.attributes:
        held = Pen("49", "39")
        codes.append("0")
    wanted = wanted._replace(ink=wanted.ink or held.ink)
    codes += sorted(wanted.attributes - held.attributes)
    codes += [new for old, new in ((held.ink, wanted.ink), (held.paper, wanted.paper)) if new != old]
    return f"\x1b[{';'.join(codes)}m" if codes else "", wanted
