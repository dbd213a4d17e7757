"""Speaks replies as they stream, while speech is on."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from lessy_tui.config import SpeechConfig
from lessy_tui.harness.events import Delta, ModelCall, Signal, User

if TYPE_CHECKING:
    from lessy_tui.speech import Speaker


class Voice:
    def __init__(self, settings: SpeechConfig, on_problem: Callable[[str], None]) -> None:
        self._settings, self._on_problem = settings, on_problem
        self._speaker: Speaker | None = None
        self._on = False
        self._hushed = False  # For the rest of this turn.

    def toggle(self) -> bool:
        from lessy_tui.speech import Speaker

        self._speaker = self._speaker or Speaker(self._settings, self._on_problem)
        self._speaker.silence()
        self._on, self._hushed = not self._on, False
        return self._on

    def hear(self, signal: Signal) -> None:
        if isinstance(signal, User):
            self._hushed = False
        elif self._speaker and self._on and not self._hushed:
            if isinstance(signal, Delta):
                self._speaker.feed(signal.text)
            elif isinstance(signal, ModelCall):
                self._speaker.finish()

    def silence(self) -> None:
        self._hushed = True
        if self._speaker:
            self._speaker.silence()

    async def close(self) -> None:
        if self._speaker:
            await self._speaker.close()
