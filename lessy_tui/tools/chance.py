"""Randomness that follows the session's log, so that a fork or a replay rolls and deals the same."""

import random

from lessy_tui.harness.tool import ToolContext


def next_random(ctx: ToolContext, counter: str) -> tuple[random.Random, dict[str, int]]:
    """A generator for this call, and the state to store so that the next call gets another."""
    count = ctx.state.get(counter, 0) + 1
    return random.Random(f"{ctx.seed}:{counter}:{count}"), {counter: count}
