"""When a model gets stronger guidance: for its size, or for a run of failures. Never for one slip."""

from lessy_tui.harness import events as ev
from lessy_tui.harness.job import Job

SMALL = 2_500_000_000  # Parameters.
RECENT_TURNS = 6
FAILED_TURNS = 3
WEARS_OFF_AFTER = 5  # Turns.


def decide(job: Job) -> bool:
    """Whether this turn is guided. A change is stored, and so shows in the trace."""
    last = job.session.history.guidance.get(job.model.name)
    on, reason = verdict(job)
    if on != bool(last and last.on):
        job.session.store(ev.Guidance(job.model.name, on, reason))
    return on


def verdict(job: Job) -> tuple[bool, str]:
    model, turns = job.model, job.session.history.turns
    last = job.session.history.guidance.get(model.name)
    if job.module.guidance != "auto":
        return job.module.guidance, "set by the user or the module"
    if 0 < model.info.parameters < SMALL:
        return True, f"the model has only {model.info.parameters / 1e9:.2g}B parameters"
    if last and last.on:
        earned = last.reason.startswith("replies failed")
        fresh = sum(turn.seq > last.seq for turn in turns[-WEARS_OFF_AFTER:]) < WEARS_OFF_AFTER
        return earned and fresh, "it has worn off" if earned else "back to automatic"
    since = turns[-RECENT_TURNS - 1].seq if len(turns) > RECENT_TURNS else 0
    failed = [seq for seq in job.session.history.slips.get(model.name, ()) if seq >= since]
    return len(failed) >= FAILED_TURNS, f"replies failed in {len(failed)} of the last {RECENT_TURNS} turns"
