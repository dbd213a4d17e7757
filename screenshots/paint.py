"""Paints a terminal's cells as a PNG, which looks the same in every browser."""

from functools import cache

from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len
from rich.style import Style

FONT_SIZE, CELL_WIDTH, CELL_HEIGHT, BASELINE, MARGIN = 25, 15, 29, 23, 24
FONTS = {(False, False): "", (True, False): "-Bold", (False, True): "-Oblique", (True, True): "-BoldOblique"}


@cache
def glyph(character, bold, italic):
    font = ImageFont.truetype(f"DejaVuSansMono{FONTS[bold, italic]}.ttf", FONT_SIZE)
    mask = Image.new("L", (CELL_WIDTH * 2, CELL_HEIGHT))
    if character in "█░":  # Terminals fill these cells edge to edge.
        mask.paste(255 if character == "█" else 110, (0, 0, CELL_WIDTH, CELL_HEIGHT))
    else:
        ImageDraw.Draw(mask).text((0, BASELINE), character, 255, font, anchor="ls")
    return mask


def paint(rows, background, path):
    """`rows` are lines of Rich segments."""
    columns = max(sum(cell_len(segment.text) for segment in row) for row in rows)
    image = Image.new("RGB", (columns * CELL_WIDTH + 2 * MARGIN, len(rows) * CELL_HEIGHT + 2 * MARGIN), background)
    for number, row in enumerate(rows):
        x, y = MARGIN, MARGIN + number * CELL_HEIGHT
        for text, style, _ in row:
            style = style or Style()
            ink = style.color.get_truecolor().hex if style.color else "#ffffff"
            paper = style.bgcolor.get_truecolor(foreground=False).hex if style.bgcolor else background
            if style.reverse:
                ink, paper = paper, ink
            right = x + cell_len(text) * CELL_WIDTH
            image.paste(paper, (x, y, right, y + CELL_HEIGHT))
            if style.underline:
                image.paste(ink, (x, y + BASELINE + 3, right, y + BASELINE + 4))
            for character in text:
                image.paste(ink, (x, y), glyph(character, bool(style.bold), bool(style.italic)))
                x += cell_len(character) * CELL_WIDTH
    image.save(path, optimize=True)
