import os
import sys
from pathlib import Path

import pytest

from lessy_tui.features.code.sandbox import why_no_sandbox


@pytest.fixture
def root(tmp_path, monkeypatch):
    """An empty project, in which `python` is the one that runs these tests."""
    folder = tmp_path.resolve() / "a project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return folder


@pytest.fixture
def sandbox():
    if why := why_no_sandbox():
        pytest.skip(why)
