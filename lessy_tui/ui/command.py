"""What a command is. `commands.py` has the table of them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from inspect import isawaitable
from typing import Literal

SHELL = "!"  # The command that `!words` runs.


@dataclass(frozen=True)
class Command:
    """`run` and `choices` are given the app."""

    id: str  # Its name under `keys`, and after a slash.
    keys: str  # Separated by spaces. A plain character counts only while the chat has the focus.
    about: str
    run: Callable[..., object]
    choices: Callable[..., Iterable[str]] | None = None  # If set, `run` takes the text after the name.
    listed: bool = True  # As a slash command and in the palette.
    where: Literal["anywhere", "prompt", "panes"] = "anywhere"
    group: str = ""

    @property
    def typed(self) -> str:
        """How it is written in the prompt box."""
        return self.id if self.id == SHELL else f"/{self.id}"

    async def call(self, app: object, argument: str = "") -> None:
        outcome = self.run(app, argument) if self.choices else self.run(app)
        if isawaitable(outcome):
            await outcome
