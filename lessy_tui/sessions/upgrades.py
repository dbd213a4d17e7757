"""Fills in what events from earlier releases lack. What is stored stays as it is."""

from lessy_tui.core.events import Answer, Event, ModelCall, ToolResult


def upgrade(event: Event) -> None:
    """Only an event from before runs had ids has no run."""
    if isinstance(event, ToolResult) and event.name == "read_source":
        event.reference = event.sources[0].ref if event.sources else event.name
    elif isinstance(event, ToolResult) and event.name == "recall":
        event.echo = True
    elif isinstance(event, Answer | ModelCall) and event.secret:
        from lessy_tui.core.feature import installed

        for feature in installed():
            feature.upgrade(event)
