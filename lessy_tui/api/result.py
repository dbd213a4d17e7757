"""What a message came to, for a program."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from lessy_tui.calls.schemas import parsed
from lessy_tui.core import events as ev
from lessy_tui.core.module import Entry
from lessy_tui.errors import LessyError
from lessy_tui.sessions.footnotes import footnotes


@dataclass(frozen=True)
class Result:
    text: str
    sources: list[ev.Source] = field(default_factory=list)
    data: Any = None  # `text` parsed, if the module has an `output` schema.
    warnings: list[str] = field(default_factory=list)
    incomplete: ev.Incomplete | None = None
    session: str = ""
    prompt_tokens: int = 0  # Over all the calls to the model.
    completion_tokens: int = 0

    def __str__(self) -> str:
        return self.text


def result_of(signals: Sequence[ev.Signal], session: str, entry: Entry) -> Result:
    """From what one message set off. Raises the error that it ended in, if it did."""
    answers = _last_answers(signals)
    is_json = any(step.name == answers[-1].module and step.output is not None for step in entry.steps)
    calls = [each for each in signals if isinstance(each, ev.ModelCall)]
    incomplete = next((answer.incomplete for answer in answers if answer.incomplete), None)
    return Result(
        text="\n\n".join(answer.shown.strip() for answer in answers),
        sources=list({source.ref: source for answer in answers for source in answer.sources}.values()),
        data=_parsed(answers) if is_json and not incomplete else None,
        warnings=[*_refusals(signals), *(line for answer in answers for line in _doubts(answer))],
        incomplete=incomplete,
        session=session,
        prompt_tokens=sum(call.prompt_tokens for call in calls),
        completion_tokens=sum(call.completion_tokens for call in calls),
    )


def _last_answers(signals: Sequence[ev.Signal]) -> list[ev.Answer]:
    """A turn's one answer, or those of a pipeline's last step."""
    answers: list[ev.Answer] = []
    problem = "The module has nothing to send by itself. Give it a prompt."
    for signal in signals:
        match signal:
            case ev.Event() if signal.depth:
                pass
            case ev.Step(status="started"):
                answers = []
            case ev.User():
                problem = "The turn was stopped before there was an answer."
            case ev.Answer():
                answers.append(signal)
                problem = ""
            case ev.Error() | ev.Lost():
                problem = signal.message
    if problem or not answers:
        raise LessyError(problem or "The pipeline's last step gave no answer.")
    return answers


def _parsed(answers: list[ev.Answer]) -> Any:
    values = [parsed(answer.shown) for answer in answers]
    return values[0] if len(values) == 1 else values


def _refusals(signals: Sequence[ev.Signal]) -> list[str]:
    refused = {each.asked for each in signals if isinstance(each, ev.ApprovalAnswered) and each.choice == "no"}
    asked = [each for each in signals if isinstance(each, ev.ApprovalAsked) and each.seq in refused]
    return [f"Refused, since `{each.kind}` is not allowed: {each.question}" for each in asked]


def _doubts(answer: ev.Answer) -> list[str]:
    """All that is said under an answer, but for its sources."""
    sources = set(footnotes(ev.Answer(answer.module, answer.text, sources=answer.sources)))
    return [line for line in footnotes(answer) if line not in sources]
