"""Has Lessy or aider fix HumanEvalFix bugs, and judges each result by the original tests.

    python benchmarks/coder/bugs.py run lessy --url http://127.0.0.1:8080/v1 --cases humanevalfix.jsonl
    python benchmarks/coder/bugs.py run aider --url ... --cases ... --aider VENV/bin/aider --first 12
    python benchmarks/coder/bugs.py report

Each result is appended to a file at once, and a task that has one is skipped, so a run can be stopped and resumed.
"""

import argparse
import hashlib
import json
import os
import re
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

HELD_OUT = 40
TEST = "python test_solution.py"
REQUEST = f"`{TEST}` fails. Fix the bug in solution.py."
Row = dict[str, Any]


def split(cases: Path, part: str) -> list[Row]:
    """In the order of a hash of each task's name, so that nobody chose which are held out."""
    tasks = [json.loads(line) for line in cases.read_text().splitlines()]
    tasks.sort(key=lambda task: hashlib.sha256(task["task_id"].encode()).hexdigest())
    return tasks[:HELD_OUT] if part == "held-out" else tasks[HELD_OUT:]


def tests_of(task: Row) -> str:
    return f"from solution import *\n\n{task['test'].strip()}\n"


def execute(command: list[str], folder: Path, environment: dict[str, str], seconds: float) -> tuple[int | None, str]:
    """The exit status, or None if time ran out, and the output."""
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        status = None
        with suppress(subprocess.TimeoutExpired):
            status = process.wait(seconds)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        output.seek(0)
        return status, output.read().decode(errors="replace")


def passes(task: Row, solution: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "solution.py").write_text(solution)
        Path(folder, "test_solution.py").write_text(tests_of(task) + "print('reached the end')\n")
        try:
            done = subprocess.run(
                [sys.executable, "test_solution.py"],
                cwd=folder,
                capture_output=True,
                timeout=5,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)),
            )
        except subprocess.TimeoutExpired:
            return False
    return done.returncode == 0 and done.stdout.endswith(b"reached the end\n")


def with_lessy(options: argparse.Namespace, project: Path, home: Path) -> Row:
    unused = options.url.removesuffix("/v1") + "/unused"
    config = {
        "backend": {"kind": "openai", "url": options.url},
        "model": options.model,
        "web": {"searxng_url": unused},
        "dnd": {"url": unused},
    }
    (home / "config.yaml").write_text(json.dumps(config))
    command = [sys.executable, "-m", "lessy_tui", "run", "-m", options.module, "--json", REQUEST]
    command += ["--allow", "folder", "--allow", "edit", "--allow", "shell"]
    status, output = execute(command, project, {**os.environ, "LESSY_HOME": str(home)}, options.limit)
    events = [json.loads(line) for line in output.splitlines() if line.startswith("{") and line.endswith("}")]
    calls = [event for event in events if event["type"] == "model_call"]
    return {
        "status": status,
        "output": output,
        "calls": len(calls),
        "tokens_in": sum(call["prompt_tokens"] for call in calls),
        "tokens_cached": sum(call["cached_tokens"] or 0 for call in calls),
        "tokens_out": sum(call["completion_tokens"] for call in calls),
    }


def with_aider(options: argparse.Namespace, project: Path, home: Path) -> Row:
    model = f"openai/{options.model}"
    facts = json.dumps({model: {"max_input_tokens": 8192, "litellm_provider": "openai", "mode": "chat"}})
    (home / "facts.json").write_text(facts)
    prices = home / ".aider/caches/model_prices_and_context_window.json"  # With none, aider downloads one.
    prices.parent.mkdir(parents=True)
    prices.write_text(facts)
    settings = [{"name": model, "edit_format": "whole", "extra_params": {"max_tokens": 1024}}]
    (home / "settings.yaml").write_text(json.dumps(settings))
    command = [options.aider, "--model", model, "--openai-api-base", options.url, "--openai-api-key", "none"]
    command += ["--model-metadata-file", str(home / "facts.json"), "--model-settings-file", str(home / "settings.yaml")]
    command += ["--no-check-update", "--no-analytics", "--no-show-release-notes", "--no-show-model-warnings"]
    command += ["--no-detect-urls", "--disable-playwright", "--no-suggest-shell-commands", "--no-git", "--no-pretty"]
    command += ["--yes-always", "--auto-test", "--test-cmd", f"ulimit -v 1000000; timeout 10 {TEST}"]
    command += ["--message", REQUEST, "solution.py"]
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "BROWSER": "true", "PYTHONUNBUFFERED": "1"}
    environment |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "HF_HUB_OFFLINE": "1"}
    status, output = execute(command, project, environment, options.limit)
    counts = re.findall(r"Tokens: ([\d.]+k?) sent, ([\d.]+k?) received", output)  # Of the replies that ended.
    sent, received = ([float(pair[side].replace("k", "e3")) for pair in counts] for side in (0, 1))
    return {
        "status": status,
        "output": output,
        "calls": len(counts),
        "tokens_in": int(sum(sent)),
        "tokens_out": int(sum(received)),
    }


