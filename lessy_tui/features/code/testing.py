"""Which command runs a project's tests, and how they stand in a turn."""

import json
import os
import re
import shutil
from contextlib import suppress
from itertools import islice
from pathlib import Path

from lessy_tui.features.code.folder import ProjectFolder
from lessy_tui.features.code.knowledge import is_test
from lessy_tui.features.code.toolchains import environment

_RUNNERS = re.compile(
    r"(?:^|[\s/])(?:pytest|unittest|tox|nox|jest|vitest|mocha|ctest|rspec|phpunit|test|make check)(?:\s|$)"
)
_INTERPRETERS = re.compile(r"(?:^|[\s/])(?:python[\d.]*|node|tsx|bun|deno|ruby|perl|php|bash|sh|uv run)\s")
_FAILURE_COUNT = re.compile(
    r"(\d+) (?:failed|failing|errors?)\b|\b(?:failures|errors)=(\d+)|^# fail (\d+)", re.MULTILINE
)


def project_command(root: Path) -> str:
    """From the files that mark a project's kind. Empty if they do not say."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        if "no test specified" not in json.loads((root / "package.json").read_bytes())["scripts"]["test"]:
            return "CI=1 npm test --silent"  # Without CI, some runners wait and watch.
    if (root / "Cargo.toml").is_file():
        return "cargo test --offline --quiet"
    if (root / "go.mod").is_file():
        return "go test ./..."
    with suppress(OSError):
        if command := _python_command(root):
            return command
        if re.search(rb"^test *:(?!=)", (root / "Makefile").read_bytes(), re.MULTILINE):
            return "make test"
    return ""


def _python_command(root: Path) -> str:
    folder = ProjectFolder(root)
    files = (path for path in islice(folder.files(root), 5000) if path.suffix == ".py" and is_test(folder.name(path)))
    texts = [text for path in islice(files, 50) if b"def test" in (text := path.read_bytes())]
    if not texts:
        return ""
    if _program("pytest", root):
        return "python -m pytest -q" if _has_own_pytest(root) else "pytest -q"
    if any(b"TestCase" in text for text in texts):
        start = next((f" -s {name}" for name in ("tests", "test") if (root / name).is_dir()), "")
        return f"{'python' if _program('python', root) else 'python3'} -m unittest discover{start}"
    return ""


def _has_own_pytest(root: Path) -> bool:
    """Whether pytest belongs to the Python on the PATH. Run through that, it also finds the project's modules."""
    python, pytest = _program("python", root), _program("pytest", root)
    return bool(python and pytest and Path(python).parent == Path(pytest).parent)


def _program(name: str, root: Path) -> str | None:
    return shutil.which(name, path=environment(root, "")["PATH"])


def quoted_commands(request: str, root: Path) -> list[str]:
    """What stands in backticks or quotes, and starts with a program."""
    spans = re.findall(r"""`([^`\n]+)`|"([^"\n]+)"|(?<!\w)'([^'\n]+)'""", request[:20_000])
    commands = [span for groups in spans if (span := "".join(groups).strip().removeprefix("$ "))]
    return [command for command in dict.fromkeys(commands) if starts_with_program(command, root)]


def starts_with_program(command: str, root: Path) -> bool:
    words = [word for word in command.split() if not re.match(r"\w+=", word)]
    return bool(words) and "\0" not in command and bool(_program(words[0], root))


def has_unquoted_command(request: str, root: Path) -> bool:
    """Whether a program's name is followed by a test runner or a test file. Only a model can tell where it ends."""
    words = [word.rstrip(".,:;?!") for word in request[:20_000].split()]
    starts = (" ".join(words[at : at + 3]) for at, word in enumerate(words) if word != "test")
    return any(runs_tests(start) and starts_with_program(start, root) for start in starts)


def runs_tests(command: str) -> bool:
    """Whether it names a test runner or a test file, and its status is that program's own."""
    runs_a_test_file = _INTERPRETERS.search(command) and any(map(is_test, command.split()[1:]))
    return bool(_RUNNERS.search(command) or runs_a_test_file) and not re.search(r"[|;]", command)


def failing_with_any_part(command: str) -> str:
    """A shell gives the status of the last program, so `pytest | tail` would always pass."""
    return f"set -eo pipefail; {command}" if re.search(r"[|;]", command) and os.name != "nt" else command


def failure_count(output: str) -> int | None:
    """From a test runner's summary, if it printed one."""
    counts = _FAILURE_COUNT.findall("\n".join(output.strip().split("\n")[-8:]))
    return sum(int("".join(groups)) for groups in counts) if counts else None
