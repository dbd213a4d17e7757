"""Every module and pipeline that the user can switch to, each with its key."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from lessy_tui.core.module import Entry
from lessy_tui.errors import LessyError
from lessy_tui.modules.files import FindTool, ModuleFile, read_file
from lessy_tui.modules.keys import with_keys
from lessy_tui.modules.linking import Linker
from lessy_tui.paths import bundled_dir, config_dir
from lessy_tui.settings.yaml_files import FileProblem, Stamp, files_in, stamp
from lessy_tui.suggest import did_you_mean, fold, same_name

DEFAULT = "Lessy"


@dataclass(frozen=True)
class _File:
    """After a save that broke the file, `read` and `entries` are its last good ones."""

    read: ModuleFile | None = None
    unreadable: str = ""
    entries: list[Entry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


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
        if found := self._by_name.get(name) or self._by_name.get(same_name(name, self._by_name) or ""):
            return found
        for entry in self.entries:
            if entry.part_of and fold(f"{entry.part_of}/{entry.steps[0].name}") == fold(name):
                return entry
        for path, file in reversed(self.files.items()):
            if fold(name) in (fold(path.stem), file.read and fold(file.read.name)):
                return self.from_file(path)
        hint = did_you_mean(name, self._by_name) or " `lessy modules list` shows them all."
        raise LessyError("\n".join([f"There is no module `{name}`.{hint}", *self.problems[:3]]))

    def from_file(self, path: Path) -> Entry:
        """The module or pipeline in one of the loaded files. Raises its problem if it is broken."""
        file = self.files.get(path) or self.files[path.expanduser().resolve()]
        if not file.entries:
            raise LessyError("\n".join(file.problems))
        first = file.entries[0]
        return next((entry for entry in self.entries if entry.steps is first.steps), first)

    def changed(self) -> bool:
        return _stamps(_paths(self.extra)) != self.stamps

    def reload(self) -> Catalog:
        paths = _paths(self.extra)
        stamps = _stamps(paths)
        files = {path: self._read(path, stamps[path]) for path in paths}
        linker = Linker([file.read for file in files.values() if file.read])
        files = {path: _linked(file, linker) for path, file in files.items()}
        rows, hidden = _arrange([file.entries for file in files.values()])
        entries, clashes = with_keys(rows, self.extra)
        problems = [problem for file in files.values() for problem in file.problems]
        return Catalog(entries, problems + hidden + clashes, self.extra, self.find_tool, stamps, files)

    def _read(self, path: Path, now: Stamp) -> _File:
        before = self.files.get(path, _File())
        if before.read and not before.unreadable and self.stamps[path] == now:
            return before
        try:
            return _File(read_file(path, self.find_tool, path.parent == bundled_dir("modules")), "", before.entries)
        except FileProblem as problem:
            return replace(before, unreadable=str(problem))


def _linked(file: _File, linker: Linker) -> _File:
    """Also for a file that has not changed, since a module that it extends may have."""
    if file.read is None or file.unreadable:
        return replace(file, problems=[file.unreadable])
    try:
        entries, problems = linker.entries(file.read)
    except FileProblem as problem:
        return replace(file, problems=[str(problem)])
    return replace(file, entries=entries, problems=problems)


def _paths(extra: Sequence[Path]) -> list[Path]:
    """In the order in which they override each other."""
    installed = files_in(bundled_dir("modules")) + files_in(config_dir() / "modules")
    return [path for path in installed if path not in extra] + list(extra)


def _stamps(paths: list[Path]) -> dict[Path, Stamp]:
    # A module that names one of the user's own tools is mended by saving that tool.
    return {path: stamp(path) for path in paths + files_in(config_dir() / "tools", (".py",))}


def _arrange(files: list[list[Entry]]) -> tuple[list[Entry], list[str]]:
    """Settle clashes of names, and put the rows in the switcher's order."""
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
    return rows, problems


def load_catalog(extra: Sequence[Path] = (), find_tool: FindTool = str) -> Catalog:
    """The bundled modules, then the user's, then the `extra` files. Later ones override by name."""
    return Catalog([], [], tuple(dict.fromkeys(path.expanduser().resolve() for path in extra)), find_tool).reload()
