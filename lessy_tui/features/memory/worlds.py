"""A world is a folder of facts, sheets and secrets, which only the modules that play in it are told."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lessy_tui.core.module import Module
from lessy_tui.errors import LessyError
from lessy_tui.features.memory.facts import FILE_NAME, current_text, file_name, locked
from lessy_tui.paths import config_dir, private_dir
from lessy_tui.saving import replace_file
from lessy_tui.suggest import did_you_mean
from lessy_tui.text import one_line


@dataclass(frozen=True)
class World:
    name: str

    @classmethod
    def named(cls, name: str) -> World:
        name = " ".join(name.split()).casefold()
        if not FILE_NAME.fullmatch(name):
            rule = "Use up to 40 letters, digits, spaces and hyphens."
            raise LessyError(f"`{one_line(name, 60)}` cannot be a world's name. {rule}")
        known = (world for world in all_worlds() if world.name.casefold() == name)  # A folder that the user made.
        return next(known, cls(name))

    @classmethod
    def existing(cls, name: str) -> World:
        world = cls.named(name)
        if not world.folder.is_dir():
            hint = did_you_mean(name, [each.name for each in all_worlds()]) or " `lessy worlds` lists them."
            raise LessyError(f"There is no world `{world.name}`.{hint}")
        return world

    @property
    def folder(self) -> Path:
        return _worlds_dir() / self.name

    @property
    def facts(self) -> Path:
        return self.folder / "facts.md"

    @property
    def secrets(self) -> Path:
        return self.folder / "secrets.md"

    @property
    def sheets(self) -> Path:
        return self.folder / "sheets"

    def create(self) -> None:
        """Make whichever of its files are missing, for the user to fill in."""
        with locked(self.facts):
            private_dir(self.sheets)
            for path, title in ((self.facts, "Facts, one a line"), (self.secrets, "Secrets, one a line")):
                if not path.exists():
                    replace_file(path, f"# {title}\n\n".encode())

    def session_ids(self) -> list[str]:
        return current_text(self.folder / "sessions.txt").split()

    def add_session(self, session_id: str) -> None:
        path = self.folder / "sessions.txt"
        self.create()
        with locked(path):
            ids = dict.fromkeys([*self.session_ids(), session_id])
            replace_file(path, "".join(f"{each}\n" for each in ids).encode())


def _worlds_dir() -> Path:
    return config_dir() / "worlds"


def all_worlds() -> list[World]:
    folders = sorted(_worlds_dir().glob("*/"))
    return [World(folder.name) for folder in folders if folder.is_dir() and FILE_NAME.fullmatch(folder.name)]


def state_key(module_name: str) -> str:
    """Where a session's tool state names the world of that module."""
    return f"world:{module_name}"


def world_of(module: Module, state: Mapping[str, Any]) -> World | None:
    """The session's own world comes first, then the one that the user chose last, then the module file's."""
    name = state.get(state_key(module.name))
    if name is None:
        name = current_text(_choice_path(module)).strip() or module.world
    return World.named(name) if name else None


def choose(module: Module, world: World | None) -> None:
    """For new sessions. With None, the module's file decides again."""
    path = _choice_path(module)
    if world is None:
        path.unlink(missing_ok=True)
        return
    world.create()
    private_dir(path.parent)
    replace_file(path, f"{world.name}\n".encode())


def _choice_path(module: Module) -> Path:
    return _worlds_dir() / ".chosen" / file_name(module.name)
