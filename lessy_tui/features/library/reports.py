"""What indexing tells whoever shows its progress."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Progress:
    name: str
    doing: str
    done: int = 0
    total: int = 0

    def __str__(self) -> str:
        return f"{self.name}: {self.doing}" + (f", {self.done:,} of {self.total:,}" if self.total else "")


@dataclass(frozen=True)
class Outcome:
    """Reported only once it is stored."""

    name: str
    status: Literal["added", "replaced", "reindexed", "unchanged", "removed", "skipped", "warning", "failed"]
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.status.capitalize()}: {self.name}" + (f" - {self.detail}" if self.detail else "")


Report = Callable[[Progress | Outcome], None]


def ignore(news: Progress | Outcome) -> None:
    """A report that nobody reads."""
