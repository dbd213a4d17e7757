"""Themes: YAML files of colours, bundled or in the user's config folder."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator
from textual.app import App
from textual.color import Color, ColorParseError
from textual.theme import Theme

from lessy_tui.errors import LessyError
from lessy_tui.paths import bundled_dir, config_dir
from lessy_tui.settings.config import Settings
from lessy_tui.settings.yaml_files import Stamp, files_in, load_yaml, stamp
from lessy_tui.suggest import did_you_mean, fold, same_name

DEFAULT_THEME = "lessy"


def _as_hex(colour: str) -> str:
    try:
        return Color.parse(colour.strip().lower()).hex6
    except ColorParseError:
        raise ValueError(f'`{colour}` is not a colour; write one such as "#7aa2f7" or orange') from None


Colour = Annotated[str, AfterValidator(_as_hex)] | None


class ThemeFile(Settings):
    description: str = ""
    dark: bool = True
    background: Colour = None
    surface: Colour = None
    panel: Colour = None
    foreground: Colour = None
    muted: Colour = None
    primary: Colour = None
    secondary: Colour = None
    accent: Colour = None
    success: Colour = None
    warning: Colour = None
    error: Colour = None


def theme_files() -> dict[str, Path]:
    """By name. A user's file takes the place of the bundled one of that name."""
    paths = files_in(bundled_dir("themes")) + files_in(config_dir() / "themes")
    return {path.stem: path for path in {fold(path.stem): path for path in paths}.values()}


def theme_path(name: str) -> Path:
    files = theme_files()
    if found := same_name(name, files) or (fold(name) == "dark" and same_name(DEFAULT_THEME, files)):
        return files[found]
    raise LessyError(f"There is no theme `{name}`.{did_you_mean(name, files)} The themes are: {', '.join(files)}.")


def read_theme(path: Path) -> Theme:
    """Colours that the file leaves out are those of the bundled dark or light theme."""
    written = load_yaml(path, ThemeFile)
    base_path = bundled_dir("themes") / f"{DEFAULT_THEME if written.dark else 'light'}.yaml"
    base = written if path == base_path else load_yaml(base_path, ThemeFile)
    colours = base.model_dump() | written.model_dump(exclude_none=True)
    del colours["description"]
    muted = colours.pop("muted")
    variables = {
        "text-muted": muted,
        **dict.fromkeys(("scrollbar", "scrollbar-hover", "scrollbar-active"), muted),
        **{f"scrollbar-background{state}": colours["surface"] for state in ("", "-hover", "-active")},
    }
    return Theme("lessy", variables=variables, **colours)


class LiveTheme:
    """Keeps the app in the chosen theme as its file changes. A broken file leaves the last good colours."""

    def __init__(self, app: App[None], name: str) -> None:
        self._app = app
        self._read: tuple[Path, Stamp] | None = None
        self.name = name
        self.problems: list[str] = []  # Met at the start.
        try:
            self.use(name)
        except LessyError as error:
            self.problems.append(str(error))
            self._has_changed()
            self._chosen = read_theme(bundled_dir("themes") / f"{DEFAULT_THEME}.yaml")
            self._apply(self._chosen)

    def use(self, name: str) -> None:
        path = theme_path(name)
        self._chosen = read_theme(path)
        self._apply(self._chosen)
        self.name, self._read = path.stem, (path, stamp(path))

    def preview(self, name: str) -> None:
        with suppress(LessyError):
            self._apply(read_theme(theme_path(name)))

    def end_preview(self) -> None:
        self._apply(self._chosen)

    def reload_if_saved(self) -> None:
        if self._has_changed():
            self.use(self.name)

    def _has_changed(self) -> bool:
        """True once for each save, so that a broken file is reported once."""
        try:
            path = theme_path(self.name)
        except LessyError:
            return False  # Editors remove a file for a moment as they save it.
        before, self._read = self._read, (path, stamp(path))
        return before != self._read

    def _apply(self, theme: Theme) -> None:
        # Textual restyles only when the name changes.
        name = "lessy-again" if self._app.theme == "lessy" else "lessy"
        self._app.register_theme(replace(theme, name=name))
        self._app.theme = name
