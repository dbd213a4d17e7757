import shutil
import subprocess
import sys
from pathlib import Path

import lessy_tui


def test_a_command_whose_feature_is_deleted_says_so(tmp_path):
    def ignored(folder, names):
        return ["library"] if Path(folder).name == "features" else []

    shutil.copytree(Path(lessy_tui.__file__).parent, tmp_path / "lessy_tui", ignore=ignored)
    command = [sys.executable, "-m", "lessy_tui", "library", "list"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr == "Error: This needs the library feature, and lessy_tui/features/library is not installed.\n"
