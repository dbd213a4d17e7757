"""The kinds of file that are read, by their names and by how they begin."""

import re

PDF, ZIP, RTF = b"%PDF-", b"PK\x03\x04", b"{\\rtf"
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # Office before 2007.

PROSE = (".txt", ".text", ".rst", ".adoc")
MARKDOWN = (".md", ".markdown", ".mdx", ".qmd", ".rmd")
HTML = (".html", ".htm", ".xhtml")
DELIMITED = (".csv", ".tsv")
MAIL = (".eml", ".mbox", ".mht", ".mhtml")
PACKED = (".pdf", ".epub", ".docx", ".docm", ".xlsx", ".xlsm", ".pptx", ".ppsx", ".odt", ".ods", ".odp")
CODE = (
    *(".py", ".pyi", ".js", ".jsx", ".mjs", ".ts", ".tsx", ".vue", ".svelte", ".css", ".scss", ".c", ".h", ".cc"),
    *(".cpp", ".hpp", ".cs", ".java", ".kt", ".scala", ".go", ".rs", ".zig", ".swift", ".m", ".rb", ".php", ".pl"),
    *(".lua", ".r", ".jl", ".hs", ".ml", ".ex", ".exs", ".erl", ".clj", ".el", ".lisp", ".dart", ".sh", ".bash"),
    *(".zsh", ".ps1", ".bat", ".sql", ".proto", ".tex", ".typ"),
)
SUFFIXES = (*PROSE, *MARKDOWN, *HTML, *DELIMITED, *MAIL, *PACKED, *CODE, ".org", ".ipynb", ".rtf", ".xls")
"""What is taken from a folder."""

DATA = (".json", ".jsonl", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".xml", ".log", ".diff", ".patch")
"""These may hold keys, so they are read only when they are named."""
BUILD_FILES = ("Makefile", "Dockerfile")

REFUSED = {
    ".msg": "an Outlook message. Save it as .eml",
    ".mobi": "a Kindle book. Convert it to EPUB",
    ".azw3": "a Kindle book. Convert it to EPUB",
    ".pages": "a Pages document. Export it as DOCX",
    ".numbers": "a Numbers document. Export it as XLSX",
    ".ps": "PostScript. Convert it to PDF",
    ".eps": "PostScript. Convert it to PDF",
    ".fodt": "flat OpenDocument. Save it as .odt",
    ".svg": "a picture",
}

_HTML_START = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*+<(?:!doctype html|html|head|body)\b", re.I | re.S)
_MAIL_START = re.compile(rb"(?:From .*\n)?(?:[\w-]+:.*\n(?:[ \t].*\n)*+)*?(?:MIME-Version|Message-ID):", re.I)


def starts_as_html(text: str) -> bool:
    return bool(_HTML_START.match(text[:4000]))


def starts_as_mail(data: bytes) -> bool:
    return bool(_MAIL_START.match(data[:20_000]))
