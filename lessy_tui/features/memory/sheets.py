"""A sheet is a file of `field: value` lines about one character, or one thing, of a world."""

import re
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from lessy_tui.errors import LessyError
from lessy_tui.features.memory.facts import change_facts, current_text, file_name, locked, read_facts
from lessy_tui.features.memory.worlds import World
from lessy_tui.suggest import fold

_TITLE = re.compile(r"\A\s*# +(.+)")
_NUMBER = re.compile(r"-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?")
_OUT_OF = re.compile(r"-?\d+(\s*/\s*\d+)")


@dataclass(frozen=True)
class Sheet:
    name: str
    path: Path

    @property
    def lines(self) -> list[str]:
        return read_facts(self.path)

    def describe(self) -> str:
        return f"{self.name}: {'; '.join(self.lines)}"

    def line_of(self, field: str) -> str:
        """Empty if the sheet has no such field."""
        fields = {line: _split(line)[0] for line in self.lines}
        same = (line for line, name in fields.items() if fold(name) == fold(field))
        short = (line for line, name in fields.items() if _abbreviates(name, field) or _abbreviates(field, name))
        return next(same, "") or next(short, "")

    def value_of(self, field: str) -> str:
        return _split(self.line_of(field))[1]

    def fields(self) -> list[str]:
        return [field for field, value in map(_split, self.lines) if value]

    def number_of(self, field: str) -> Decimal | None:
        number = _NUMBER.search(self.value_of(field))
        return Decimal(number[0].replace(",", "")) if number else None

    def update(self, field: str, value: str, change: int = 0) -> tuple[str, str]:
        """Set the field, or with no `value` add `change` to its number. Returns the old value and the new."""
        with locked(self.path):
            line = self.line_of(field)
            spelling, old = _split(line)
            new = _with_maximum(value, old) if value else self._changed(field, old, change)
            if new != old:
                written = f"{spelling or field}: {new}"
                change_facts(self.path, written, [line], title=self.name, in_place=True)
        return old, new

    def _changed(self, field: str, old: str, change: int) -> str:
        number = _NUMBER.search(old)
        if number is None:
            fields = ", ".join(self.fields()) or "none"
            raise LessyError(f"{self.name} has no number for {field} yet, so give its value. The fields are: {fields}.")
        total = Decimal(number[0].replace(",", "")) + change
        return f"{old[: number.start()]}{total}{old[number.end() :]}"


def _split(line: str) -> tuple[str, str]:
    field, _, value = line.replace("**", "").partition(":")
    return field.strip(), value.strip()


def _abbreviates(short: str, long: str) -> bool:
    """As HP does hit points."""
    return len(short) > 1 and short.casefold() == "".join(word[0] for word in long.casefold().split())


def _with_maximum(value: str, old: str) -> str:
    """`11` in place of `18/18` is `11/18`."""
    out_of = _OUT_OF.fullmatch(old)
    return value + out_of[1] if out_of and _NUMBER.fullmatch(value) else value


def all_sheets(world: World) -> list[Sheet]:
    sheets = []
    for path in sorted(world.sheets.glob("[!.]*.md")):
        title = _TITLE.match(current_text(path))
        sheets.append(Sheet(title[1].strip() if title else path.stem, path))
    return sheets


def sheet_named(world: World, name: str) -> Sheet:
    """A part of a name, such as `Brann` for `Brann Oakes`, will do where only one sheet has it. Otherwise a new one."""
    sheets = all_sheets(world)
    for sheet in sheets:
        if fold(name) in (fold(sheet.name), fold(sheet.path.stem)):
            return sheet
    wanted = set(name.casefold().split())
    longer = [sheet for sheet in sheets if wanted < set(sheet.name.casefold().split())]
    if len(longer) == 1 and not any(character.isdigit() for character in longer[0].name):
        return longer[0]
    return Sheet(name, world.sheets / f"{file_name(name)}.md")
