import os
import shutil
import subprocess
import sys
from pathlib import Path

import lessy_tui

ROOT = Path(lessy_tui.__file__).parents[1]


def test_a_turn_runs_with_every_feature_deleted(ollama, tmp_path):
    shutil.copytree(ROOT / "lessy_tui", tmp_path / "lessy_tui")
    shutil.copytree(ROOT / "modules", tmp_path / "modules")
    for feature in (tmp_path / "lessy_tui" / "features").glob("*/feature.py"):
        shutil.rmtree(feature.parent)
    (tmp_path / "plain.yaml").write_text("name: Plain")
    ollama.script("Still here.")
    done = subprocess.run(
        [sys.executable, "-m", "lessy_tui", "run", "-m", "plain.yaml", "Hello"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (0, "Still here.\n"), done.stderr
