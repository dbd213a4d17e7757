"""How the library screen words its rows and its status."""

import re

from textual.content import Content

from lessy_tui.features.library.records import Book, Hit, Passage
from lessy_tui.retrieval.words import terms
from lessy_tui.text import one_line
from lessy_tui.ui.dialog import plain
from lessy_tui.ui.library_work import LibraryWork

_BAR = 24
_EXCERPT_WORDS = 12
_PROBLEMS = 3


def book_row(book: Book) -> Content:
    details = " · ".join(filter(None, (book.author, book.name, book.extent)))
    return plain(f" {one_line(book.title)}  ", "bold") + plain(one_line(details), "dim")


def hit_heading(hit: Hit) -> str:
    passage = hit.passage
    return f"{passage.citation} ({passage.book.version})" if hit.has_variant else passage.citation


def hit_row(passage: Passage, query: str, heading: str) -> Content:
    """The heading, over the stretch of the passage that has most of the query's words."""
    wanted, words = set(terms(query)), re.findall(r"\S+", passage.text)
    found = [wanted.intersection(terms(word)) for word in words] if wanted else []
    start = max(
        (index for index, matched in enumerate(found) if matched),
        key=lambda index: len(set().union(*found[index : index + _EXCERPT_WORDS])),
        default=0,
    )
    start = max(0, start - 3)
    shown = words[start : start + 4 * _EXCERPT_WORDS]
    excerpt = Content(" ").join(plain(word, "underline" if wanted.intersection(terms(word)) else "") for word in shown)
    return plain(f" {one_line(heading or passage.book.title)}\n", "bold") + plain("   …" if start else "   ") + excerpt


def status_lines(work: LibraryWork, note: str) -> Content:
    lines = [plain(one_line(problem, 400), "$warning") for problem in work.problems[-_PROBLEMS:]]
    if progress := work.progress:
        bar = ("━" * (_BAR * progress.done // progress.total)).ljust(_BAR, "┄") + " " if progress.total else ""
        lines.append(plain(bar + one_line(str(progress)), "$accent"))
    elif work.summary:
        lines.append(plain(work.summary, "$success"))
    return Content("\n").join([*lines, plain(note, "dim")])
