"""Every module and pipeline that the user can switch to, each with its key."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from lessy_tui.core.module import Entry
from lessy_tui.errors import LessyError
from lessy_tui.modules.files import FindTool, read_entries
from lessy_tui.paths import bundled_dir, config_dir
from lessy_tui.settings.yaml_files import FileProblem, Stamp, files_in, stamp
from lessy_tui.suggest import did_you_mean, fold, same_name

DEFAULT = "Lessy"
KEYS = (*(f"f{number}" for number in range(2, 10)), *(f"alt+{number}" for number in range(1, 10)))
"""These reach the app through plain xterm and tmux. F1 is help, and terminals keep F10 and F11."""


@dataclass(frozen=True)
class _File:
    entries: list[Entry]  # After a save that broke the file: its last good ones.
    problem: str = ""


@dataclass(frozen=True)
class Catalog:
    entries: list[Entry]
    problems: list[str]
    extra: tuple[Path, ...] = ()
    find_tool: FindTool = str
    stamps: dict[Path, Stamp] = field(default_factory=dict)
    files: dict[Path, _File] = field(default_factory=dict)

    @cached_property
    def _by_name(self) -> dict[str, Entry]:
        return {entry.name: entry for entry in self.entries}

    @property
    def default(self) -> Entry:
        return self.find(DEFAULT)

    def find(self, name: str) -> Entry:
        if entry := self._by_name.get(name) or self._by_name.get(same_name(name, self._by_name) or ""):
            return entry
        for path in reversed(self.files):
            if fold(path.stem) == fold(name):
                return self.from_file(path)
        hint = did_you_mean(name, self._by_name) or " `lessy modules list` shows them all."
        raise LessyError("\n".join([f"There is no module `{name}`.{hint}", *self.problems[:3]]))

    def from_file(self, path: Path) -> Entry:
        """The module or pipeline in one of the loaded files. Raises its problem if it is broken."""
        file = self.files.get(path) or self.files[path.expanduser().resolve()]
        if not file.entries:
            raise LessyError(file.problem)
        first = file.entries[0]
        return next((entry for entry in self.entries if entry.steps is first.steps), first)

    def changed(self) -> bool:
        return _stamps(_paths(self.extra)) != self.stamps

    def reload(self) -> "Catalog":
        paths = _paths(self.extra)
        stamps = _stamps(paths)
        files = {path: self._read(path, stamps[path]) for path in paths}
        entries, clashes = _arrange([file.entries for file in files.values()])
        problems = [file.problem for file in files.values() if file.problem]
        return Catalog(entries, problems + clashes, self.extra, self.find_tool, stamps, files)

    def _read(self, path: Path, now: Stamp) -> _File:
        before = self.files.get(path, _File([]))
        if before.entries and not before.problem and self.stamps[path] == now:
            return before
        try:
            return _File(read_entries(path, self.find_tool, path.parent == bundled_dir("modules")))
        except FileProblem as problem:
            return _File(before.entries, str(problem))


def _paths(extra: Sequence[Path]) -> list[Path]:
    """In the order in which they override each other."""
    installed = files_in(bundled_dir("modules")) + files_in(config_dir() / "modules")
    return [path for path in installed if path not in extra] + list(extra)


def _stamps(paths: list[Path]) -> dict[Path, Stamp]:
    # A module that names one of the user's own tools is mended by saving that tool.
    return {path: stamp(path) for path in paths + files_in(config_dir() / "tools", (".py",))}


def _arrange(files: list[list[Entry]]) -> tuple[list[Entry], list[str]]:
    """Settle clashes of names and keys, and put the rows in the switcher's order."""
    problems = []
    heads: dict[str, list[Entry]] = {}
    for entries in filter(None, files):
        head = entries[0]
        earlier = heads.get(head.name.casefold())
        if earlier and earlier[0].path.parent == head.path.parent == config_dir() / "modules":
            problems.append(f"{head.path}: `{head.name}` is also the name in {earlier[0].path.name}, which it hides.")
        heads[head.name.casefold()] = entries
    groups = sorted(
        heads.values(), key=lambda group: (group[0].name.casefold() != DEFAULT.casefold(), group[0].bundled)
    )
    groups.sort(key=lambda group: group[0].bundled and group[0].is_pipeline)
    taken, rows = set(heads), []
    for head, *steps in groups:
        rows.append(head)
        for step in steps:
            # A step never takes the place of another module: where its name is taken, its row gets a longer one.
            rows.append(replace(step, name=f"{head.name}/{step.name}") if step.name.casefold() in taken else step)
            taken.add(step.name.casefold())
    return _with_keys(rows, problems), problems


def _with_keys(rows: list[Entry], problems: list[str]) -> list[Entry]:
    owners: dict[str, Entry] = {}
    for row in sorted(rows, key=lambda row: row.bundled):
        if row.key and (owner := owners.setdefault(row.key, row)) is not row and not row.bundled:
            problems.append(f"{row.path}: `{row.name}` cannot have the key {row.key}, which `{owner.name}` has.")
    keys = {row.name: key for key, row in owners.items()}
    waiting = sorted((row for row in rows if row.name not in keys), key=lambda row: row.part_of is not None)
    keys.update(zip((row.name for row in waiting), (key for key in KEYS if key not in owners), strict=False))
    return [row if row.key == keys.get(row.name) else replace(row, key=keys.get(row.name)) for row in rows]


def load_catalog(extra: Sequence[Path] = (), find_tool: FindTool = str) -> Catalog:
    """The bundled modules, then the user's, then the `extra` files. Later ones override by name."""
    return Catalog([], [], tuple(dict.fromkeys(path.expanduser().resolve() for path in extra)), find_tool).reload()
