"""A bar chart of success rates with their intervals, as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

WIDTH, LEFT, SPAN, TOP, ROW = 820, 260, 440, 64, 34


@dataclass(frozen=True)
class Bar:
    name: str
    solved: int
    run: int
    interval: tuple[float, float]
    stands_out: bool


def _x(rate: float) -> str:
    return f"{LEFT + rate * SPAN:.1f}"


def bar_chart(title: str, bars: Sequence[Bar]) -> str:
    bottom = TOP + ROW * len(bars)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 36}" role="img" '
        'font-family="system-ui, sans-serif" font-size="14" fill="#1f2328">',
        f"<title>{escape(title)}</title>",
        '<rect width="100%" height="100%" rx="8" fill="#ffffff"/>',
        f'<text x="20" y="28" font-size="17" font-weight="600">{escape(title)}</text>',
        '<text x="20" y="48" font-size="12" fill="#59636e">Lines are 95% intervals</text>',
    ]
    for rate in (0, 0.25, 0.5, 0.75, 1):
        parts += [
            f'<path d="M{_x(rate)} {TOP}V{bottom}" stroke="#d8dee4"/>',
            f'<text x="{_x(rate)}" y="{bottom + 20}" text-anchor="middle" font-size="12">{rate:.0%}</text>',
        ]
    for place, bar in enumerate(bars):
        y, rate = TOP + ROW * place + ROW // 2, bar.solved / bar.run
        colour = "#7c5ce0" if bar.stands_out else "#afb8c1"
        parts += [
            f'<text x="{LEFT - 10}" y="{y + 5}" text-anchor="end">{escape(bar.name)}</text>',
            f'<rect x="{LEFT}" y="{y - 11}" width="{rate * SPAN:.1f}" height="22" fill="{colour}"/>',
            f'<path d="M{_x(bar.interval[0])} {y - 4}v8m0-4H{_x(bar.interval[1])}m0-4v8" stroke="#1f2328"/>',
            f'<text x="{LEFT + SPAN + 12}" y="{y + 5}">{bar.solved}/{bar.run}, {rate:.0%}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
