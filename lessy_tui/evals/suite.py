"""What a suite file can say."""

from collections import Counter
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from lessy_tui.evals.checks import Expect
from lessy_tui.settings.config import Settings
from lessy_tui.text import one_line


class PastTurn(Settings):
    user: str = Field(min_length=1)
    assistant: str = Field(min_length=1)


class Turn(Settings):
    prompt: str = Field(min_length=1)
    expect: Expect = Field(default_factory=Expect)


class Case(Settings):
    name: str = ""
    module: str | None = None
    history: list[PastTurn] = []
    prompt: str = ""  # Empty: the module's own `query`.
    expect: Expect = Field(default_factory=Expect)
    then: list[Turn] = []
    stop_at_call: bool = False

    @model_validator(mode="after")
    def _has_something_to_run(self) -> Self:
        if not (self.prompt.strip() or self.name):
            raise ValueError("a case needs a `prompt`, or a `name` if it runs the module's own query")
        return self

    @property
    def title(self) -> str:
        return self.name or one_line(self.prompt, 60)

    @property
    def prompts(self) -> list[str]:
        return [self.prompt, *(turn.prompt for turn in self.then)]

    @property
    def expectations(self) -> list[Expect]:
        return [self.expect, *(turn.expect for turn in self.then)]


class Suite(Settings):
    module: str | None = None
    models: list[str] = []
    cases: list[Case] = Field(min_length=1)

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for name, count in Counter(case.name for case in self.cases if case.name).items():
            if count > 1:
                raise ValueError(f"{count} cases have the name `{name}`")
        return self

    def module_of(self, case: Case, folder: Path) -> str | None:
        """A name, or the path of a file. A relative path starts at the suite's `folder`."""
        wanted = case.module or self.module
        if wanted and wanted.lower().endswith((".yaml", ".yml")):
            return str(folder / Path(wanted).expanduser())
        return wanted
