import asyncio
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from lessy_tui.core.approvals import approval_for
from lessy_tui.features.code import sandbox as sandboxes
from lessy_tui.features.code.output import gist
from lessy_tui.features.code.running import run_command


@pytest.fixture
def shell(root, context, sandbox):
    async def run(command, **more):
        return (await run_command.run(context(), {"command": command, **more})).text

    return run


async def test_it_writes_only_in_the_project_and_its_scratch_folder(root, shell):
    (root / ".git").mkdir()
    (root.parent / "beside.txt").write_text("mine")
    await shell('echo a > made.txt; echo b > "$TMPDIR/kept"; echo c > .git/config; echo d > ../beside.txt; mv .git g')
    assert sorted(path.name for path in root.rglob("*")) == [".git", "made.txt"]
    assert (root.parent / "beside.txt").read_text() == "mine"
    assert await shell('cat "$TMPDIR/kept"') == "The command exited with status 0.\nb"


async def test_it_sees_no_secret(root, shell, monkeypatch, home):
    monkeypatch.setenv("SOME_SERVICE", "marker")
    files = [root / ".env", root / "deep/prod.env.local", root / ".aws/config", root.parent / "beside.txt", home / "x"]
    for file in files:
        file.parent.mkdir(exist_ok=True)
        file.write_text("marker")
    (root / ".git").mkdir()
    (root / ".git/config").write_text("url = https://ann:marker@example.org/a.git")
    (submodule := root / ".git/modules/vendor/b").mkdir(parents=True)
    (submodule / "config").write_text("url = https://ann:marker@example.org/b.git")
    (root / "open.txt").write_text("visible")
    output = await shell(
        "env; cat open.txt .git/config .git/modules/vendor/b/config " + " ".join(f"'{file}'" for file in files)
    )
    assert "visible" in output
    assert "marker" not in output


async def test_it_has_no_network(shell):
    with socket.create_server(("127.0.0.1", 0)) as server:
        output = await shell(f'python -c "import socket; socket.create_connection({server.getsockname()}, 2)"')
    assert "status 1" in output
    assert "Error" in output


async def test_the_projects_own_environment_is_used(root, shell):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root / ".venv"], check=True)
    assert (await shell("python -c 'import ssl, sys; print(sys.prefix)'")).endswith(f"0.\n{root / '.venv'}")


async def test_it_streams_and_dies_with_its_children(root, context, sandbox):
    ctx, shown = context(), asyncio.Queue()
    ctx.progress = shown.put_nowait
    others = set(psutil.Process().children(recursive=True))  # Such as the Ollama that tests share.
    task = asyncio.create_task(run_command.run(ctx, {"command": "(setsid sleep 471 &); sleep 471 & echo up; wait"}))
    assert await shown.get() == "up\n"
    started = set(psutil.Process().children(recursive=True)) - others
    assert any(process.name() == "sleep" for process in started)
    task.cancel()
    await asyncio.wait([task])
    deadline = time.monotonic() + 10
    while alive := [each for each in started if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]:
        assert time.monotonic() < deadline, alive
        await asyncio.sleep(0.05)


async def test_the_time_limit_keeps_what_was_printed(shell):
    assert await shell("echo so far; sleep 60", timeout=1) == "The command was stopped after 1 s.\nso far"


async def test_with_no_sandbox_every_command_is_asked_about_with_the_reason(root, context, monkeypatch):
    monkeypatch.setattr(sandboxes, "why_no_sandbox", lambda: "bubblewrap is not installed.")
    monkeypatch.setenv("SOME_KEY", "marker")
    approval = await approval_for(run_command, context(), {"command": "ls"})
    assert (approval.key, approval.choices, approval.allowed_by(["shell"])) == (None, ("no", "once"), False)
    assert "bubblewrap is not installed." in approval.question
    assert (await run_command.run(context(), {"command": "echo a${SOME_KEY}b"})).text.endswith("\nab")


def test_seatbelts_denials_come_last_and_paths_stay_text():
    root = Path('/Users/ann/a "b"')
    rules = sandboxes.Rules(root, Path("/scratch"), [Path("/usr")], [root / ".git"], [root / ".env"])
    profile = sandboxes.seatbelt_profile(rules)
    assert "network" not in profile
    assert profile.split("\n")[1] == "(deny default)"
    assert profile.endswith(r'(subpath "/Users/ann/a \"b\"/.env"))')


def test_the_failure_in_the_middle_of_a_long_output_is_kept():
    noise = [f"step {number} ok" for number in range(5000)]
    short = gist("\n".join([*noise, "a.c:7: error: no such thing", *noise, "1 failed"]), lambda text: len(text) < 400)
    assert len(short) < 400
    assert "a.c:7: error: no such thing" in short
    assert short.endswith("1 failed")
    assert "lines left out]" in short
