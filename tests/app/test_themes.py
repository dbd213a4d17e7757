import pytest
from textual.color import Color

from lessy_tui.errors import LessyError
from lessy_tui.settings.config_file import load_config
from lessy_tui.ui.themes import read_theme, theme_files, theme_path


def luminance(colour):
    channels = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in Color.parse(colour).normalized)
    return 0.05 + sum(weight * channel for weight, channel in zip((0.2126, 0.7152, 0.0722), channels, strict=True))


@pytest.mark.parametrize("name", ["lessy", "light", "High Contrast", "gothic"])
def test_bundled_themes_are_readable(name):
    theme = read_theme(theme_path(name))
    inks = [theme.foreground, theme.primary, theme.secondary, theme.accent, theme.success, theme.warning, theme.error]
    for ink in [*inks, theme.variables["text-muted"]]:
        low, high = sorted([luminance(ink), luminance(theme.background)])
        assert high / low >= (7 if name == "High Contrast" else 4.5), ink


def test_a_users_theme_fills_its_gaps_and_hides_the_bundled_one(write):
    write("themes/Gothic.YML", "\ufeffDark: false\r\naccent: Orange\r\n")
    theme = read_theme(theme_path("gothic"))
    assert (theme.accent, theme.background) == ("#FFA500", read_theme(theme_path("light")).background)
    assert len(theme_files()) == 4


def test_a_bad_colour_is_refused_with_its_line(write):
    with pytest.raises(LessyError, match=r"mine\.yaml.*2.*not a colour"):
        read_theme(write("themes/mine.yaml", "dark: true\naccent: blurple\n"))


def test_a_hex_colour_needs_no_quotes(write):
    assert read_theme(write("themes/mine.yaml", "accent: #ff0000  # red\n")).accent == "#FF0000"


async def test_a_theme_reloads_on_save_and_a_broken_save_keeps_the_colours(sit, write):
    write("config.yaml", "theme: mine\n")
    path = write("themes/mine.yaml", "background: '#101010'\n")
    async with sit() as seat:
        path.write_text("background: navy\n")
        await seat.until(lambda: seat.main.styles.background == Color.parse("navy"))
        path.write_text("background: [\n")
        await seat.notice("mine.yaml")
        assert seat.main.styles.background == Color.parse("navy")


async def test_no_color_leaves_the_terminals_colours_and_a_visible_cursor(sit, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with sit() as seat:
        await seat.ask("hi")
        seat.type("draft")
        await seat.sees("draft", "answered")
        styles = [piece.style for strip in seat.main._compositor.render_strips() for piece in strip if piece.style]
        assert all(colour is None or colour.is_default for style in styles for colour in (style.color, style.bgcolor))
        assert any(style.reverse for style in styles)


async def test_an_unknown_theme_falls_back_and_the_picker_previews_and_saves(sit, write):
    write("config.yaml", "theme: gothik\n")
    async with sit() as seat:
        await seat.notice("Did you mean `gothic`")
        seat.enter("/theme")
        seat.type("light")
        await seat.until(lambda: not seat.app.current_theme.dark)
        seat.press("escape")
        await seat.until(lambda: seat.app.current_theme.dark)
        seat.enter("/theme light")
        await seat.until(lambda: load_config().theme == "light")
