"""Word, Excel, PowerPoint, OpenDocument and RTF files, read by anydoc. Nothing leaves the machine."""

import re
from collections.abc import Iterator
from itertools import groupby

import anydoc

from lessy_tui.documents import notation
from lessy_tui.documents.document import Block, Document, code_block, only_top_heading, tidy
from lessy_tui.documents.formats import office_marks
from lessy_tui.documents.formats.archive import Archive
from lessy_tui.documents.formats.office_marks import SLIDE, attribute
from lessy_tui.documents.headings import mark_headings
from lessy_tui.documents.tables import check_size, table_blocks
from lessy_tui.errors import LessyError

_NUMBER_STYLES = {"decimal": "1", "lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}
_BY_FOLDER: dict[str, anydoc.Format] = {"word": "docx", "xl": "xlsx", "ppt": "pptx"}
_BY_MEDIA_TYPE: dict[bytes, anydoc.Format] = {b"text": "odt", b"spreadsheet": "ods", b"presentation": "odp"}


def kind_of(archive: Archive) -> anydoc.Format | None:
    if "mimetype" in archive.names:
        return _BY_MEDIA_TYPE.get(archive.read("mimetype").strip().rpartition(b".")[2].removesuffix(b"-template"))
    folders = {name.partition("/")[0] for name in archive.names}
    return next((kind for folder, kind in _BY_FOLDER.items() if folder in folders), None)


def read_packed(archive: Archive, kind: anydoc.Format) -> Document:
    blocks = _blocks(office_marks.marked_archive(archive), kind)
    title = author = ""
    for name in archive.names & {"docProps/core.xml", "meta.xml"}:
        about = archive.xml(name)
        title, author = (tidy(about.findtext(f".//{{*}}{field}") or "") for field in ("title", "creator"))
    if kind in ("pptx", "odp"):
        return Document(_by_slide(blocks), author=author)  # A deck's stored title is often its template's.
    if kind in ("xlsx", "ods"):
        return Document(_by_sheet(blocks, _first_sheet(archive)), title)
    return _text_document(blocks, title, author)


def read_rtf(data: bytes) -> Document:
    return _text_document(_blocks(office_marks.marked_rtf(data), "rtf"), "", "")


def read_binary(data: bytes) -> Document:
    """A file of Office before 2007, or a later one with a password."""
    kind = anydoc.format_from_bytes(data)
    if kind in ("doc", "ppt"):  # anydoc opens these, but would read 10⁶ as 106.
        raise LessyError(f"It is in the old .{kind} format, which Lessy does not read. Save it as .{kind}x.")
    return Document(_by_sheet(_blocks(data, kind), ""))


def _blocks(data: bytes, kind: anydoc.Format | None) -> list[Block]:
    try:
        document = anydoc.to_document(data, kind)
    except anydoc.EncryptedError as error:
        raise LessyError("It needs a password.") from error
    except anydoc.ResourceLimitError as error:
        raise LessyError(f"It is over a limit on size: {error}.") from error
    except anydoc.UnsupportedError as error:
        raise LessyError("It is locked, or of a kind that Lessy does not read.") from error
    except anydoc.ConvertError as error:
        raise LessyError(f"The file is damaged or incomplete: {error}.") from error
    writer = _Writer({note.id: number for number, note in enumerate(document.notes, 1)})
    blocks = list(writer.blocks(document.blocks))
    if document.notes:
        blocks.append(Block("Notes", 1))
        blocks += (Block(f"[^{n}]: {writer.one_line(note.blocks)}") for n, note in enumerate(document.notes, 1))
    return blocks


def _text_document(blocks: list[Block], title: str, author: str) -> Document:
    title = title or only_top_heading(blocks)
    if all(block.kind == "prose" and not block.level for block in blocks):
        blocks = mark_headings([block.text for block in blocks])
    return Document(blocks, title, author)


def _by_slide(blocks: list[Block]) -> list[Block]:
    slides: list[list[Block]] = [[]]
    for block in blocks:
        if block.text == SLIDE:
            slides.append([])
        elif block.text.startswith("> ") and len(slides) > 1 and not slides[-1]:  # Notes follow their slide's mark.
            slides[-2].append(block)
        else:
            slides[-1].append(block)
    result = []
    for number, slide in enumerate(slides, 1):
        title = next((block for block in slide if block.level), None)
        if slide:
            result.append(Block(f"Slide {number}: {title.text}" if title else f"Slide {number}", 1))
            result += (Block(block.text, 0, block.kind) for block in slide if block is not title)
    return result


def _by_sheet(blocks: list[Block], first: str) -> list[Block]:
    """anydoc names the sheets only if there are several."""
    if first and blocks and not blocks[0].level:
        blocks = [Block(first, 1), *blocks]
    return [Block(f"Sheet {block.text}", 1) if block.level else block for block in blocks]


def _first_sheet(archive: Archive) -> str:
    if "xl/workbook.xml" in archive.names:
        sheets = archive.xml("xl/workbook.xml").iter("{*}sheet")
        return next((attribute(sheet, "name") for sheet in sheets if "idden" not in sheet.get("state", "")), "")
    if "content.xml" in archive.names:
        return attribute(archive.xml("content.xml").find(".//{*}table"), "name")
    return ""


def _tidy_cells(line: str) -> str:
    return "\t".join(map(tidy, line.split("\t"))).strip() if "\t" in line else tidy(line)


def _layout(block: Block) -> str:
    if block.text.startswith("  "):
        return "indented"
    return "tabbed" if block.kind == "prose" and "\t" in block.text else ""


def _columns(paragraphs: list[Block]) -> list[Block]:
    """Tabs set out a table if the first line has three columns or more, and no line below has more than it."""
    rows = [line.split("\t") for block in paragraphs for line in block.text.split("\n")]
    if len(rows) > 1 and all(rows[0]) and len(rows[0]) == max(map(len, rows)) > 2:
        return table_blocks(rows)
    return [Block(re.sub("\t+", " ", block.text)) for block in paragraphs]


class _Writer:
    """From anydoc's model and not its Markdown, which leaves merged cells blank and escapes the text."""

    def __init__(self, notes: dict[str, int]) -> None:
        self._notes = notes
        self._cells = self._table_characters = 0

    def blocks(self, blocks: list[anydoc.Block]) -> Iterator[Block]:
        # Indented paragraphs in a row are code or verse, and mean less without their indents.
        for layout, run in groupby(self._each(blocks), _layout):
            if layout == "indented":
                yield Block("\n".join(block.text for block in run), kind="lines")
            elif layout == "tabbed":
                yield from _columns(list(run))
            else:
                yield from run

    def _each(self, blocks: list[anydoc.Block]) -> Iterator[Block]:
        for block in blocks:
            kind = block.kind
            if kind in ("paragraph", "heading") and (text := self._text(block.content or [])):
                yield Block(tidy(text), block.level or 1) if kind == "heading" else Block(text)
            elif kind == "list" and block.list:
                yield Block("\n".join(self._items(block.list)), kind="lines")
            elif kind == "table" and block.table:
                yield from self._table(block.table)
            elif kind == "block_quote":
                for inner in self.blocks(block.blocks or []):
                    yield Block(re.sub("(?m)^", "> ", inner.text), kind="lines")
            elif kind == "code_block":
                yield code_block(block.text or "", block.lang or "")
            elif kind == "math":
                yield Block(f"$${tidy(block.text or '')}$$")

    def one_line(self, blocks: list[anydoc.Block]) -> str:
        return " ".join(block.text for block in self._each(blocks)) if blocks else ""

    def _text(self, content: list[anydoc.Inline]) -> str:
        text = office_marks.resolved(self._inline(content).replace("~~~~", ""))
        lines = [(len(line) - len(line.lstrip(" \t")), _tidy_cells(line)) for line in text.split("\n")]
        return "\n".join((" " * indent if indent > 1 else "") + line for indent, line in lines if line)

    def _inline(self, content: list[anydoc.Inline]) -> str:
        parts = []
        for inline in content:
            kind = inline.kind
            if kind == "text":
                text, style = inline.text or "", inline.style
                parts.append(notation.struck(text) if style and style.strike else text)
            elif kind == "link":
                parts.append(self._inline(inline.content or []))
            elif kind == "math":
                parts.append(f"${inline.text}$")
            elif kind == "line_break":
                parts.append("\n")
            elif kind == "note_ref":
                parts.append(f"[^{self._notes.get(inline.note_id or '', '?')}]")
            elif kind == "checkbox":
                parts.append(f"{notation.checkbox(bool(inline.checked))} ")
            elif kind == "image" and inline.alt:
                parts.append(f" [Picture: {inline.alt}] ")
        return "".join(parts)

    def _items(self, items: anydoc.List) -> Iterator[str]:
        style = _NUMBER_STYLES.get(items.marker)
        for number, item in enumerate(items.items, items.start):
            marker = item.marker_label or (f"{notation.list_number(number, style)}." if style else "-")
            text = "\n".join(block.text for block in self._each(item.blocks))
            yield f"{tidy(marker)} " + text.replace("\n", "\n  ")

    def _table(self, table: anydoc.Table) -> Iterator[Block]:
        grid = table.grid
        if table.kind == "layout" or (len(grid) == 1 and len(grid[0]) == 1):
            for cell in (slot.cell for row in grid for slot in row):
                yield from self._each(cell.blocks if cell else [])
            return
        self._cells += sum(map(len, grid))
        check_size(self._cells)
        rows: list[list[str]] = []
        for slots in grid:
            rows.append([])
            for slot in slots:
                cell = slot.cell
                rows[-1].append(
                    self.one_line(cell.blocks) if cell else rows[slot.origin_row or 0][slot.origin_col or 0]
                )
        for block in table_blocks(rows, table.header_rows):
            self._table_characters += len(block.text)
            check_size(self._cells, self._table_characters)
            yield block
