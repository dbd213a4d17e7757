"""How hard an encounter is for a party, by the 2014 rules for building combat encounters."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

RATINGS = (0, 0.125, 0.25, 0.5, *range(1, 31))
HIGHEST_LEVEL = 20

_XP = (
    *(10, 25, 50, 100, 200, 450, 700, 1100, 1800, 2300, 2900, 3900, 5000, 5900, 7200, 8400, 10000, 11500),
    *(13000, 15000, 18000, 20000, 22000, 25000, 33000, 41000, 50000, 62000, 75000, 90000, 105000, 120000),
    *(135000, 155000),
)
# For one character, from level 1.
_THRESHOLDS = {
    "easy": (25, 50, 75, 125, 250, 300, 350, 450, 550, 600, 800, 1000, 1100, 1250, 1400, 1600, 2000, 2100, 2400, 2800),
    "medium": (
        *(50, 100, 150, 250, 500, 600, 750, 900, 1100, 1200),
        *(1600, 2000, 2200, 2500, 2800, 3200, 3900, 4200, 4900, 5700),
    ),
    "hard": (
        *(75, 150, 225, 375, 750, 900, 1100, 1400, 1600, 1900),
        *(2400, 3000, 3400, 3800, 4300, 4800, 5900, 6300, 7300, 8500),
    ),
    "deadly": (
        *(100, 200, 400, 500, 1100, 1400, 1700, 2100, 2400, 2800),
        *(3600, 4500, 5100, 5700, 6400, 7200, 8800, 9500, 10900, 12700),
    ),
}
_MULTIPLIERS = (0.5, 1, 1.5, 2, 2.5, 3, 4, 5)
_GROUP_SIZES = (1, 2, 3, 7, 11, 15)  # Where each next multiplier starts.


def xp_of(rating: float) -> int:
    return _XP[RATINGS.index(rating)]


@dataclass(frozen=True)
class Party:
    levels: Sequence[int]

    def threshold(self, difficulty: str) -> int:
        return sum(_THRESHOLDS[difficulty][level - 1] for level in self.levels)

    def adjusted_xp(self, monsters: Sequence[int]) -> int:
        """`monsters` has the XP of each. A party under three takes the next multiplier up, and one over five down."""
        step = bisect_right(_GROUP_SIZES, len(monsters))
        if len(self.levels) < 3:
            step += 1
        elif len(self.levels) > 5:
            step = max(0, step - 1)
        return int(sum(monsters) * _MULTIPLIERS[step])

    def difficulty(self, monsters: Sequence[int]) -> str:
        adjusted = self.adjusted_xp(monsters)
        reached = [name for name in _THRESHOLDS if adjusted >= self.threshold(name)]
        return reached[-1] if reached else "trivial"

    def describe(self) -> str:
        who = "1 character" if len(self.levels) == 1 else f"{len(self.levels)} characters"
        if len(set(self.levels)) == 1:
            return f"{who} of level {self.levels[0]}"
        return f"{who} of levels {', '.join(map(str, self.levels))}"

    def describe_thresholds(self) -> str:
        return ", ".join(f"{name} {self.threshold(name):,}" for name in _THRESHOLDS)
