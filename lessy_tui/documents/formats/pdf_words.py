"""The words of a PDF page with their places, as PDFium gives them. The caller holds PDFium's lock."""

import ctypes
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pypdfium2 as pdfium
from pypdfium2 import raw

from lessy_tui.documents import notation

_SOFT_HYPHENS = "\x02\ufffe"  # PDFium's marks for a hyphen that ends a line.
_TOKEN = re.compile(rf"[^\s{_SOFT_HYPHENS}]+[{_SOFT_HYPHENS}]?")
_DIGIT = re.compile(r"\d")
_FIXED_WIDTH = re.compile(rb"(?i)courier|mono(?!type)|consol|menlo|cmtt")
_SMALLER = 0.88
_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_FILLED = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_PASSWORD_FLAG = 1 << 13


@dataclass(slots=True)
class Word:
    text: str
    left: float
    right: float
    baseline: float
    height: float  # Of its font.
    index: int = -1  # Of its first character on the page.

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2


Line = list[Word]


class PageWords:
    def __init__(self, page: pdfium.PdfPage) -> None:
        self._page, self._text_page = page, page.get_textpage()
        self._handle = self._text_page.raw
        self._box, self._x, self._y = raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()

    def lines(self) -> list[Line]:
        """In the order that the file stores them, with powers and indices marked, and the values of its form."""
        text = self._characters()
        lines: list[Line] = []
        end, after_script = 0, False
        for token in _TOKEN.finditer(text):
            gap = text[end : token.start()]
            breaks = not lines or "\n" in gap or text[end - 1] in _SOFT_HYPHENS
            end = token.end()
            for number, word in enumerate(self._runs(token)):
                last = lines[-1][-1] if lines else None
                if last and (script := _as_script(word, last, text)):
                    last.text, last.right, after_script = last.text + script, word.right, True
                    continue
                # PDFium breaks the line after a power, though the text goes on.
                goes_on = last is not None and after_script and _follows(word, last)
                if last and (number or (goes_on and word.left - last.right < 0.1 * last.height and " " not in gap)):
                    last.text, last.right = last.text + word.text, word.right
                elif breaks and not goes_on:
                    lines.append([word])
                else:
                    lines[-1].append(word)
                after_script = False
        for value, name, top in self._form_values():
            _place(value, name, top, lines)
        return lines

    def is_fixed_width(self, word: Word) -> bool:
        name = ctypes.create_string_buffer(128)
        raw.FPDFText_GetFontInfo(self._handle, word.index, name, len(name), None)
        return bool(_FIXED_WIDTH.search(name.value))

    def _characters(self) -> str:
        """One for each index that PDFium knows."""
        count = self._text_page.count_chars()
        text: str = self._text_page.get_text_range() if count > 0 else ""
        if len(text) == count:
            return text
        return "".join(chr(min(raw.FPDFText_GetUnicode(self._handle, i), 0x10FFFF) or 32) for i in range(count))

    def _character(self, index: int, text: str) -> Word:
        box = self._box
        raw.FPDFText_GetLooseCharBox(self._handle, index, box)
        raw.FPDFText_GetCharOrigin(self._handle, index, self._x, self._y)
        return Word(text, box.left, box.right, self._y.value, max(box.top - box.bottom, 1), index)

    def _runs(self, token: re.Match[str]) -> list[Word]:
        """The token, cut where its baseline moves. Most are level, and only their ends are measured."""
        text = token[0][:-1] + "-" if token[0][-1] in _SOFT_HYPHENS else token[0]
        whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # A pair of halves has two indexes.
        first = self._character(token.start(), whole)
        last = self._character(token.end() - 1, "") if len(text) > 1 else first
        is_level = abs(first.baseline - last.baseline) < 0.05 * first.height
        if len(whole) != len(text) or (is_level and not _DIGIT.search(text, 1, len(text) - 1)):
            first.right = last.right
            return [first]
        runs: list[Word] = []
        for index, letter in enumerate(text, token.start()):
            character = self._character(index, letter)
            if runs and abs(character.baseline - runs[-1].baseline) < 0.05 * character.height:
                runs[-1].text, runs[-1].right = runs[-1].text + letter, character.right
            else:
                runs.append(character)
        return runs

    def _form_values(self) -> Iterator[tuple[Word, str, float]]:
        """What is filled in or typed onto the page, with the field's name and its top."""
        for index in range(raw.FPDFPage_GetAnnotCount(self._page)):
            note, box = raw.FPDFPage_GetAnnot(self._page, index), raw.FS_RECTF()
            value, name = self._value(note)
            raw.FPDFAnnot_GetRect(note, box)
            raw.FPDFPage_CloseAnnot(note)
            if value.strip():
                bottom, top = sorted((box.bottom, box.top))
                yield Word(" ".join(value.split()), box.left, box.right, bottom, min(top - bottom, 12)), name, top

    def _value(self, note: object) -> tuple[str, str]:
        subtype, form = raw.FPDFAnnot_GetSubtype(note), self._page.formenv
        if raw.FPDFAnnot_GetFlags(note) & raw.FPDF_ANNOT_FLAG_HIDDEN:
            return "", ""
        if subtype == raw.FPDF_ANNOT_FREETEXT:
            return _string(raw.FPDFAnnot_GetStringValue, note, b"Contents"), ""
        if subtype != raw.FPDF_ANNOT_WIDGET or not form:
            return "", ""
        kind = raw.FPDFAnnot_GetFormFieldType(form, note)
        name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, note)
        name = name or _string(raw.FPDFAnnot_GetFormFieldName, form, note)
        if kind in _TICKED:
            return notation.checkbox(raw.FPDFAnnot_IsChecked(form, note)), name
        if kind in _FILLED and not raw.FPDFAnnot_GetFormFieldFlags(form, note) & _PASSWORD_FLAG:
            return _string(raw.FPDFAnnot_GetFormFieldValue, form, note), name
        return "", ""


def _string(getter: Callable[..., int], *arguments: object) -> str:
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace")


def _follows(word: Word, last: Word) -> bool:
    return abs(word.baseline - last.baseline) < 0.2 * last.height and word.left > last.right - last.height


def _as_script(word: Word, last: Word, page_text: str) -> str:
    """`word` as a power or an index of `last`, if it is smaller, off the line and right beside it."""
    if word.height > _SMALLER * last.height or abs(word.left - last.right) > 0.2 * last.height:
        return ""
    end = word.index + len(word.text)
    following = page_text[end : end + 3].lstrip("\r\n")
    rise = (word.baseline - last.baseline) / last.height
    if 0.15 < rise < 0.7:
        return notation.raised(word.text, following)
    return notation.lowered(word.text, following) if -0.5 < rise < -0.06 else ""


def _place(value: Word, name: str, top: float, lines: list[Line]) -> None:
    """In the line that runs through its box, or else under the nearest line above, with its name."""
    beside = [line for line in lines if value.baseline - 2 <= line[0].baseline <= top - 2]
    if beside:
        line = min(beside, key=lambda line: min(abs(value.left - word.right) for word in line))
        value.baseline = line[0].baseline
        line.insert(sum(word.left < value.left for word in line), value)
        return
    value.text = f"{name}: {value.text}" if name else value.text
    above = [index for index, line in enumerate(lines) if line[0].baseline > value.baseline]
    nearest = min(reversed(above), key=lambda index: lines[index][0].baseline, default=-1)
    lines.insert(nearest + 1, [value])
