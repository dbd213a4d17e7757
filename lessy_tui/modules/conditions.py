"""The conditions of `skip_if`, `stop_if` and `send_back`. They are matched against one pattern, and never run."""

import json
import operator
import re
from dataclasses import dataclass
from typing import Any

from lessy_tui.errors import LessyError
from lessy_tui.modules.placeholders import NAME, Lookup, Reference, as_text, reference
from lessy_tui.text import one_line

_CONDITION = re.compile(
    rf"(?P<negated>not\s+)?\{{?(?P<field>{NAME})\}}?\s*(?:(?P<sign>[=!<>]=|[<>=])\s*(?P<value>[^=<>!\s][^=<>]*))?"
)
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Condition:
    field: Reference
    negated: bool = False
    sign: str = ""  # Empty: the field is true, or not empty.
    value: str = ""

    @property
    def compares_numbers(self) -> bool:
        return _number(self.value) is not None

    def holds(self, lookup: Lookup) -> bool:
        """For a list: whether any of its elements passes."""
        found = lookup(self.field)
        return any(map(self.passes, found if isinstance(found, list) else [found])) != self.negated

    def passes(self, found: Any) -> bool:
        if not self.sign:
            return bool(found.strip() if isinstance(found, str) else found)
        written = as_text(found).strip()
        number, wanted = _number(written), _number(self.value)
        if number is not None and wanted is not None:
            return bool(_ORDERINGS.get(self.sign, operator.eq)(number, wanted))
        return self.sign == "==" and written.casefold() == self.value.casefold()


def condition(written: str) -> Condition:
    found = _CONDITION.fullmatch(written.strip())
    if not found:
        raise LessyError(
            f"`{one_line(written, 60)}` is not a condition. Write `Step.field`, `not Step.field`, "
            "or one comparison such as `Step.field == word` or `Step.field < 3`."
        )
    sign, value = found["sign"] or "", (found["value"] or "").strip()
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        value = value[1:-1]
    if sign in _ORDERINGS and _number(value) is None:
        raise LessyError(f"`{sign}` compares numbers, and `{one_line(value, 60)}` is not one.")
    negated = bool(found["negated"]) != (sign == "!=")
    return Condition(reference(found["field"]), negated, "==" if sign in ("=", "!=") else sign, value)


def _number(text: str) -> float | None:
    try:
        value = json.loads(text)
    except ValueError, RecursionError:
        return None
    return value if type(value) in (int, float) else None
