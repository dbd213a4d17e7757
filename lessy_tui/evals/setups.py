"""The combinations of model and settings that a suite runs under."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from lessy_tui.core.module import SWITCHES, Entry, Module
from lessy_tui.errors import LessyError
from lessy_tui.settings.config import Config
from lessy_tui.suggest import did_you_mean


@dataclass(frozen=True)
class Setup:
    model: str | None = None  # None: the module's own, or else the configured one.
    settings: dict[str, Any] = field(default_factory=dict)  # By key, with dots for nested ones.
    without: str | None = None  # One of SWITCHES.

    def config(self, config: Config) -> Config:
        changes = {key: value for key, value in self.settings.items() if not _is_for_module(key, value)}
        return _changed(config, changes | ({"model": self.model} if self.model else {}))

    def entry(self, entry: Entry) -> Entry:
        changes = {key: value for key, value in self.settings.items() if _is_for_module(key, value)}
        changes |= SWITCHES[self.without] if self.without else {}
        changes |= {"model": self.model} if self.model else {}
        return replace(entry, steps=tuple(_changed(module, changes) for module in entry.steps))


def _is_for_module(key: str, value: Any) -> bool:
    """A module's `persona` is a switch, and the config's is the text."""
    top = key.partition(".")[0]
    return isinstance(value, bool) if top == "persona" else top in Module.model_fields and top != "backend"


def _changed[M: BaseModel](settings: M, changes: dict[str, Any]) -> M:
    values = settings.model_dump()
    for key, value in changes.items():
        *parents, last = key.split(".")
        inner = values
        for parent in parents:
            if not isinstance(inner := inner.setdefault(parent, {}), dict):
                raise LessyError(f"--set {key}: `{parent}` has no keys of its own.")
        inner[last] = value
    try:
        return settings.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        raise LessyError(f"--set {'.'.join(map(str, problem['loc'][:2]))}: {problem['msg']}.") from None


def _assignment(text: str) -> tuple[str, Any]:
    key, equals, written = (part.strip() for part in text.partition("="))
    known = (Module.model_fields.keys() | Config.model_fields.keys()) - {"name", "model"}
    if not equals:
        raise LessyError(f"--set {text}: write it as KEY=VALUE, such as num_ctx=8192.")
    if (top := key.partition(".")[0]) not in known:
        hint = " Use --model." if top == "model" else did_you_mean(top, known)
        raise LessyError(f"--set cannot change `{top}`.{hint}")
    is_quoted = written.startswith(('"', "'"))
    if key in Module.model_fields and Module.model_fields[key].annotation is str and not is_quoted:
        return key, written
    try:
        value = yaml.safe_load(written)
    except yaml.YAMLError:
        return key, written
    # YAML would fold a text's lines, cut it at a #, and read "Rule: be brief" as a mapping.
    is_text = isinstance(value, str | dict) and not (is_quoted or written.startswith("{"))
    return key, written if is_text or not written else value


def plan_setups(models: Sequence[str], assignments: Sequence[str], features: Sequence[str]) -> list[Setup]:
    """Every model with every combination of values, each followed by itself without each of `features`."""
    values: dict[str, list[Any]] = {}
    for key, value in map(_assignment, dict.fromkeys(assignments)):
        values.setdefault(key, []).append(value)
    named: list[str | None] = [*dict.fromkeys(models)]
    return [
        Setup(model, dict(zip(values, combination, strict=True)), without)
        for model in named or [None]
        for combination in product(*values.values())
        for without in [None, *dict.fromkeys(features)]
    ]
