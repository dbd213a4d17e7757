"""The results as Markdown tables, with Lessy's figures as ratios from the same run."""

from benchmarks.tui.client import Figures
from benchmarks.tui.scenarios import SHAPES

# The key, its title, its unit, and the most that Lessy may take of the best peer's figure.
AGAINST_PEERS = [
    ("start.s", "Start to prompt", "s", 1.0),
    ("stream.start_and_reply_s", "Start plus first reply", "s", 1 / 5),
    ("stream.cpu_s", "CPU for the reply", "s", 1 / 4),
    ("stream.kB", "Bytes to the terminal", "kB", 1 / 2),
    ("stream.key_p95_ms", "Key echo p95 meanwhile", "ms", 1 / 5),
    ("stream.lag_ms", "Last token to screen", "ms", None),
    ("stream.peak_rss_MB", "Peak memory", "MB", 1 / 3),
    ("stream.pss_MB", "Memory after it, shared pages counted once", "MB", None),
    ("turns.s", "40 fast turns", "s", 1 / 10),
    ("idle.cpu_s", "CPU in 5 idle seconds", "s", None),
    ("idle.kB", "Bytes in 5 idle seconds", "kB", None),
]
STREAM_FIGURES = [("cpu_s", "CPU", "s"), ("kB", "Bytes", "kB"), ("key_p95_ms", "Key echo p95", "ms"),
                  ("lag_ms", "Last token to screen", "ms"), ("peak_rss_MB", "Peak memory", "MB")]  # fmt: skip
STREAMS = {"stream": "Turn one", "long": "After 400 turns"} | {shape: f"End of a long {shape}" for shape in SHAPES}


def _amount(figures: Figures, key: str, unit: str) -> str:
    if (value := figures.get(key)) is None:
        return "never shown" if key in figures else "not run"
    return f"{value:,.2f} {unit}" if value < 10 else f"{value:,.0f} {unit}"


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def against_peers(results: dict[str, Figures]) -> str:
    rows = []
    for key, title, unit, target in AGAINST_PEERS:
        ours = results.get("lessy", {}).get(key)
        peers = [
            value for name, figures in results.items() if name != "lessy" and (value := figures.get(key)) is not None
        ]
        ratio = f"{ours / min(peers):.3f}" if ours is not None and peers and min(peers) else ""
        if any(key in figures for figures in results.values()):
            amounts = [_amount(figures, key, unit) for figures in results.values()]
            rows.append([title, *amounts, ratio, f"{target:.3f}" if target else ""])
    return _table(["", *results, "Lessy / best peer", "Target"], rows)


def against_itself(lessy: Figures) -> str:
    rows = []
    for scenario, title in STREAMS.items():
        if cpu := lessy.get(f"{scenario}.cpu_s"):
            amounts = [_amount(lessy, f"{scenario}.{key}", unit) for key, _, unit in STREAM_FIGURES]
            rows.append([title, *amounts, f"{cpu / base:.2f}" if (base := lessy.get("stream.cpu_s")) else ""])
    table = _table(["Lessy", *(title for _, title, _ in STREAM_FIGURES), "CPU / turn one"], rows)
    if (joined := lessy.get("join.s")) and (started := lessy.get("join.start_s")):
        table += f"\n\nJoining a detached reply takes {joined:.2f} s, which is {joined / started:.2f} of a start."
    if "long.reopen_s" not in lessy:
        return table
    reopen, resize = (_amount(lessy, f"long.{key}", "s") for key in ("reopen_s", "resize_s"))
    return f"{table}\n\nThe 400-turn session reopens in {reopen} and resizes in {resize}."
