import pytest

from lessy_tui.core.approvals import approval_for
from lessy_tui.core.tool import ToolError
from lessy_tui.documents.attachments import attachments_in
from lessy_tui.errors import LessyError
from lessy_tui.features.code.reading import grep_files, list_files, read_file
from lessy_tui.features.code.secrecy import is_secret_name, without_keys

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
    assert (await approval_for(read_file, ctx, {"path": "a"})).key == str(project.resolve())


@pytest.mark.parametrize("path", [*WITHHELD, "../outside.txt", "out", "up/outside.txt", "alias", "loop", "a\0", "src"])
async def test_what_is_withheld_cannot_be_read(project, context, path):
    with pytest.raises(ToolError):
        await read_file.run(context(), {"path": path})


@pytest.mark.parametrize(
    "name", ["prod.env.local", ".flaskenv", ".dev.vars", "terraform.tfvars.json", ".env~", "site.pem.bak", ".envrc"]
)
def test_variants_of_secret_files_are_secret(name):
    assert is_secret_name(name)


@pytest.mark.parametrize("name", [".env.example", "env.py", "app.env.ts", "secrets.py", "keys.txt", "env", ".venv"])
def test_code_about_secrets_is_not(name):
    assert not is_secret_name(name)


HEADER, FOOTER, BODY = "-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----", "Ab1/" * 16


@pytest.mark.parametrize(
    "text",
    [
        f'if line == "{HEADER}":\n    start = True\nif line == "{FOOTER}":\n    return',
        "hf_gpt2_model_checkpoint = sk-learn-1-pipeline-with-long-name",
        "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, ghp_2",
        "API_TOKEN=${API_TOKEN}\nMAX_TOKENS=1000000",
    ],
)
def test_ordinary_code_is_not_taken_for_a_key(text):
    assert without_keys(text) == text


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\n{BODY}\n{BODY}\nAb1/==\n{FOOTER}",
        f'key = "{HEADER}\\n{BODY}\\nAb1/\\n{FOOTER}"',
        f'key = ("{HEADER}\\n"\n  "{BODY}\\n"\n  "{BODY}")',
        f"{HEADER}\nProc-Type: 4,ENCRYPTED\n\n{BODY}\n{FOOTER}",
        f"token = 'hf_{'Ab1' * 11}x'",
        "export DB_PASSWORD=Ab1-hunter",
    ],
)
def test_a_key_goes_and_the_lines_after_it_stay(text):
    cleaned = without_keys(text + "\nlast = 1")
    assert "Ab1" not in cleaned
    assert cleaned.split("\n")[text.count("\n") + 1] == "last = 1"


async def test_grep_searches_large_files_and_names_those_that_it_skips(project, context, monkeypatch):
    (project / "big.txt").write_text("filler line\n" * 470_000 + "pin\n")
    assert "big.txt:470001: pin" in (await grep_files.run(context(), {"pattern": "^pin"})).text
    monkeypatch.setattr("lessy_tui.features.code.search.MAX_FILE_BYTES", 1_000_000)
    heading, skipped = (await grep_files.run(context(), {"pattern": "^pin"})).text.splitlines()
    assert heading.endswith("but 1 file could not be searched")
    assert skipped.startswith("Not searched: big.txt: It is larger")


async def test_a_cut_file_says_which_lines_it_shows(project, context):
    (project / "long.py").write_text("".join(f"x = {number}\n" for number in range(1, 3001)))
    output = await read_file.run(context(), {"path": "long.py", "start_line": 900, "end_line": 2600})
    heading, *lines, more = output.cut(lambda text: len(text) <= 1000).split("\n")
    last = int(lines[-1].partition(":")[0])
    assert 950 < last < 1000
    assert heading == f"long.py (lines 900-{last} of 3000)"
    assert f"start_line {last + 1}" in more
    one_line = await read_file.run(context(), {"path": "src/app.py", "start_line": 4})
    assert "it has 5,001 characters" in one_line.cut(lambda text: len(text) <= 300)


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
