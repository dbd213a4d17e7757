import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from lessy_tui.cli.undo import command
from lessy_tui.features.code import checkpoints
from lessy_tui.features.code.changes import plan_edit, plan_write
from lessy_tui.features.code.checkpoints import Checkpoints
from lessy_tui.features.code.reading import project
from lessy_tui.features.code.running import run_in_project


def undo(*options):
    return CliRunner().invoke(command, options)


def edit(root, turn, name, old, new):
    Checkpoints(root).write(turn, plan_edit(project(), (), name, old, new))


def tree(root):
    def held(path):
        return os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()

    return {str(path.relative_to(root)): (held(path), path.lstat().st_mode) for path in root.rglob("*")}


async def test_all_that_a_turn_did_is_taken_back(root):
    for name in ("a.txt", "gone/b.txt", "data.log", "run.sh", "was_file", "was_folder/c", ".git/index"):
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text("one\n")
    (root / ".gitignore").write_text("*.log")
    (root / "link").symlink_to("a.txt")
    before = tree(root)
    edit(root, "1", "a.txt", "one", "two")
    Checkpoints(root).write("1", plan_write(project(), (), "new/deep/file.txt", "x"))
    script = """echo three >> a.txt; rm -r gone data.log was_file was_folder; chmod +x run.sh; ln -sf run.sh link
        mkdir was_file; touch was_file/d; ln -s .. was_folder; printf '\\0\\1' > binary"""
    assert (await run_in_project("1", script, 20, print)).status == 0
    diff = undo("--diff").output
    assert "-one\n+two\n+three\n" in diff
    assert "new mode 100755" in diff
    assert "Took back" in undo().output
    assert tree(root) == before
    assert not (root.parent / "c").exists()
    assert "no changes on record" in str(undo().exception)


def test_turns_are_undone_one_by_one(root):
    (root / "a.txt").write_text("one")
    edit(root, "1", "a.txt", "one", "two")
    edit(root, "2", "a.txt", "two", "three")
    for expected in ("two", "one"):
        undo()
        assert (root / "a.txt").read_text() == expected


@pytest.mark.parametrize(("option", "expected"), [("--keep", "two, and mine"), ("--force", "one")])
@pytest.mark.parametrize("during_the_turn", [False, True])
def test_the_users_later_change_is_not_overwritten_unasked(root, option, expected, during_the_turn):
    for name in ("a.txt", "b.txt"):
        (root / name).write_text("one")
        edit(root, "1", name, "one", "two")
    (root / "a.txt").write_text("2, and mine" if during_the_turn else "two, and mine")
    if during_the_turn:
        edit(root, "1", "a.txt", "2", "two")
    before = tree(root)
    assert "overwrite later changes to a.txt" in str(undo().exception)
    assert tree(root) == before
    undo(option)
    assert [(root / name).read_text() for name in ("a.txt", "b.txt")] == [expected, "one"]


async def test_a_file_with_no_copy_is_reported(root, monkeypatch):
    monkeypatch.setattr(checkpoints, "MAX_FILE_BYTES", 5)
    (root / "big").write_text("0123456789")
    await run_in_project("1", "echo x > big; seq 100 > new", 20, print)
    assert "Could not put back big" in undo().output
    assert os.listdir(root) == ["big"]


def test_what_a_killed_command_changed_is_found_and_asked_about(root):
    (root / "a.txt").write_text("one")
    begin = f"import pathlib, {checkpoints.__name__} as c; c.Checkpoints(pathlib.Path()).before_command('1')"
    subprocess.run([sys.executable, "-c", begin], check=True)
    (root / "a.txt").write_text("half")
    assert "overwrite later changes to a.txt" in str(undo().exception)
    undo("--force")
    assert (root / "a.txt").read_text() == "one"


def test_old_turns_and_their_contents_are_dropped(root, home, monkeypatch):
    monkeypatch.setattr(checkpoints, "KEPT_TURNS", 2)
    (root / "a.txt").write_text("0")
    for turn in range(13):
        edit(root, str(turn), "a.txt", str(turn), str(turn + 1))
    assert len(list(home.glob("data/checkpoints/*/blobs/*"))) == 4
    while not undo().exception:
        pass
    assert (root / "a.txt").read_text() == "10"


def test_a_checkpoint_of_format_1_opens(root):
    (root / "a.txt").write_text("two\n")
    (root / "a.txt").chmod(0o644)
    shutil.copytree(Path(__file__).with_name("format_1"), Checkpoints(root)._home)
    undo()
    assert (root / "a.txt").read_text() == "one\n"


KILLED = """
import os, shutil, signal, sys
from pathlib import Path
from lessy_tui.features.code.changes import plan_edit
from lessy_tui.features.code.checkpoints import Checkpoints
from lessy_tui.features.code.reading import project
from lessy_tui.features.code.undo import plan_undo, take_back

def work(left):
    def count(event, arguments):
        nonlocal left
        if event in ("os.rename", "os.remove", "os.chmod") or (event == "open" and arguments[1] == "w"):
            left -= 1
            if left == 0:
                os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(count)
    for name, old, new in (("a.txt", "one", "two"), ("b.txt", "one", "two"), ("a.txt", "two", "three")):
        Checkpoints(Path.cwd()).write("1", plan_edit(project(), (), name, old, new))
    take_back(Path.cwd(), plan_undo(Path.cwd()), False)

plan_edit(project(), (), "0/a.txt", "one", "two")
for moment in range(1, 200):
    shutil.copytree("0", str(moment))
    if not os.fork():
        os.chdir(str(moment))
        work(moment)
        os._exit(0)
    if not os.WIFSIGNALED(os.wait()[1]):
        break
"""


def test_a_kill_at_any_write_leaves_each_file_old_or_new_and_undo_finishes(root, monkeypatch):
    (root / "0").mkdir()
    for name in ("a.txt", "b.txt"):
        (root / "0" / name).write_text("one")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    subprocess.run([sys.executable, "-B", "-c", KILLED], check=True)
    states = set()
    for folder in root.iterdir():
        states.add(((folder / "a.txt").read_text(), (folder / "b.txt").read_text()))
        monkeypatch.chdir(folder)
        undo()
        assert tree(folder) == tree(root / "0"), folder.name
    assert states == {("one", "one"), ("two", "one"), ("two", "two"), ("three", "two"), ("one", "two")}


async def test_a_moved_file_with_no_copy_is_moved_back(root, monkeypatch):
    monkeypatch.setattr(checkpoints, "MAX_FILE_BYTES", 10)
    (root / "big.csv").write_text("more than ten bytes")
    before = tree(root)
    await run_in_project("1", "mkdir data && mv big.csv data/", 20, print)
    assert "Took back the changes to big.csv" in undo().output
    assert tree(root) == before


async def test_what_was_made_of_a_file_with_no_copy_is_not_deleted(root, monkeypatch):
    monkeypatch.setattr(checkpoints, "MAX_FILE_BYTES", 10)
    (root / "big.csv").write_text("more than ten bytes")
    await run_in_project("1", "gzip big.csv", 20, print)
    assert "Left big.csv.gz" in undo().output
    assert (root / "big.csv.gz").exists()


def test_a_look_at_the_diff_leaves_a_running_commands_record_alone(root):
    (root / "a.txt").write_text("one")
    Checkpoints(root).before_command("1")
    assert "still running" in str(undo("--diff").exception)
    (root / "a.txt").unlink()
    Checkpoints(root).after_command("1")
    undo()
    assert (root / "a.txt").read_text() == "one"
