"""`lessy library`."""

import asyncio
import json
import shutil
import sys
import textwrap
from collections.abc import Awaitable, Callable
from typing import TypeVar

import click

from lessy_tui.cli.library_report import Reporter
from lessy_tui.errors import LessyError
from lessy_tui.features.library.database import collection_names
from lessy_tui.features.library.naming import find_books
from lessy_tui.features.library.records import DEFAULT_COLLECTION, Passage, parse_ref
from lessy_tui.features.library.reports import Report
from lessy_tui.features.library.shelf import EmptyLibrary, open_shelf
from lessy_tui.settings.config import Config
from lessy_tui.settings.config_file import load_config
from lessy_tui.text import one_line, printable

T = TypeVar("T")

collection_option = click.option(
    "-C", "--collection", default=DEFAULT_COLLECTION, show_default=True, metavar="NAME", help="The collection."
)
yes_option = click.option("--yes", is_flag=True, help="Agree to pull the embedder, or to re-index for a new one.")
json_option = click.option("--json", "as_json", is_flag=True, help="One object a line.")


@click.group("library")
def command() -> None:
    """Add, search and remove books."""


@command.command()
@click.argument("targets", metavar="PATH_OR_URL...", nargs=-1, required=True)
@click.option("--language", default="", help="Of scans, if not English, as Tesseract names it: deu, eng+fra.")
@collection_option
@yes_option
def add(targets: tuple[str, ...], language: str, collection: str, yes: bool) -> None:
    """Index text, Markdown, HTML, EPUB, DOCX and PDF files, folders of them, and URLs.

    Books that have not changed are skipped. Run it again to go on after an interruption.
    """
    from lessy_tui.features.library import indexing

    with Reporter() as report:
        _with_embedder(
            collection, yes, report, lambda config: indexing.add(config, collection, [*targets], report, language)
        )


@command.command("import")
@click.argument("source", metavar="CHROMA_FOLDER_OR_URL")
@click.argument("name", required=False)
@collection_option
@yes_option
def import_(source: str, name: str | None, collection: str, yes: bool) -> None:
    """Copy a Chroma collection into the library. The original is left untouched.

    NAME is needed if there are several collections there.
    """
    from lessy_tui.features.library.importing import import_collection

    with Reporter() as report:
        _with_embedder(
            collection, yes, report, lambda config: import_collection(config, collection, source, name, report)
        )


@command.command()
@collection_option
@yes_option
def reindex(collection: str, yes: bool) -> None:
    """Embed a collection again, with the embedding_model of the settings. The book files are not needed."""
    from lessy_tui.features.library import indexing

    with open_shelf(collection) as shelf:
        shelf.some_books()
    with Reporter() as report:
        _with_embedder(collection, yes, report, lambda config: indexing.reindex(config, collection, report))


@command.command()
@click.argument("query", nargs=-1, required=True)
@click.option("-s", "--source", metavar="BOOK", help="Only in this book, or this author's.")
@click.option("-n", "--limit", type=click.IntRange(1, 1000), default=5, show_default=True)
@json_option
@collection_option
@yes_option
def search(query: tuple[str, ...], source: str | None, limit: int, as_json: bool, collection: str, yes: bool) -> None:
    """Find passages by meaning and by words, best first."""
    with open_shelf(collection) as shelf:
        if not shelf.state().passages:
            raise EmptyLibrary(collection)
        within = find_books(shelf.books(), source) if source else None
    from lessy_tui.features.library.search import search

    text = " ".join(query)
    with Reporter(quiet=True) as report:
        hits = _with_embedder(collection, yes, report, lambda config: search(config, collection, text, limit, within))
    for hit in hits:
        _print(hit.passage, as_json, score=round(hit.score, 4))


