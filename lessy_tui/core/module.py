"""What a module file can say. Each harness decision that a user may change is a key here."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from lessy_tui.core.events import Memory
from lessy_tui.settings.config import BackendConfig, Settings


class Module(Settings):
    name: str = Field(min_length=1)
    description: str = ""
    key: str | None = None
    accent: str | None = None

    system_prompt: str = ""
    persona: bool = True
    query: str = ""
    run_once: bool = False
    memory: Memory = "scoped"
    for_each: int = Field(0, ge=0, le=20)

    allowed_tools: list[str] = []
    steps: list[str] = []
    allow_composed_urls: bool = False
    enable_searxng: bool = False
    enable_chroma: bool = False
    sources: list[str] = []
    review_sources: bool = False
    collection: str = "books"
    world: str | None = None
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
