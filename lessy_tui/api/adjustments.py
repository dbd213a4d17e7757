"""What the user has changed for now. Modules are run with these changes, and no file is touched."""

import json
import math
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pydantic import ValidationError

from lessy_tui.core.module import Entry, Module
from lessy_tui.errors import LessyError
from lessy_tui.settings.model_options import tidy_options
from lessy_tui.suggest import did_you_mean, same_name

# The model's options, each with its type and its lowest and highest value.
OPTIONS: dict[str, tuple[type, float, float]] = {
    "temperature": (float, 0, math.inf),
    "top_p": (float, 0, 1),
    "top_k": (int, 0, math.inf),
    "min_p": (float, 0, 1),
    "typical_p": (float, 0, 1),
    "seed": (int, 0, math.inf),
    "repeat_penalty": (float, 0, math.inf),
    "repeat_last_n": (int, -1, math.inf),
    "presence_penalty": (float, -2, 2),
    "frequency_penalty": (float, -2, 2),
}
MODULE_KEYS = (
    "reply_tokens",
    "think_tokens",
    "max_steps",
    "max_retries",
    "result_share",
    "compact_to",
    "persona",
    "summarize",
    "select_passages",
    "remind",
    "recover_calls",
    "stop_repeats",
    "parallel_calls",
)
SETTINGS = (*OPTIONS, *MODULE_KEYS)


@dataclass(frozen=True)
class Variation:
    """One module, with another model or manual where those are given."""

    module: str
    model: str | None = None
    manual: str | None = None


@dataclass
class Adjustments:
    settings: dict[str, Any] = field(default_factory=dict)  # For every module.
    variations: dict[str, Variation] = field(default_factory=dict)  # By session id.

    def set(self, written_name: str, value: str) -> str:
        """An empty value takes the setting back. Returns the setting's proper name."""
        if (name := same_name(written_name, SETTINGS)) is None:
            hint = did_you_mean(written_name, SETTINGS) or f" These can: {', '.join(SETTINGS)}."
            raise LessyError(f"`{written_name}` cannot be set here.{hint}")
        if not value:
            self.settings.pop(name, None)
        else:
            self.settings[name] = _option(name, value) if name in OPTIONS else _module_key(name, value)
        return name

    def end_trial(self, session_id: str, part: Literal["model", "manual"]) -> None:
        if variation := self.variations.get(session_id):
            ended = replace(variation, model=None) if part == "model" else replace(variation, manual=None)
            self.variations[session_id] = ended

    def applied(self, entry: Entry, session_id: str) -> Entry:
        variation = self.variations.get(session_id)
        if not (self.settings or variation):
            return entry
        return replace(entry, steps=tuple(self._module(module, variation) for module in entry.steps))

    def _module(self, module: Module, variation: Variation | None) -> Module:
        keys = {name: value for name, value in self.settings.items() if name in MODULE_KEYS}
        keys["options"] = module.options | {name: value for name, value in self.settings.items() if name in OPTIONS}
        if variation and variation.module == module.name:
            if variation.model is not None:
                keys["model"] = variation.model
            if variation.manual is not None:
                keys["system_prompt"] = variation.manual
        return module.model_copy(update=keys)


def in_words(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name} {json.dumps(value)}" for name, value in settings.items())


def _option(name: str, written: str) -> object:
    kind, lowest, highest = OPTIONS[name]
    value = tidy_options({name: written})[name]
    is_number = isinstance(value, int) or (kind is float and isinstance(value, float))
    if not is_number or not lowest <= value <= highest:
        span = f"of {lowest} or more" if highest == math.inf else f"from {lowest} to {highest}"
        raise LessyError(f"{name} is a {'whole ' if kind is int else ''}number {span}, which `{written}` is not.")
    return value


def _module_key(name: str, written: str) -> object:
    try:
        return getattr(Module.model_validate({"name": name, name: written}), name)
    except ValidationError as error:
        raise LessyError(f"{name} cannot be `{written}`. {error.errors()[0]['msg']}.") from error
