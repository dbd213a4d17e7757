"""Mail: one message, a mailbox of them, or a page saved as MHTML."""

import email
import email.policy
import re
from collections.abc import Callable
from email.message import EmailMessage, MIMEPart

from lessy_tui.documents.document import MAX_TEXT_BYTES, Block, Document, tidy, tidy_lines
from lessy_tui.documents.formats.html_blocks import blocks_of, pieces_of
from lessy_tui.documents.formats.html_tree import parse, readable
from lessy_tui.errors import LessyError
from lessy_tui.text import decode, with_newlines

_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_MAILBOX_LINE = re.compile(rb"^From \S+ .*\d\d:\d\d.*\n", re.M)
_DEEPEST = 5  # Messages inside messages.

ReadFile = Callable[[bytes, str], Document]


def read_mail(data: bytes, read_file: ReadFile) -> Document:
    """`read_file` reads what is attached."""
    parts = _MAILBOX_LINE.split(data) if data.startswith(b"From ") else [data]
    reader = _Reader(read_file)
    try:
        messages = [email.message_from_bytes(part, policy=email.policy.default) for part in parts if part.strip()]
        if len(messages) == 1:
            (message,) = messages
            return Document(reader.blocks(message), _header(message, "Subject"), _header(message, "From"))
        blocks = []
        for number, message in enumerate(messages, 1):
            blocks += [Block(f"Message {number}: {_header(message, 'Subject')}", 1), *reader.blocks(message)]
    except (ValueError, LookupError, AttributeError, TypeError) as error:  # What `email` raises for a broken header.
        raise LessyError(f"The mail is damaged: {error}.") from error
    return Document(blocks)


class _Reader:
    def __init__(self, read_file: ReadFile) -> None:
        self._read_file = read_file
        self._attached = 0  # Characters.

    def blocks(self, message: EmailMessage, depth: int = 0) -> list[Block]:
        headers = [f"{name}: {value}" for name in _HEADERS if (value := _header(message, name))]
        blocks = [Block("\n".join(headers), kind="lines")] if headers else []
        return blocks + self._part(message, depth)

    def _part(self, part: MIMEPart, depth: int) -> list[Block]:
        kind, name = part.get_content_type(), tidy(part.get_filename() or "")
        if kind in ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"):
            raise LessyError("The mail is encrypted or sealed, so its text cannot be read.")
        if kind == "message/rfc822" and depth < _DEEPEST:
            return [Block("Attached message", 2), *self.blocks(part.get_content(), depth + 1)]
        if kind == "multipart/alternative":  # The last is the richest, and keeps the columns of tables.
            choices = (self._part(each, depth) for each in reversed(list(part.iter_parts())))
            return next(filter(None, choices), [])
        if part.is_multipart():
            return [block for each in part.iter_parts() for block in self._part(each, depth)]
        if name:
            return self._attachment(name, part)
        if kind == "text/html":
            return blocks_of(pieces_of(readable(parse(_text(part)))))
        if kind == "text/plain":
            paragraphs = tidy_lines(_text(part)).split("\n\n")
            return [Block(paragraph.strip("\n"), kind="lines") for paragraph in paragraphs if paragraph.strip()]
        return self._attachment(kind, part) if part.get_content_maintype() == "application" else []

    def _attachment(self, name: str, part: MIMEPart) -> list[Block]:
        try:
            document = self._read_file(_bytes(part), name)
        except LessyError as error:
            return [Block(f"Attachment {name} was not read. {error}")]
        self._attached += sum(len(block.text) for block in document.blocks)
        if self._attached > MAX_TEXT_BYTES:
            raise LessyError(f"Its attachments expand to more than {MAX_TEXT_BYTES // 1024**2} MB, which is the limit.")
        inner = [Block(block.text, block.level + 2 if block.level else 0, block.kind) for block in document.blocks]
        return [Block(f"Attachment {name}", 2), *inner]


def _header(message: EmailMessage, name: str) -> str:
    return tidy(str(message.get(name, "")))


def _bytes(part: MIMEPart) -> bytes:
    if encoding := part.get("Content-Transfer-Encoding"):  # With a space after its name, base64 is not decoded.
        part.replace_header("Content-Transfer-Encoding", encoding.strip())
    data = part.get_payload(decode=True)
    return data if isinstance(data, bytes) else b""


def _text(part: MIMEPart) -> str:
    try:
        return with_newlines(_bytes(part).decode(part.get_content_charset() or "ascii"))
    except LookupError, UnicodeDecodeError:  # The label is missing or wrong.
        return decode(_bytes(part))
