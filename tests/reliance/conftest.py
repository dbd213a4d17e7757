import json
import os
import subprocess
import sys

import pytest


class Lessy:
    """Runs the real command in a process of its own. A traceback fails the test, whatever else it checks."""

    def __init__(self, folder):
        self.folder, self.started = folder, []

    def start(self, *arguments, before="", env=None, **streams):
        """`before` is Python that runs in the process first."""
        program = ["-c", f"{before}\nimport lessy_tui.__main__"] if before else ["-m", "lessy_tui"]
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        command = [sys.executable, *program, *map(str, arguments)]
        self.started.append(
            subprocess.Popen(command, cwd=self.folder, env=os.environ | (env or {}), encoding="utf-8", **streams)
        )
        return self.started[-1]

    def finish(self, process, seconds=40):
        out, err = process.communicate(timeout=seconds)
        assert "Traceback" not in err and "Exception ignored" not in err and "Lessy failed" not in err, err
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def __call__(self, *arguments, **options):
        return self.finish(self.start(*arguments, **options))

    def read_until(self, process, kind):
        return next(event for event in map(json.loads, process.stdout) if event["type"] == kind)


@pytest.fixture
def lessy(tmp_path):
    runner = Lessy(tmp_path)
    yield runner
    for process in runner.started:
        with process:
            process.kill()
