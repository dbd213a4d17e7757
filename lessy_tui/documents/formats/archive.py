"""The ZIP container of EPUB and office files, with a limit on what it may expand to."""

import io
import zipfile
import zlib

from lxml import etree

from lessy_tui.documents.document import MAX_TEXT_BYTES, within_tag_limit
from lessy_tui.errors import LessyError


class Archive:
    def __init__(self, data: bytes) -> None:
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise LessyError("The file is damaged or cut short: it does not open as a ZIP archive.") from error
        self.names = set(self._zip.namelist())
        self._read: set[str] = set()
        self._expanded = 0

    def reserve(self, names: list[str]) -> None:
        """Refuses, before any work is done, if these parts would pass the limit."""
        if (
            self._expanded + sum(self._part(name).file_size for name in names if name not in self._read)
            > MAX_TEXT_BYTES
        ):
            raise LessyError(f"Its text expands to more than {MAX_TEXT_BYTES // 1024**2} MB, which is the limit.")

    def read(self, name: str) -> bytes:
        self.reserve([name])
        part = self._part(name)
        if name not in self._read:
            self._read.add(name)
            self._expanded += part.file_size
        try:
            with self._zip.open(part) as stream:
                return stream.read(part.file_size)  # A bounded read: the stated size may be a lie.
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
            raise LessyError(f"Its part {name} cannot be read: {error}") from error

    def xml(self, name: str) -> etree._Element:
        return self.parsed(name, self.read(name))

    @staticmethod
    def parsed(name: str, data: bytes) -> etree._Element:
        try:
            return etree.fromstring(within_tag_limit(data).lstrip(), etree.XMLParser(resolve_entities=False))
        except etree.XMLSyntaxError as error:
            raise LessyError(f"Its part {name} is damaged: {error.msg}") from error

    def _part(self, name: str) -> zipfile.ZipInfo:
        if name not in self.names:
            raise LessyError(f"The file is incomplete: it has no {name}.")
        part = self._zip.getinfo(name)
        if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise LessyError(f"Its part {name} is compressed in a way that its format does not allow.")
        return part
