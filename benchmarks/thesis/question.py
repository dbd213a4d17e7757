"""A question before the world has given it a subject and an answer."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    kind: str
    about: str  # Which fact to plant; for `no_tool`, the accepted answers; for `rule`, the rule.
    wording: str
    tokens: int = 600  # The size of the page that holds the fact.
    sample: bool = False  # One of the 24 that the baselines run.
