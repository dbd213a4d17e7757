"""Tells a call that a model makes from one that it shows, by its form and where it stands. No wording is weighed.

A model that makes a call stops after it. Where the layout fits both readings, the model is asked.
"""

import re
from dataclasses import dataclass
from enum import IntEnum

CONTEXT = 400
"""How many characters before a call are looked at."""

_LIST_OR_QUOTE = re.compile(r">.*|[-*+]|\d+[.)]")
_CLAUSE_ENDS = tuple(".!?:…。！？：>")


class Stance(IntEnum):
    MADE = 0
    UNCLEAR = 1
    SHOWN = 2


@dataclass(frozen=True)
class Setting:
    """What surrounds a call."""

    before: str
    after: str
    has_token: bool  # The model's own token or block for calls says that it is one.
    in_block: bool  # It stands in an ordinary code block.
    is_broken: bool  # It cannot be read, and nothing follows it.
    form_requested: bool  # The user's message names the notation that it is written in.


def stance(setting: Setting) -> Stance:
    before, trail = setting.before[-CONTEXT:], setting.after.strip(" \t\r\n.")
    line_before = before.rpartition("\n")[2].strip()
    goes_on_in_line = bool(setting.after.partition("\n")[0].strip(" \t\r."))
    in_sentence = bool(line_before) and not line_before.endswith(_CLAUSE_ENDS)
    lead = before.strip()
    introduced = lead.rstrip("*").endswith((":", "：")) or (setting.in_block and bool(lead))
    if _LIST_OR_QUOTE.fullmatch(line_before) or (in_sentence and goes_on_in_line):
        return Stance.SHOWN
    if setting.has_token and not setting.in_block:
        return Stance.UNCLEAR if introduced and not setting.is_broken else Stance.MADE
    if trail and not (lead or goes_on_in_line or setting.in_block or setting.form_requested):
        return Stance.UNCLEAR  # It opens the reply. A small model goes on as if the call had been answered.
    if trail or in_sentence:
        return Stance.SHOWN
    under_heading = lead.rpartition("\n")[2].startswith("#")
    return Stance((introduced or under_heading) + setting.form_requested)


def names_notation(request: str, notation: str, arguments: str) -> bool:
    """Whether the user wrote a notation's name, such as JSON, other than as a file's ending or as the call's topic."""
    name = re.compile(rf"(?<![a-z0-9./_-]){re.escape(notation)}(?![a-z0-9])", re.IGNORECASE)
    return bool(notation and name.search(request) and not name.search(arguments))
