import pytest

from lessy_tui.core.tool import ToolError
from lessy_tui.documents.attachments import attachments_in
from lessy_tui.errors import LessyError
from lessy_tui.features.code.reading import grep_files, list_files, read_file

WITHHELD = [".env", "keys/site.pem", "run.log", "build/out.txt", "src/local.py", ".git/config", "secrets.yaml"]


@pytest.fixture
def project(tmp_path, monkeypatch):
    root = tmp_path / "my project"
    files = {
        ".gitignore": "\ufeff*.log\r\n!keep.log\r\nbuild/\r\n!\r\n",
        "src/.gitignore": "local.py",
        "src/app.py": f"def main(x):\r\n    return 'needle'\r\nKEY = 'ghp_{'a1' * 18}'\r\n" + "a" * 5000 + "!",
        "keep.log": "needle",
        "../outside.txt": "needle",
    }
    for name, text in (files | dict.fromkeys(WITHHELD, "needle")).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    for link, target in {"out": "../outside.txt", "up": "..", "alias": ".env", "loop": "loop"}.items():
        (root / link).symlink_to(target)
    monkeypatch.chdir(root)
    return root


async def test_read_list_and_grep_see_the_same_files(project, context):
    ctx = context()
    listed = (await list_files.run(ctx, {})).text.splitlines()[1:]
    assert listed == [".gitignore", "keep.log", "src/.gitignore", "src/app.py"]
    assert (await list_files.run(ctx, {"glob": "*.py"})).text.splitlines()[1:] == ["src/app.py"]
    found = (await grep_files.run(ctx, {"pattern": "needle"})).text.splitlines()[1:]
    assert found == ["keep.log:1: needle", "src/app.py:2: return 'needle'"]
    read = await read_file.run(ctx, {"path": "src/app.py", "start_line": 2, "end_line": 3})
    assert read.text == "src/app.py (lines 2-3 of 4)\n2:     return 'needle'\n3: KEY = '[key removed]'"
    assert ctx.state["asked"][0].key == str(project.resolve())


@pytest.mark.parametrize("path", [*WITHHELD, "../outside.txt", "out", "up/outside.txt", "alias", "loop", "a\0", "src"])
async def test_what_is_withheld_cannot_be_read(project, context, path):
    with pytest.raises(ToolError):
        await read_file.run(context(), {"path": path})


async def test_nothing_is_read_without_a_yes(project, context):
    with pytest.raises(ToolError, match="not approved"):
        await list_files.run(context(yes=False), {})


@pytest.mark.parametrize(("pattern", "lines"), [("^(a+)+$", 0), ("main(", 1), ("ghp_a", 0), ("^def", 1)])
async def test_any_pattern_ends(project, context, pattern, lines):
    assert (await grep_files.run(context(), {"pattern": pattern})).text.count("\n") == lines


def test_attachments(tmp_path):
    for name, data in {
        "a b.txt": "café\r\n".encode("utf-16"),
        "x.py": b"  x",
        "p.png": b"\x89PNG\r\n",
        "e": b"",
    }.items():
        (tmp_path / name).write_bytes(data)
    found = attachments_in('See @"a b.txt", (@x.py), @p.png and @x.py @e. Not me@x.py or @property.', tmp_path)
    assert [(each.name, each.text, bool(each.image)) for each in found] == [
        ("a b.txt", "café\n", False),
        ("x.py", "  x", False),
        ("p.png", "", True),
        ("e", "", False),
    ]
    for data, cause in ((bytes(range(256)) * 9, "cannot be attached"), (b"a" * 20_000_001, "20 MB")):
        (tmp_path / "bad").write_bytes(data)
        with pytest.raises(LessyError, match=cause):
            attachments_in("@bad", tmp_path)
