"""Times the commands that work on a project, a world or a folder of notes, at the usual size and at ten times that.

    python -m benchmarks.project_scale

The model server is scripted, so the times are Lessy's own.
"""

import contextlib
import json
import os
import tempfile
from pathlib import Path

from benchmarks.scale import prose, run
from tests.support.scripted import Reply, ScriptedOllama

USUAL = 300  # Source files in the project, facts in the world, and notes in the folder.
EDIT = ("edit_file", {"path": "part0/file0.py", "old": "return 0", "new": "return -1"})
COMMANDS = [
    "run -m Coder --allow folder --allow edit Edit",
    "undo --diff",
    "undo",
    "worlds show campaign",
    "run -m GameMaster --allow memory Hello",
    "library add notes",
    "library update",
    "library search lighthouse",
]


def fill(folder: Path, count: int, server: ScriptedOllama) -> None:
    services = {"backend": {"url": server.url}, "web": {"searxng_url": server.url}, "dnd": {"url": server.url}}
    files = {
        "home/config.yaml": json.dumps({"model": server.model, "embedding_model": "none"} | services),
        "home/worlds/campaign/facts.md": "".join(f"- {prose(12)}\n" for _ in range(count)),
    }
    for number in range(count):
        functions = (f"def step{number}_{each}():\n    return {each}\n\n\n" for each in range(9))
        files[f"project/part{number // 50}/file{number}.py"] = "".join(functions)
        files[f"project/notes/{number}.md"] = f"{prose(150)} The lighthouse."
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def measure(count: int, server: ScriptedOllama) -> list[float]:
    with tempfile.TemporaryDirectory() as scratch:
        fill(Path(scratch), count, server)
        server.script(Reply(calls=[EDIT]), "Done.")
        with contextlib.chdir(Path(scratch, "project")):
            return [run(Path(scratch, "home"), command)[0] for command in COMMANDS]


def main() -> None:
    os.environ["PYTHONPATH"] = str(Path(__file__).parent.parent)
    server = ScriptedOllama()
    usual, larger = measure(USUAL, server), measure(10 * USUAL, server)
    print("| `lessy` | Usual | Ten times | Ratio |\n|---|--:|--:|--:|")
    for command, small, large in zip(COMMANDS, usual, larger, strict=True):
        print(f"| `{command}` | {small:.2f} s | {large:.2f} s | {large / small:.1f} |")


if __name__ == "__main__":
    main()
