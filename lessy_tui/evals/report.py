"""Scores for each setup, as a table and as JSON."""

import json
import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import fmean
from typing import Any

import msgspec

from lessy_tui.evals.runner import Result
from lessy_tui.evals.setups import Setup
from lessy_tui.text import one_line, printable

Z_95 = 1.959964


class Score(msgspec.Struct):
    """Tokens, calls and seconds are means for one run of one case."""

    model: str
    settings: dict[str, Any]
    without: str | None
    passed: int
    runs: int
    rate: float
    interval: tuple[float, float]
    change: float | None  # In the rate, against the same setup with all its features.
    prompt_tokens: float
    completion_tokens: float
    model_calls: float
    tool_calls: float
    seconds: float
    cases: list[dict[str, Any]]


def wilson(rate: float, count: int) -> tuple[float, float]:
    """The 95% interval of a rate that was seen over `count` cases."""
    weight = Z_95**2 / count
    middle = (rate + weight / 2) / (1 + weight)
    reach = Z_95 * math.sqrt(rate * (1 - rate) / count + weight / (4 * count)) / (1 + weight)
    return max(0.0, middle - reach), min(1.0, middle + reach)


def _model(result: Result) -> str:
    job = result.job
    return " + ".join(dict.fromkeys(module.model or job.config.model or "" for module in job.entry.steps))


def _variation(settings: dict[str, Any], without: str | None) -> str:
    words = [one_line(f"{key}={json.dumps(value, default=str)}", 40) for key, value in settings.items()]
    return " ".join([*words, f"without {without}"] if without else words)


def setup_name(result: Result) -> str:
    return f"{_model(result)} {_variation(result.setup.settings, result.setup.without)}".strip()


def _score(setup: Setup, results: Sequence[Result], full_rate: float | None) -> Score:
    trials = [result.trial for result in results]
    passed = sum(not result.failures for result in results)
    rate = passed / len(results)
    # Repeats of a case are not independent, so they do not narrow the interval.
    cases = len(results) // len({result.job.seed for result in results})
    return Score(
        ", ".join(dict.fromkeys(map(_model, results))),
        setup.settings,
        setup.without,
        passed,
        len(results),
        rate,
        wilson(rate, cases),
        None if full_rate is None else rate - full_rate,
        fmean(trial.prompt_tokens for trial in trials),
        fmean(trial.completion_tokens for trial in trials),
        fmean(trial.model_calls for trial in trials),
        fmean(sum(len(reply.calls) for reply in trial.replies) for trial in trials),
        fmean(trial.seconds for trial in trials),
        [
            {"name": result.job.case.title, "seed": result.job.seed, "passed": not result.failures}
            | {"failures": result.failures, "cached": result.cached, **msgspec.to_builtins(result.trial)}
            for result in results
        ],
    )


def scores(results: Sequence[Result]) -> list[Score]:
    found: list[Score] = []
    full_rate = None
    for setup, group in groupby(results, key=lambda result: result.setup):
        found.append(_score(setup, [*group], full_rate if setup.without else None))
        full_rate = full_rate if setup.without else found[-1].rate
    return found


def table(rows: Sequence[Score]) -> Iterator[str]:
    columns = {
        "Model": [row.model for row in rows],
        "Settings": [_variation(row.settings, row.without) for row in rows],
        "Passed": [f"{row.passed}/{row.runs}" for row in rows],
        "Rate": [f"{row.rate:.0%}" for row in rows],
        "95% interval": [f"{row.interval[0] * 100:.0f}-{row.interval[1]:.0%}" for row in rows],
        "Change": ["" if row.change is None else f"{row.change * 100:+.0f}" for row in rows],
        "Tokens in": [f"{row.prompt_tokens:,.0f}" for row in rows],
        "Out": [f"{row.completion_tokens:,.0f}" for row in rows],
        "Calls": [f"{row.model_calls:.1f}" for row in rows],
        "Tools": [f"{row.tool_calls:.1f}" for row in rows],
        "Seconds": [f"{row.seconds:.1f}" for row in rows],
    }
    padded = []
    for heading, cells in columns.items():
        if any(cells):
            pad = str.ljust if heading in ("Model", "Settings") else str.rjust
            width = max(map(len, [heading, *cells]))
            padded.append([pad(cell, width) for cell in [heading, *cells]])
    return map("  ".join, zip(*padded, strict=True))


def answers_by_case(results: Sequence[Result]) -> list[list[Result]]:
    """So that what each setup said to one case stands together."""
    cases: dict[int, list[Result]] = {}
    for result in results:
        cases.setdefault(id(result.job.case), []).append(result)
    return list(cases.values())


def answer_lines(result: Result) -> Iterator[str]:
    for prompt, reply in zip(result.job.case.prompts, result.trial.replies, strict=False):
        if len(result.trial.replies) > 1:
            yield f"  > {one_line(prompt)}"
        yield from (f"  → {one_line(call.name)}" for call in reply.calls)
        yield from (f"  {line}".rstrip() for line in printable(reply.error or reply.shown).splitlines())


def failure_lines(result: Result) -> Iterator[str]:
    yield f"{result.job.case.title} ({setup_name(result)})"
    yield from (f"  {one_line(failure, 300)}" for failure in result.failures)
    if answer := result.trial.replies[-1].shown:
        yield f"  last answer: {one_line(answer)}"
    yield f"  prompts: lessy eval show {result.trial.session}"
