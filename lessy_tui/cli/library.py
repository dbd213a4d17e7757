"""`lessy library`."""

import asyncio
import json
import os
import shutil
import sys
import textwrap
from collections.abc import Awaitable, Callable
from contextlib import ExitStack

import click

from lessy_tui.cli.library_report import Reporter
from lessy_tui.errors import LessyError
from lessy_tui.features.library.database import collection_names
from lessy_tui.features.library.naming import find_books
from lessy_tui.features.library.records import DEFAULT_COLLECTION, Passage, parse_ref
from lessy_tui.features.library.reports import Report
from lessy_tui.features.library.shelf import EmptyLibrary, has_books, open_shelf
from lessy_tui.settings.config import Config
from lessy_tui.settings.config_file import load_config
from lessy_tui.text import counted, one_line, printable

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
    """Index documents, mail and code: files, folders of them, and URLs.

    A folder is followed from then on, so searches see its changes. Run it again to go on after an interruption.
    """
    from lessy_tui.features.library import indexing

    with Reporter() as report:
        _with_embedder(
            collection, yes, report, lambda config: indexing.add(config, collection, [*targets], report, language)
        )


@command.command()
@collection_option
@yes_option
def update(collection: str, yes: bool) -> None:
    """Read all that has changed in the collection's folders and files. A search does so for a few seconds only."""
    from lessy_tui.features.library import updating

    if not asyncio.run(has_books(collection)):
        raise EmptyLibrary(collection)
    with Reporter() as report:
        _with_embedder(collection, yes, report, lambda config: updating.update(config, collection, report))
    with open_shelf(collection) as shelf:
        waiting = len(shelf.unembedded())
    rest = f" With no embedder, {counted(waiting, 'book')} can be found by keywords only." if waiting else ""
    click.echo(one_line(f"The collection `{collection}` is up to date.{rest}"), err=True)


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
    if not asyncio.run(has_books(collection)):
        raise EmptyLibrary(collection)
    from lessy_tui.features.library.search import search

    text = " ".join(query)
    with Reporter(quiet=True) as report:
        hits = _with_embedder(
            collection,
            yes,
            report,
            lambda config: search(config, collection, text, limit, source or "", report),
            needs_server=False,
        )
    if not hits:
        click.echo("No passage has these words.", err=True)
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
    from lessy_tui.features.library import watched

    empty = True
    for name in [collection] if collection else collection_names():
        with open_shelf(name) as shelf:
            books, embedder, folders = shelf.books(), shelf.embedder_name(), watched.folders(shelf)
        empty = empty and not books
        if as_json:
            for book in books:
                about = {"source": book.name, "title": book.title, "author": book.author, "passages": book.size}
                click.echo(json.dumps(about | {"origin": book.origin, "collection": name, "embedder": embedder}))
        elif books:
            click.echo(one_line(f"{name} (embedded with {embedder})" if embedder else f"{name} (keywords only)"))
            for folder in folders:
                click.echo(one_line(f"Follows {folder.path}", 500))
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
    """Take books out of the library, by title, file name, path or URL. Their files stay.

    A folder that is named is no longer followed.
    """
    if not names and not every:
        raise click.UsageError("Name a book, or give --all.")
    from lessy_tui.features.library import indexing, watched

    with open_shelf(collection) as shelf:
        books, followed = shelf.books() + shelf.unfinished(), [folder.path for folder in watched.folders(shelf)]
        if not books and not followed:
            raise EmptyLibrary(collection)
        origins = set() if names else {book.origin for book in books}
        paths = [os.path.realpath(os.path.expanduser(name)) for name in names] or followed
        for name, path in zip(names, paths, strict=False):
            if path in followed and not any(watched.is_under(book.origin, path) for book in books):
                continue
            matched = {book.origin for book in find_books(books, path if path in followed else name, guess=False)}
            if len(matched) > 1 and not every:
                choices = "".join(f"\n  {origin}" for origin in sorted(matched)[:20])
                raise LessyError(f"`{name}` matches {len(matched)} books. Name one of them, or add --all:{choices}")
            origins |= matched
        chosen = [book for book in books if book.origin in origins]
        indexing.remove(shelf, load_config(), chosen)
        forgotten = [folder for path in paths for folder in watched.forget(shelf, path)]
    for folder in forgotten:
        click.echo(one_line(f"No longer following {folder}", 500))
    for book in {book.origin: book for book in chosen}.values():
        click.echo(one_line(f"Removed {book.label} [{book.name}]", 500))


def _print(passage: Passage, as_json: bool, **more: float) -> None:
    book = passage.book
    if as_json:
        place = {"title": book.title, "chapter": passage.chapter or None, "page": passage.page or None}
        fields = {"source": book.name, "id": passage.id, **place, "citation": passage.citation, **more}
        fields["modified"] = book.date or None
        click.echo(json.dumps(fields | {"text": passage.text}))
        return
    click.secho(f"{one_line(passage.citation)}  [{one_line(book.version)}, id {passage.id}]", bold=True)
    width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else sys.maxsize
    for line in filter(None, printable(passage.text).split("\n")):
        click.echo(textwrap.fill(line, width, initial_indent="  ", subsequent_indent="  "))
    click.echo()


def _with_embedder[T](
    collection: str, yes: bool, report: Report, job: Callable[[Config], Awaitable[T]], needs_server: bool = True
) -> T:
    """Runs `job` on a server, with an offer to mend what is wrong with its embedder."""
    from lessy_tui.backends.server import ModelMissing
    from lessy_tui.cli.consent import agreed, can_ask
    from lessy_tui.cli.first_run import ready_server
    from lessy_tui.features.library.embedder import embedding_model, embedding_server
    from lessy_tui.features.library.remedies import with_remedies

    async def agree(question: str, problem: LessyError) -> bool:
        if isinstance(problem, ModelMissing) and not yes and not can_ask():
            return False
        return agreed(question, yes, f"{problem}\nWith --yes, Lessy would do that now and go on.")

    config = load_config()
    with ExitStack() as held:
        if embedding_model(config):
            own = config.model_copy(update={"backend": embedding_server(config)})
            try:
                backend = held.enter_context(ready_server(own, yes=yes, chat=False)).backend
            except LessyError:
                if needs_server:
                    raise
            else:
                config = config.model_copy(
                    update={"embedding_backend" if config.embedding_backend else "backend": backend}
                )
        return asyncio.run(with_remedies(config, collection, job, agree, report))
