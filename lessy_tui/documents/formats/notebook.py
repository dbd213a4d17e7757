"""Jupyter notebooks: their text, their code, and what it printed."""

import re

import msgspec

from lessy_tui.documents.document import Block, Document, code_block, only_top_heading
from lessy_tui.documents.formats.html_blocks import blocks_of, pieces_of
from lessy_tui.documents.formats.html_tree import parse, readable
from lessy_tui.documents.formats.markdown import markdown_blocks
from lessy_tui.errors import LessyError

Text = str | list[str]


class _Data(msgspec.Struct):
    plain: Text = msgspec.field(default="", name="text/plain")
    html: Text = msgspec.field(default="", name="text/html")
    markdown: Text = msgspec.field(default="", name="text/markdown")


class _Output(msgspec.Struct):
    text: Text = ""
    data: _Data = msgspec.field(default_factory=_Data)
    ename: str = ""
    evalue: str = ""


class _Cell(msgspec.Struct):
    cell_type: str
    source: Text = ""
    outputs: list[_Output] = []


class _Language(msgspec.Struct):
    name: str = ""


class _Metadata(msgspec.Struct):
    language_info: _Language = msgspec.field(default_factory=_Language)


class _Notebook(msgspec.Struct):
    cells: list[_Cell]
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)


def read_notebook(text: str) -> Document:
    try:
        notebook = msgspec.json.decode(text, type=_Notebook)
    except msgspec.DecodeError as error:
        raise LessyError(f"It is not a Jupyter notebook of version 4: {error}.") from error
    language = re.sub(r"[^\w+#-]", "", notebook.metadata.language_info.name)
    blocks: list[Block] = []
    for cell in notebook.cells:
        source = "".join(cell.source)
        if cell.cell_type == "markdown":
            blocks += markdown_blocks(source)
        elif source.strip():
            blocks.append(code_block(source, language))
        for output in cell.outputs:
            blocks += _output_blocks(output)
    return Document(blocks, only_top_heading(blocks))


def _output_blocks(output: _Output) -> list[Block]:
    if "<table" in (html := "".join(output.data.html)):
        return blocks_of(pieces_of(readable(parse(html))))
    if output.data.markdown:
        return markdown_blocks("".join(output.data.markdown))
    printed = f"{output.ename}: {output.evalue}" if output.ename else "".join(output.text or output.data.plain)
    return [code_block(printed, "output")] if printed.strip() else []
