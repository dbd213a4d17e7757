"""Speaks replies as they stream, while speech is on."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from lessy_tui.core.events import Answer, Delta, Event, ModelCall, Signal, ToolCall, User
from lessy_tui.extras import require_extra
from lessy_tui.sessions.conversation import not_streamed
from lessy_tui.settings.config import SpeechConfig

if TYPE_CHECKING:
    from lessy_tui.features.speech import Speaker


class Voice:
    def __init__(self, settings: SpeechConfig, on_problem: Callable[[str], None]) -> None:
        self._settings, self._on_problem = settings, on_problem
        self._speaker: Speaker | None = None
        self._on = False
        self._hushed = False  # For the rest of this turn.
        self._streamed: list[str] = []

    def toggle(self) -> bool:
        from lessy_tui.features.speech import Speaker

        require_extra("speech", "miniaudio", "Speech")
        self._speaker = self._speaker or Speaker(self._settings, self._on_problem)
        self._speaker.silence()
        self._on, self._hushed = not self._on, False
        return self._on

    def hear(self, signal: Signal) -> None:
        match signal:
            case Event() if signal.depth:
                return
            case User():
                self._hushed = False
            case Delta():
                self._streamed.append(signal.text)
                self._say(signal.text)
            case ModelCall() if signal.outcome not in ("answer", "internal"):
                self._finish()
            case ToolCall():
                self._finish()
            case Answer(incomplete=None | "length"):
                self._say(not_streamed(signal, "".join(self._streamed)))
                self._finish()

    def _say(self, text: str) -> None:
        if text and self._speaker and self._on and not self._hushed:
            self._speaker.feed(text)

    def _finish(self) -> None:
        self._streamed.clear()
        if self._speaker:
            self._speaker.finish()

    def silence(self) -> None:
        self._hushed = True
        if self._speaker:
            self._speaker.silence()

    async def close(self) -> None:
        if self._speaker:
            await self._speaker.close()
