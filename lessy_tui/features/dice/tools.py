"""`roll_dice`: standard dice notation, rolled from the session's seed."""

import random
import re
from typing import Annotated

from pydantic import Field

from lessy_tui.core.define import tool
from lessy_tui.core.tool import Effect, ToolContext, ToolError, ToolOutput
from lessy_tui.text import one_line

MAX_DICE = 1000
MAX_SIDES = 1_000_000
MAX_LENGTH = 200

_DICE = re.compile(r"(\d*)d(\d+|%|f)((?:!|ro?<?\d+|(?:[kd][hl]|[kd](?=\d)|k)\d*)*)")
_MODIFIER = re.compile(r"(!|ro?<?|[kd][hl]?)(\d*)")
_TOKEN = re.compile(rf"{_DICE.pattern}|\d+|[-+*/()]")
_EDGE = re.compile(r"\(?(?:\b(?:with|at) )?(?<![a-z])(dis(?:adv(?:antage)?)?|adv(?:antage)?)\b\)?")
# Words around the notation, such as "roll" and "fire damage". Some words would change the roll, and those stay.
_LABEL = re.compile(
    r"\[[a-z ]*\]|\b(?!(?:d[fhl]|k[hl]|drop|keep|reroll|twice|times|half|explod\w*)\b)[a-z]{2,}\b[:,.]?"
)
_IN_WORDS = {
    r" ?\b([kd])(?:eep|rop)(?: the)? ([hl])(?:igh|ow)(?:est)? ?": r"\1\2",
    "plus": "+",
    "minus|−": "-",
    "×": "*",
}


def _refusal(cause: str) -> ToolError:
    message = f"{cause} Write dice like 2d6+3, 4d6kh3 or d20+5 advantage."
    return ToolError(message, message)


class _Roll:
    """Evaluates the tokens of one expression, and writes out each die on the way."""

    def __init__(self, tokens: list[str], rng: random.Random) -> None:
        self._tokens, self._rng = tokens[::-1], rng
        self.shown: list[str] = []
        self.dice = 0
        self.total = self._sum()
        if self._tokens:
            raise _refusal(f"`{self._tokens[-1]}` is out of place.")

    def _take(self, *wanted: str) -> str:
        if self._tokens and self._tokens[-1] in wanted:
            self.shown.append(self._tokens.pop())
            return self.shown[-1]
        return ""

    def _sum(self) -> int:
        value = self._product()
        while sign := self._take("+", "-"):
            value += self._product() * (1 if sign == "+" else -1)
        return value

    def _product(self) -> int:
        value = self._factor()
        while sign := self._take("*", "/"):
            other = self._factor()
            if sign == "/" and other == 0:
                raise _refusal("That divides by zero.")
            value = value * other if sign == "*" else value // other
        return value

    def _factor(self) -> int:
        if sign := self._take("+", "-"):
            return self._factor() * (1 if sign == "+" else -1)
        if self._take("("):
            value = self._sum()
            if not self._take(")"):
                raise _refusal("A bracket is not closed.")
            return value
        token = self._tokens.pop() if self._tokens else ""
        if dice := _DICE.fullmatch(token):
            return self._dice(int(dice[1] or 1), dice[2], _MODIFIER.findall(dice[3]))
        if not token.isdecimal():
            raise _refusal("A number or a die is missing.")
        self.shown.append(token)
        return int(token)

    def _die(self, low: int, high: int) -> int:
        self.dice += 1
        if self.dice > MAX_DICE:
            raise _refusal(f"The limit is {MAX_DICE} dice in one roll.")
        return self._rng.randint(low, high)

    def _dice(self, count: int, sides: str, modifiers: list[tuple[str, str]]) -> int:
        low, high = (-1, 1) if sides == "f" else (1, 100 if sides == "%" else int(sides))
        if count < 1 or not 1 <= high <= MAX_SIDES:
            raise _refusal(f"Roll at least one die, of 1 to {MAX_SIDES} sides.")
        kept, dropped = [self._die(low, high) for _ in range(count)], []
        for kind, digits in modifiers:
            number = int(digits or 1)
            if kind == "!":
                for value in kept:  # The list grows as it is read, so a new die can explode too.
                    kept += [self._die(low, high)] if value == high else []
            elif kind[0] == "r":
                for index in range(len(kept)):
                    while kept[index] < number if "<" in kind else kept[index] == number:
                        dropped.append(kept[index])
                        kept[index] = self._die(low, high)
                        if "o" in kind:
                            break
            else:
                surplus = max(len(kept) - number, 0) if kind[0] == "k" else number
                for value in sorted(kept, reverse=kind in ("kl", "dh"))[:surplus]:
                    kept.remove(value)
                    dropped.append(value)
        faces = ", ".join(map(str, kept)) + (f"; dropped {', '.join(map(str, dropped))}" if dropped else "")
        self.shown.append(f"[{faces}]" if len(kept) + len(dropped) <= 100 else f"[{len(kept)} dice: {sum(kept)}]")
        return sum(kept)


def _tokens(notation: str) -> list[str]:
    text = notation.lower()
    for words, symbols in _IN_WORDS.items():
        text = re.sub(words, symbols, text)
    edges = {edge[0] for edge in _EDGE.findall(text)}
    text = re.sub(r"(?<=[\d)]) ?x ?(?=\d)", "*", _LABEL.sub(" ", _EDGE.sub(" ", text)))
    text = re.sub(r"(?<=\d) (?=[kd][hl]|d \d|k\d)|(?<=\bd) (?=\d)|(?<=^\d) (?=d\d)", "", text.strip())
    if (rest := _TOKEN.sub("", text).strip(" .")) or not _DICE.search(text):
        raise _refusal(f"`{one_line(rest or notation, 40)}` is not dice notation.")
    tokens = [token[0] for token in _TOKEN.finditer(text)]
    if len(edges) == 1:  # Advantage and disadvantage cancel out.
        index = next((index for index, token in enumerate(tokens) if re.fullmatch(r"[12]?d20|1?d\d+", token)), None)
        if index is None:
            raise _refusal("Advantage needs a single die.")
        tokens[index] = f"2d{tokens[index].partition('d')[2]}{'kh1' if edges == {'a'} else 'kl1'}"
    return tokens


@tool(Effect.CHANGES_STATE, repeatable=True)
async def roll_dice(
    ctx: ToolContext,
    notation: Annotated[str, "Such as 2d6+3, 4d6kh3 or d20+5 advantage"],
    times: Annotated[int, Field(ge=1, le=50)] = 1,
) -> ToolOutput:
    """Roll dice."""
    if len(notation) > MAX_LENGTH:
        raise _refusal(f"The limit is {MAX_LENGTH} characters.")
    rng, state = ctx.next_random("dice_rolls")
    lines = []
    for expression in [part.strip() for part in re.split(r"[,;](?=\s*\d*d\d)", notation, flags=re.IGNORECASE)]:
        tokens = _tokens(expression)
        for _ in range(times):
            roll = _Roll(tokens, rng)
            lines.append(f"{one_line(expression)}: {' '.join(roll.shown)} = {roll.total}")
    return ToolOutput("\n".join(lines), state=state, public=True)
