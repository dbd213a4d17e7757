"""What the library knows about a book and a passage, and how it cites them."""

import re
from dataclasses import dataclass
from datetime import datetime

from lessy_tui.errors import LessyError
from lessy_tui.text import counted

DEFAULT_COLLECTION = "books"


@dataclass(frozen=True)
class Book:
    id: int
    origin: str  # The absolute path or the URL.
    name: str
    title: str
    author: str
    digest: str
    first: int  # Its passages have the ids from `first` to `last`. An id is never used again.
    last: int
    ready: bool
    embedded: bool = True  # Otherwise it is found by keywords only.
    modified: float | None = None  # When its file was last changed.

    @property
    def date(self) -> str:
        """Empty for a download or an import."""
        try:
            return "" if self.modified is None else f"{datetime.fromtimestamp(self.modified):%Y-%m-%d %H:%M}"
        except OverflowError, OSError, ValueError:
            return ""

    @property
    def version(self) -> str:
        """What tells it from a book that is nearly the same."""
        return f"{self.name}, changed {self.date}" if self.date else self.name

    @property
    def size(self) -> int:
        return self.last - self.first + 1

    @property
    def extent(self) -> str:
        return counted(self.size, "passage")

    @property
    def label(self) -> str:
        return f"{self.title}, by {self.author}" if self.author else self.title


@dataclass(frozen=True)
class Passage:
    id: int
    book: Book
    chapter: str
    page: int
    last_page: int
    text: str

    @property
    def place(self) -> str:
        chapter = re.sub(r"^(?:CHAPTER |(?=(?:\d+|[IVXLC]+)(?::|$)))", "Chapter ", self.chapter)
        chapter = re.sub(r"^(Chapter \w+): [A-Z.'’ ]{8,}[^›]*$", r"\1", chapter)  # A title in capitals is only noise.
        pages = f"page {self.page}" if self.page == self.last_page else f"pages {self.page}–{self.last_page}"
        parts = [part for part in (chapter, pages if self.page else "") if part]
        return ", ".join(parts) or (f"passage {self.id - self.book.first + 1}" if self.book.size > 1 else "")

    @property
    def citation(self) -> str:
        return ", ".join(filter(None, (self.book.title, self.place)))

    def ref(self, collection: str) -> str:
        return f"library:{collection}/{self.id}"


@dataclass(frozen=True)
class Hit:
    passage: Passage
    score: float
    excerpt: str = ""  # The few sentences that fit the query best.
    is_exact: bool = False  # It has the query word for word.
    has_variant: bool = False  # Another hit is from another version of the same text, so the dates matter.


def parse_ref(ref: str, collection: str = DEFAULT_COLLECTION) -> tuple[str, int]:
    """The collection and passage in `library:books/12`. A plain `12` or `id 12` is in `collection`."""
    match = re.fullmatch(r"(?:library:([^/]+)/)?\D{0,12}?(\d{1,18})\W*", ref.strip())
    if not match:
        raise LessyError(f"`{ref}` is not a passage id. Ids are the numbers that a search shows.")
    return match[1] or collection, int(match[2])
