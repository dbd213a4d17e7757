"""Past each stated limit comes a refusal, in a process that may use little memory and time."""

import gzip
import os
import zipfile

import pytest

from tests.support import books
from tests.support.web import site  # noqa: F401

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX resource limits")
CAPPED = """import resource
resource.setrlimit(resource.RLIMIT_DATA, (400_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))"""
ALIASES = "name: Laughs\noptions:\n  a0: &a0 [ha, ha]\n" + "".join(
    f"  a{level + 1}: &a{level + 1} [{', '.join([f'*a{level}'] * 9)}]\n" for level in range(20)
)


def assert_refused(result):
    assert result.returncode == 1
    assert "limit" in result.stdout + result.stderr


def huge(path):
    with path.open("wb") as file:
        file.write(b"name: Huge\n")
        file.truncate(2_000_000_000)
    return path


@pytest.mark.parametrize("text", [ALIASES, "name: Deep\noptions:\n" + "- " * 500_000], ids=["aliases", "depth"])
def test_a_module_that_expands(lessy, ollama, text):
    (lessy.folder / "module.yaml").write_text(text)
    assert_refused(lessy("run", "-m", "module.yaml", "Go", before=CAPPED))


def test_a_huge_file_wherever_it_is_given(lessy, ollama):
    for name in ("huge.yaml", "huge.txt"):
        huge(lessy.folder / name)
    for command in (["modules", "check", "huge.yaml"], ["run", "Read @huge.txt"], ["library", "add", "huge.txt"]):
        assert_refused(lessy(*command, before=CAPPED))
    with (lessy.folder / "huge.txt").open("rb") as piped:
        assert_refused(lessy("run", stdin=piped, before=CAPPED))
    with (lessy.folder / "huge.txt").open("rb") as piped:
        assert_refused(lessy("tool", "roll_dice", "-", stdin=piped, before=CAPPED))
    assert not ollama.chats


def test_a_download_that_expands_or_never_ends(lessy, home, site):  # noqa: F811
    def endless(request):
        request.reply("", "text/plain")
        while True:
            request.wfile.write(b"a" * 1_000_000)

    (home / "config.yaml").write_text("web: {allow_hosts: [127.0.0.1]}")
    site.routes["/endless"] = endless
    site.add("/packed", gzip.compress(b"a" * 500_000_000, 1), content_encoding="gzip")
    site.add("/dense", "<p>a</p>" * 3_000_000)
    for path in ("/endless", "/packed", "/dense"):
        assert_refused(lessy("tool", "web_fetch", f'{{"url": "{site.url}{path}"}}', before=CAPPED))


@pytest.mark.parametrize(
    ("name", "data", "part"),
    [
        ("a.epub", books.epub({"a.xhtml": "A"}), "book/a.xhtml"),
        ("a.docx", books.docx(""), "word/document.xml"),
    ],
    ids=["epub", "docx"],
)
@pytest.mark.parametrize("tags", [30_000_000, 12_000_000])
def test_a_book_that_expands(lessy, ollama, name, data, part, tags):
    (small := lessy.folder / "small.zip").write_bytes(data)
    with zipfile.ZipFile(small) as old, zipfile.ZipFile(lessy.folder / name, "w", zipfile.ZIP_DEFLATED, True, 1) as new:
        for each in old.namelist():
            new.writestr(each, b"<p/>" * tags if each == part else old.read(each))
    assert_refused(lessy("library", "add", name, before=CAPPED))
    assert_refused(lessy("run", f"Read @{name}", before=CAPPED))


def test_a_write_that_fails_leaves_no_half_file(lessy, home):
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    result = lessy("modules", "new", "Scout", before=no_room)
    assert result.returncode == 1 and "scout.yaml: File too large." in result.stderr
    assert not list((home / "modules").iterdir())
