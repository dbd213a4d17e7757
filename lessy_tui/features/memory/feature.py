"""Plugs in `remember` and `recall`, and tells a module the facts that are kept for it."""

from lessy_tui.core.feature import Feature
from lessy_tui.core.run import Run, Section
from lessy_tui.features.memory.facts import load_facts

FACTS = "Facts that were saved in earlier sessions:\n{}"


class Memory(Feature):
    tools = {"remember": "tools", "recall": "tools"}
    approval_kinds = ("memory",)

    def context(self, run: Run) -> list[Section]:
        facts = "\n".join(f"- {fact}" for fact in load_facts(run.module))
        return [Section(FACTS.format(facts), "persona")] if facts else []
