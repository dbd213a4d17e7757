import pytest

from lessy_tui.core import events as ev
from lessy_tui.core.approvals import approval_for
from lessy_tui.core.tool import ToolError
from lessy_tui.features.code.editing import edit_file, write_file
from lessy_tui.features.code.reading import read_file
from lessy_tui.features.code.syntax import syntax_error

CODE = "class A:\n    def f(self, x):\n        if x:\n            return x + 1\n\n        return 0\n"


@pytest.fixture
def edit(root, context):
    async def apply(data, old, new, name="a.py"):
        (root / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        await edit_file.run(context(), {"path": name, "old": old, "new": new})
        return (root / name).read_bytes()

    return apply


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("x + 1", "x + 2"),
        ("return x+1 ", "return x + 2"),
        ("return x+1", "            return x + 2"),
        ("if x:\n    return x + 1", "if x:\n    return x + 2"),
        ("if x:\n\treturn x + 1\n", "if x:\n\treturn x + 2\n"),
        ("3:         if x:\n4:             return x + 1", "3:         if x:\n4:             return x + 2"),
        ("4:             return x + 1", "            return x + 2"),
        ("        if x:\r\n            return x + 1", "        if x:\r\n            return x + 2"),
        ("  return x + 1\nreturn 0", "  return x + 2\n\nreturn 0"),
    ],
)
async def test_spacing_indents_and_line_numbers_are_forgiven(edit, old, new):
    assert await edit(CODE, old, new) == CODE.replace("+ 1", "+ 2").encode()


async def test_added_lines_take_the_files_indent(edit):
    assert b"        y = 0\n        return y\n" in await edit(CODE, "return 0", "y = 0\nreturn y")
    tabs = await edit("def f(x):\n\treturn x\n", "    return x", "    if x:\n        return 1\n    return x")
    assert tabs == b"def f(x):\n\tif x:\n\t\treturn 1\n\treturn x\n"


@pytest.mark.parametrize(
    ("name", "text", "old", "new", "cause"),
    [
        ("a.py", CODE, "return", "yield", "more than once, at lines 4, 6"),
        ("a.py", "if a:\n    x = 1\nx  = 1\n", "x=1", "x = 2", "more than once, at lines 2, 3"),
        ("a.txt", "aaa", "aa", "b", "more than once"),
        ("a.py", CODE, "return x + one", "pass", r"nearest lines are:\n3: .*\n4: +return x \+ 1"),
        ("a.py", CODE, "if x:", "if x", "break the syntax of a.py .line 3"),
        ("a.py", CODE, "", "pass", "`old` is empty"),
        ("a.py", CODE, "x + 1", "x + 1", "as it is"),
        ("a.json", '{"a": 1}', "1", "1,", "break the syntax"),
        ("a.ts", "function f(a: number) { return a; }", "a; }", "a;", "break the syntax"),
        ("a.go", "package a\nfunc F() int { return 1 }\n", "return 1", "return (1", "break the syntax"),
        ("a.txt", "key = 1", "1", "[key removed]", "stands for a secret"),
        (".env", "A=1", "1", "2", "may hold secrets"),
        ("../outside.txt", "1", "1", "2", "outside"),
    ],
)
async def test_a_refused_edit_changes_nothing(root, edit, name, text, old, new, cause):
    with pytest.raises(ToolError, match=cause):
        await edit(text, old, new, name)
    assert (root / name).read_text() == text


async def test_broken_and_newer_syntax_can_be_edited(edit):
    assert await edit("x = (\ny = (\n", "x = (", "x = 1") == b"x = 1\ny = (\n"
    assert await edit("def f(x): ...\n", "f(x)", "f[T](x: T)") == b"def f[T](x: T): ...\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
async def test_encoding_and_line_ends_are_kept(edit, encoding, end):
    text = "Le café était très fréquenté à Noël.\none\nlast".replace("\n", end)
    changed = await edit(text.encode(encoding), "one", "thé\ntwo", "a.txt")
    assert changed == text.replace("one", f"thé{end}two").encode(encoding)


async def test_mixed_line_ends_a_stray_byte_and_the_mode_are_kept(root, edit):
    data = "é ü ñ → café naïve\r\nb\nc\r\n".encode() + b"\xff\n"
    (root / "a.txt").touch()
    (root / "a.txt").chmod(0o775)
    assert await edit(data, "b\n", "B\n", "a.txt") == data.replace(b"\nb\n", b"\nB\n")
    assert (root / "a.txt").stat().st_mode & 0o777 == 0o775


async def test_a_file_must_be_as_it_was_read(root, context):
    ctx, file = context(), root / "a.py"
    file.write_text("x = 1\n")
    with pytest.raises(ToolError, match="has not been read"):
        await write_file.run(ctx, {"path": "a.py", "content": "y = 1\n"})
    ctx.events = [ev.State((await read_file.run(ctx, {"path": "a.py"})).state)]
    file.write_text("x = 1\nmine = 2\n")
    for tool, arguments in ((write_file, {"content": "y = 1\n"}), (edit_file, {"old": "x = 1", "new": "x = 2"})):
        with pytest.raises(ToolError, match="changed since it was read"):
            await tool.run(ctx, {"path": "a.py", **arguments})
    assert file.read_text() == "x = 1\nmine = 2\n"


async def test_what_was_approved_is_what_is_written(root, context):
    ctx, arguments = context(), {"path": "a.txt", "old": "one", "new": "t\x1b[8mwo"}
    (root / "a.txt").write_text("one\n")
    approval = await approval_for(edit_file, ctx, arguments)
    assert (approval.kind, approval.language, approval.choices) == ("edit", "diff", ("no", "once", "session"))
    assert approval.detail.endswith("-one\n+t\\x1b[8mwo\n")
    (root / "a.txt").write_text("one\nsaved while the question was open\n")
    with pytest.raises(ToolError, match="changed since"):
        await edit_file.run(ctx, arguments)


async def test_a_miss_quotes_the_file_only_after_a_yes_to_reading(root, context):
    (root / "a.txt").write_text("private\n")
    assert (await approval_for(edit_file, context(), {"path": "a.txt", "old": "x", "new": "y"})).kind == "folder"


@pytest.mark.parametrize("path", [".git/hooks/pre-commit", ".env", "../new.txt", "away/new.txt", "dangling"])
async def test_no_file_is_made_where_none_may_be_read(root, context, path):
    (root / "away").symlink_to("..")
    (root / "dangling").symlink_to("../new.txt")
    with pytest.raises(ToolError):
        await write_file.run(context(), {"path": path, "content": "x"})
    assert not (root / path).exists()


@pytest.mark.parametrize("source", ["lazy import json\n", "flat = [*row for row in rows]\n", "a = {**d for d in ds}\n"])
def test_the_syntax_of_a_newer_python_is_not_refused(source):
    assert syntax_error("a.py", source) == ""
    assert syntax_error("a.py", "lazy import\n").startswith("line 1")


async def test_an_added_line_takes_the_indent_that_the_model_left_out(edit):
    assert await edit("db:\n  port: 80\n", "port: 80", "port: 80\nhost: h", "a.yaml") == b"db:\n  port: 80\n  host: h\n"
