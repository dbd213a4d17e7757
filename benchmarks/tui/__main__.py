"""Black-box benchmark of terminal chat clients for Ollama: each runs in a 120x40 pty against a scripted server.

Prints Markdown tables; progress and the raw figures go to stderr. CPU and memory cover the whole process tree.
To rule out all outside traffic on Linux, run it inside `unshare -n` with only `lo` up.
"""

import argparse
import json
import shutil
import signal
import statistics
import sys
from contextlib import closing
from pathlib import Path

from benchmarks.tui import report
from benchmarks.tui.client import Client, Figures
from benchmarks.tui.profiles import PROFILES
from benchmarks.tui.scenarios import FOR_ALL, FOR_LESSY
from benchmarks.tui.server import FakeOllama

SCENARIOS = FOR_ALL | FOR_LESSY


def run_once(name: str, scenario: str, server: FakeOllama, args: argparse.Namespace) -> Figures:
    folder = Path(sys.executable).parent if name == "lessy" else args.peers / name / "bin"
    if not (program := shutil.which(PROFILES[name].command, path=folder.absolute())):
        raise RuntimeError(f"{PROFILES[name].command} is not in {folder}")
    server.turn = None
    with closing(Client(PROFILES[name], [program], server, args.timeout)) as client:
        try:
            return SCENARIOS[scenario](client)
        finally:
            if args.screens or sys.exception():
                client.replay()
                print(*client.lines, sep="\n", file=sys.stderr)


def run(name: str, scenario: str, server: FakeOllama, args: argparse.Namespace) -> Figures:
    if scenario != "start":
        return run_once(name, scenario, server, args)
    runs = [run_once(name, scenario, server, args) for _ in range(args.starts + 1)][1:]  # The first warms the caches.
    return {key: statistics.median(figures[key] or 0 for figures in runs) for key in runs[0]}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clients", nargs="+", choices=PROFILES)
    parser.add_argument("--peers", type=Path, default=Path("peers"), metavar="DIR", help="holds NAME/bin/NAME")
    parser.add_argument("--only", nargs="+", choices=SCENARIOS, default=list(SCENARIOS))
    parser.add_argument("--starts", type=int, default=5, help="timed launches in `start` (default 5)")
    parser.add_argument("--timeout", type=float, default=180, help="seconds allowed for any one wait (default 180)")
    parser.add_argument("--screens", action="store_true", help="print the last screen of each run to stderr")
    args = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # Unwind, so that the client is ended too.
    server, failed = FakeOllama(), False
    results: dict[str, Figures] = {name: {} for name in args.clients}
    for name in args.clients:
        for scenario in (s for s in args.only if name == "lessy" or s in FOR_ALL):
            try:
                figures = run(name, scenario, server, args)
            except (RuntimeError, OSError) as error:
                print(f"{name} {scenario} failed: {error}", file=sys.stderr)
                failed = True
            else:
                rounded = {key: value and round(value, 3) for key, value in figures.items()}
                print(name, scenario, json.dumps(rounded), file=sys.stderr)
                results[name] |= {f"{scenario}.{key}": value for key, value in figures.items()}
    print(report.against_peers(results))
    if "lessy" in results:
        print(f"\n{report.against_itself(results['lessy'])}")
    return failed


if __name__ == "__main__":
    sys.exit(main())
