"""Joins module files to each other, through `extends`, `delegates` and `follow_up`, and makes rows of them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lessy_tui.core.module import Entry, Module
from lessy_tui.links import is_url
from lessy_tui.modules.checks import PIPELINE_KEYS, StepCheck
from lessy_tui.modules.files import ModuleFile, Written
from lessy_tui.modules.placeholders import references_in
from lessy_tui.settings.yaml_files import FileProblem
from lessy_tui.suggest import did_you_mean, fold

NOT_INHERITED = ("name", "key", *PIPELINE_KEYS)
LONGEST_CHAIN = 20


class Linker:
    def __init__(self, files: Sequence[ModuleFile]) -> None:
        """`files` are in the order in which they override each other."""
        self._file_of = {written: file for file in files for written in file.modules}
        self._pipelines = {fold(file.name): file for file in files if file.is_pipeline}
        self._named: dict[str, list[Written]] = {}  # The one that wins a name comes last.
        for file in sorted(files, key=lambda file: not file.is_pipeline):
            for written in file.modules:
                names = [written.module.name, *([f"{file.name}/{written.module.name}"] if file.is_pipeline else [])]
                for name in names:
                    self._named.setdefault(fold(name), []).append(written)
        self._merged: dict[Written, Module] = {}

    def entries(self, file: ModuleFile) -> tuple[list[Entry], list[str]]:
        """The file's module, or its pipeline and then each step, and the problems that do not keep it from running.

        Raises FileProblem for one that does.
        """
        steps = tuple(self._linked(written) for written in file.modules)
        problems = []
        for index, written in enumerate(file.modules):
            check = StepCheck(written, steps, index)
            check.keys(trust_schema=file.bundled)  # The validator takes longer to load than the rest of a start.
            check.flow()
            try:
                check.placeholders()
            except FileProblem as problem:
                if file.is_pipeline:
                    raise
                problems.append(str(problem))  # Alone, a module may well mean its braces as text.
            try:
                check.manual()
            except FileProblem as problem:
                problems.append(str(problem))
            problems += self._mistaken_name(written)
        path, digest, bundled = file.path, file.digest, file.bundled
        if not file.is_pipeline:
            return [Entry(file.name, steps, path, digest, bundled, steps[0].key)], problems
        rows = [Entry(step.name, (_alone(step),), path, digest, bundled, step.key, file.name) for step in steps]
        return [Entry(file.name, steps, path, digest, bundled), *rows], problems

    def _linked(self, written: Written) -> Module:
        module = self._with_base(written)
        changes: dict[str, Any] = {}
        if module.call and module.call not in module.allowed_tools:
            changes["allowed_tools"] = [*module.allowed_tools, module.call]
        if module.follow_up:
            changes["follow_up"] = self._row_name(self._find(module.follow_up, written, "follow_up"))
        if module.delegates:
            purposes = module.delegates if isinstance(module.delegates, dict) else dict.fromkeys(module.delegates, "")
            changes["delegates"] = dict(self._delegate(name, purpose, written) for name, purpose in purposes.items())
        return module.model_copy(update=changes) if changes else module

    def _delegate(self, name: str, purpose: str, parent: Written) -> tuple[str, str]:
        found = self._find(name, parent, "delegates")
        child = self._with_base(found)
        if child.memory == "private" and found is not parent:
            raise parent.problem(f"`{child.name}` is private, so no other module may get its answers.", "delegates")
        return self._row_name(found), purpose or child.description

    def _row_name(self, written: Written) -> str:
        file = self._file_of[written]
        return f"{file.name}/{written.module.name}" if file.is_pipeline else file.name

    def _with_base(self, written: Written, chain: tuple[Written, ...] = ()) -> Module:
        module = written.module
        if not module.extends:
            return module
        if written in chain:
            names = " → ".join(each.module.name for each in (*chain, written))
            raise chain[0].problem(f"`extends` goes in a circle: {names}.", "extends")
        if len(chain) == LONGEST_CHAIN:
            raise chain[0].problem(f"`extends` goes through more than {LONGEST_CHAIN} modules.", "extends")
        if written not in self._merged:
            found = self._find(module.extends, written, "extends")
            base = self._with_base(found, (*chain, written))
            keys = {key: getattr(base, key) for key in base.model_fields_set if key not in NOT_INHERITED}
            if "sources" in keys:
                keys["sources"] = [_anchored(source, found.path.parent) for source in base.sources]
            if "allowed_tools" in module.model_fields_set:  # A required tool goes with the tool.
                keys["steps"] = [name for name in base.steps if name in module.allowed_tools]
            keys = {key: value for key, value in keys.items() if key not in module.model_fields_set}
            if base.options:
                keys["options"] = base.options | module.options
            self._merged[written] = module.model_copy(update=keys)
        return self._merged[written]

    def _find(self, name: str, asker: Written, key: str) -> Written:
        """A step of the same file first, then whichever module has that name in the switcher."""
        file = self._file_of[asker]
        found = self._named.get(fold(name), [])
        if key == "extends":
            if asker in found and not file.is_pipeline:  # It extends the module that it replaces.
                found = found[: found.index(asker)]
            found = [each for each in found if each is not asker]
            if file.bundled:  # Bundled modules are trusted, so they take nothing from one that may not be.
                found = [each for each in found if self._file_of[each].bundled]
        if found:
            # A step that extends the module of this name has only borrowed the name.
            own = (
                each for each in found if self._file_of[each] is file and fold(each.module.extends or "") != fold(name)
            )
            return next(own, found[-1])
        if fold(name) in self._pipelines:
            step = self._pipelines[fold(name)].modules[-1]
            cause = f"`{name}` is a pipeline, and `{key}` needs one module, such as `{self._row_name(step)}`."
            raise asker.problem(cause, key)
        names = [each.module.name for each in self._file_of if each is not asker]
        raise asker.problem(f"There is no module `{name}`.{did_you_mean(name, names)}", key)

    def _mistaken_name(self, written: Written) -> list[str]:
        """A name alone does not reuse the module that has it."""
        module, keys = written.module, written.module.model_fields_set
        others = [each for each in self._named[fold(module.name)] if not self._file_of[each].is_pipeline]
        if not any(each is not written and each.module.model_fields_set != {"name"} for each in others):
            return []
        cause = f"This `{module.name}` has no manual or tools. To reuse that module, write `extends: {module.name}`."
        if keys == {"name"}:
            raise written.problem(cause, "name")
        is_own = keys & {"extends", "system_prompt", "allowed_tools", "description", "call", "answer"}
        return [] if is_own or not self._file_of[written].is_pipeline else [str(written.problem(cause, "name"))]


def _alone(step: Module) -> Module:
    """A step as its own row, where no other step has answered."""
    needs_others = any(each[0] not in ("input", "date") for each in references_in(step.query))
    if needs_others or step.call or step.answer is not None:
        return step.model_copy(update={"query": "", "call": None, "answer": None})
    return step


def _anchored(source: str, folder: Path) -> str:
    return source if is_url(source) else str(folder / Path(source).expanduser())