@command.command()
@click.argument("passage", metavar="ID")
@click.option("--around", type=click.IntRange(0), default=1, show_default=True, help="Passages on each side.")
@json_option
@collection_option
def show(passage: str, around: int, as_json: bool, collection: str) -> None:
    """Print a passage, by its id or by a citation's `library:` address."""
    collection, number = parse_ref(passage, collection)
    with open_shelf(collection) as shelf:
        for each in shelf.around(number, around):
            _print(each, as_json)


@command.command("list")
@click.option("-C", "--collection", metavar="NAME", help="Only this collection.")
@json_option
def list_books(collection: str | None, as_json: bool) -> None:
    """Show the books of every collection."""
    empty = True
    for name in [collection] if collection else collection_names():
        with open_shelf(name) as shelf:
            books, embedder = shelf.books(), shelf.embedder_name()
        empty = empty and not books
        if as_json:
            for book in books:
                about = {"source": book.name, "title": book.title, "author": book.author, "passages": book.size}
                click.echo(json.dumps(about | {"origin": book.origin, "collection": name, "embedder": embedder}))
        elif books:
            click.echo(one_line(f"{name} (embedded with {embedder})"))
            rows = (f"{book.extent:>16}  {one_line(book.label)}  [{one_line(book.name)}]" for book in books)
            click.echo("\n".join(rows))
    if empty:
        click.echo(printable(str(EmptyLibrary(collection or DEFAULT_COLLECTION))), err=True)


@command.command()
@click.argument("names", metavar="BOOK...", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Every book that a name matches; with no name, every book.")
@collection_option
@click.option("--yes", is_flag=True, hidden=True, expose_value=False)
def remove(names: tuple[str, ...], every: bool, collection: str) -> None:
    """Take books out of the library, by title, file name, path or URL. Their files stay."""
    if not names and not every:
        raise click.UsageError("Name a book, or give --all.")
    from lessy_tui.features.library import indexing

    with open_shelf(collection) as shelf:
        if not (books := shelf.books() + shelf.unfinished()):
            raise EmptyLibrary(collection)
        origins = set() if names else {book.origin for book in books}
        for name in names:
            matched = {book.origin for book in find_books(books, name, guess=False)}
            if len(matched) > 1 and not every:
                choices = "".join(f"\n  {origin}" for origin in sorted(matched)[:20])
                raise LessyError(f"`{name}` matches {len(matched)} books. Name one of them, or add --all:{choices}")
            origins |= matched
        chosen = [book for book in books if book.origin in origins]
        indexing.remove(shelf, load_config(), chosen)
    for book in {book.origin: book for book in chosen}.values():
        click.echo(one_line(f"Removed {book.label} [{book.name}]", 500))


def _print(passage: Passage, as_json: bool, **more: float) -> None:
    book = passage.book
    if as_json:
        place = {"title": book.title, "chapter": passage.chapter or None, "page": passage.page or None}
        fields = {"source": book.name, "id": passage.id, **place, "citation": passage.citation, **more}
        click.echo(json.dumps(fields | {"text": passage.text}))
        return
    click.secho(f"{one_line(passage.citation)}  [{one_line(book.name)}, id {passage.id}]", bold=True)
    width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else sys.maxsize
    for paragraph in printable(passage.text).split("\n\n"):
        click.echo(textwrap.fill(paragraph, width, initial_indent="  ", subsequent_indent="  "))
    click.echo()


def _with_embedder(collection: str, yes: bool, report: Report, job: Callable[[Config], Awaitable[T]]) -> T:
    """Runs `job` on a server, with an offer to mend what is wrong with its embedder."""
    from lessy_tui.cli.first_run import agreed, ready_server
    from lessy_tui.features.library.remedies import with_remedies

    async def agree(question: str, problem: LessyError) -> bool:
        return agreed(question, yes, f"{problem}\nWith --yes, Lessy would do that now and go on.")

    with ready_server(load_config(), yes=yes, chat=False) as config:
        return asyncio.run(with_remedies(config, collection, lambda: job(config), agree, report))
