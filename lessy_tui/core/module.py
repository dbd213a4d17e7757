"""What a module file can say. Each harness decision that a user may change is a key here."""

import re
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from lessy_tui.core.events import Memory
from lessy_tui.settings.config import BackendConfig, Settings

MOST_ITEMS = 20  # Of one `for_each` step.


class SendBack(Settings):
    when: str
    to: str | None = None  # The step itself, if none is named.
    times: int = Field(1, ge=1, le=10)
    message: str = ""


class Module(Settings):
    name: str = Field(min_length=1)
    extends: str | None = None
    description: str = ""
    key: str | None = None
    accent: str | None = None

    system_prompt: str = ""
    persona: bool = True
    query: str = ""
    run_once: bool = False
    memory: Memory = "scoped"

    for_each: int | str = 0  # How many items of the previous answer, or a list such as `Planner.questions`.
    skip_if: str | None = None
    stop_if: str | None = None
    send_back: SendBack | None = None
    follow_up: str | None = None
    call: str | None = None
    arguments: dict[str, Any] = {}
    answer: str | None = None

    allowed_tools: list[str] = []
    steps: list[str] = []
    delegates: list[str] | dict[str, str] = []  # The catalog gives each name what the module is for.
    allow_composed_urls: bool = False
    enable_searxng: bool = False
    enable_chroma: bool = False
    sources: list[str] = []
    new_items_from: list[str] = []
    review_sources: bool = False
    collection: str = "books"
    world: str | None = None
    keep_notes: bool = False
    test_command: str | None = None
    output: dict[str, Any] | None = None

    model: str | None = None
    backend: BackendConfig | None = None
    options: dict[str, Any] = {}
    think: bool | Literal["low", "medium", "high", "max"] | None = None

    max_steps: int = Field(12, ge=1, le=200)
    max_retries: int = Field(2, ge=0, le=10)
    reply_tokens: int | None = Field(None, ge=16)
    think_tokens: int = Field(4096, ge=16)
    result_share: float = Field(0.5, gt=0, le=1)
    compact_to: float = Field(0.5, ge=0.1, le=0.9)
    summarize: bool = True
    select_passages: bool = True
    remind: bool = True
    recover_calls: bool = True
    stop_repeats: bool = True
    parallel_calls: bool = True
    guidance: Literal["auto"] | bool = "auto"

    @model_validator(mode="before")
    @classmethod
    def _named_after_its_base(cls, keys: Any) -> Any:
        if isinstance(keys, dict) and isinstance(keys.get("extends"), str):
            return {"name": keys["extends"]} | keys
        return keys

    @field_validator("for_each")
    @classmethod
    def _count_or_list(cls, value: int | str) -> int | str:
        written = str(value).strip() or "0"
        if not re.fullmatch(r"[-+]?[\d.]+", written):
            return written
        if not written.isdecimal() or int(written) > MOST_ITEMS:
            raise ValueError(f"should be a whole number up to {MOST_ITEMS}, or a list such as Planner.questions")
        return int(written)

    def dated(self) -> Module:
        """With today's date for `{date}` in the manual and the query."""
        texts = {key: text for key in ("system_prompt", "query") if "{date}" in (text := getattr(self, key))}
        today = date.today().isoformat()
        return self.model_copy(
            update={key: re.sub(r"(?<!\{)\{date\}|\{date\}(?!\})", today, text) for key, text in texts.items()}
        )


SWITCHES: dict[str, dict[str, Any]] = {
    "guidance": {"guidance": False},
    "select_passages": {"select_passages": False},
    "remind": {"remind": False},
    "recover_calls": {"recover_calls": False},
    "retries": {"max_retries": 0},
    "stop_repeats": {"stop_repeats": False},
    "summarize": {"summarize": False},
}
"""Each part of the harness that can be left out, with the keys that switch it off."""


@dataclass(frozen=True)
class Entry:
    """One row of the switcher: a module, or a pipeline of several."""

    name: str
    steps: tuple[Module, ...]
    path: Path
    digest: str  # Of the file, so that an approval ends when the file changes.
    bundled: bool = False
    key: str | None = None  # As Textual names it: the module's own `key`, else one handed out.
    part_of: str | None = None  # The pipeline that this module is a step of.

    @property
    def is_pipeline(self) -> bool:
        return len(self.steps) > 1