def attempt(options: argparse.Namespace, task: Row) -> Row:
    with tempfile.TemporaryDirectory() as project, tempfile.TemporaryDirectory() as home:
        solution, tests = Path(project, "solution.py"), Path(project, "test_solution.py")
        solution.write_text(task["prompt"] + task["buggy_solution"])
        tests.write_text(tests_of(task))
        began = time.monotonic()
        row = {"lessy": with_lessy, "aider": with_aider}[options.agent](options, Path(project), Path(home))
        row |= {"seconds": round(time.monotonic() - began, 1), "load": round(os.getloadavg()[0], 1)}
        row |= {"fixed": passes(task, solution.read_text()), "edited_tests": tests.read_text() != tests_of(task)}
    output = row.pop("output")
    if options.logs:
        options.logs.mkdir(parents=True, exist_ok=True)
        (options.logs / f"{options.agent}-{task['task_id'].replace('/', '-')}.log").write_text(output)
    return {"agent": options.agent, "part": options.part, "task": task["task_id"], "limit": options.limit, **row}


def stored(file: Path) -> list[Row]:
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


def run(options: argparse.Namespace) -> None:
    done = {row["task"] for row in stored(options.results) if row["agent"] == options.agent}
    began = time.monotonic()
    for task in split(options.cases, options.part)[: options.first]:
        if task["task_id"] in done:
            continue
        row = json.dumps(attempt(options, task))
        with options.results.open("a") as results:
            print(row, file=results)
        print(row, flush=True)
        if time.monotonic() - began > options.pause_after:
            return


def report(options: argparse.Namespace) -> None:
    rows = [row for row in stored(options.results) if row["part"] == options.part]
    lessy, aider = ([row for row in rows if row["agent"] == agent] for agent in ("lessy", "aider"))
    shared = {row["task"] for row in aider}
    groups = {"Lessy": lessy, "Lessy, on aider's": [row for row in lessy if row["task"] in shared], "aider": aider}
    print("| | Fixed | Mean seconds | Median seconds | Tokens in | Tokens out | Out of time |\n" + "|---" * 7 + "|")
    for name, group in groups.items():
        if not group:
            continue
        seconds = [row["seconds"] for row in group]
        cells = [name, f"{sum(row['fixed'] for row in group)} of {len(group)}"]
        cells += [f"{statistics.mean(seconds):.0f}", f"{statistics.median(seconds):.0f}"]
        cells += [f"{statistics.mean(row[key] for row in group):,.0f}" for key in ("tokens_in", "tokens_out")]
        cells.append(str(sum(row["status"] is None for row in group)))
        print(f"| {' | '.join(cells)} |")


def main() -> None:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--results", type=Path, default=Path(__file__).with_name("results.jsonl"))
    common.add_argument("--part", choices=["tuning", "held-out"], default="held-out")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    commands.add_parser("report", parents=[common]).set_defaults(work=report)
    running = commands.add_parser("run", parents=[common])
    running.set_defaults(work=run)
    running.add_argument("agent", choices=["lessy", "aider"])
    running.add_argument("--cases", type=Path, required=True)
    running.add_argument("--url", required=True, help="A server with OpenAI's API.")
    running.add_argument("--model", default="smollm3:3b")
    running.add_argument("--module", default="Coder")
    running.add_argument("--aider", default="aider", help="Its executable.")
    running.add_argument("--first", type=int, help="Only so many tasks of the part.")
    running.add_argument("--limit", type=float, default=200, help="Seconds for a task.")
    running.add_argument("--pause-after", type=float, default=float("inf"), help="Start no task after these seconds.")
    running.add_argument("--logs", type=Path, help="A folder for each task's output.")
    options = parser.parse_args()
    options.work(options)


if __name__ == "__main__":
    main()
