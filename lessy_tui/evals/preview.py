"""What a module would be told today, worked out with no call to a model and with nothing stored."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import cast

from lessy_tui.api.models import Models
from lessy_tui.api.runs import Runs
from lessy_tui.core.approvals import Approvals
from lessy_tui.core.events import Choice, Event, SessionStart
from lessy_tui.core.log import SessionLog
from lessy_tui.core.module import Entry, Module
from lessy_tui.core.recorder import Recorder
from lessy_tui.core.run import Run
from lessy_tui.core.tool import Approval
from lessy_tui.core.toolbox import Toolbox
from lessy_tui.settings.config import Config


class _Unstored:
    """As much of a SessionLog as a run needs before its first call."""

    id = ""

    def __init__(self, events: Sequence[Event]) -> None:
        self.events = list(events) or [SessionStart("", 0)]

    def append[E: Event](self, event: E) -> E:
        event.seq = len(self.events)
        self.events.append(event)
        return event


async def _refuse(approval: Approval) -> Choice:
    return "no"


@asynccontextmanager
async def next_run(config: Config, entry: Entry, module: Module, events: Sequence[Event] = ()) -> AsyncIterator[Run]:
    """The run that `module`, a step of `entry`, would have after `events`."""
    recorder = Recorder(cast(SessionLog, _Unstored(events)), lambda signal: None)
    models, toolbox = Models(config), Toolbox(config)
    runs = Runs(config, recorder, models, toolbox, Approvals(_refuse), lambda activity: None, config.model or "")
    try:
        yield await runs.between_turns(replace(entry, steps=(module,)))
    finally:
        await toolbox.close()
        await models.close()
