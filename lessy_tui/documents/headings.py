"""Chapter headings in text that has no markup."""

import re

from lessy_tui.documents.document import PAGE_TURN, Block

_ROMAN = r"(?=[IVXLC])C{0,3}(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3})"
_SPELLED = (
    r"(?:the )?(?:(?:twenty|thirty|forty|fifty|sixty)[- ]?)?"
    r"(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen(?:th)?|twenty|thirty|forty|fifty"
    r"|first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|eleventh|twelfth|\w+tieth|last)"
)
_NUMBERED = re.compile(
    r"(?i:(?P<part>book|part|volume|act|livre|teil)|chapter|letter|canto|stave|scene|section|appendix"
    rf"|chapitre|kapitel|cap[ií]tulo|capitolo|глава) (?i:\d{{1,3}}|{_ROMAN}|{_SPELLED}|[A-F])\b(?P<rest>.*)"
)
_BARE = re.compile(rf"(?:\d{{1,3}}|{_ROMAN})\.?")
_OTHER = re.compile(
    r"(?i:(?:the )?(?:prologue|epilogue|preface|foreword|afterword|introduction|conclusion|contents)[.:]?)"
    rf"|{_ROMAN}\.(?: |--|—)(?![A-Z]\.)[A-Z][^.]{{2,60}}(?<![a-z]\.)"
    r"|第[\d一二三四五六七八九十百千零〇]+[章回卷節节].{0,30}"
)
_ENDS_AS_PROSE = re.compile(r"(?:[a-z]\.|[,;:!?”\"’)\]—-])$")
_CONTENTS_ENTRY_CHARS = 150


def heading_level(line: str) -> int:
    """1 for a part, 2 for a chapter, 0 for any other line."""
    if len(line) > 90 or line[:1].islower():
        return 0
    if numbered := _NUMBERED.fullmatch(line):
        rest = numbered["rest"].strip()
        is_prose = rest[:1].islower() or rest[:1] in (",", "'", "’")
        return 0 if is_prose else 1 if numbered["part"] else 2
    return 2 if _BARE.fullmatch(line) or _OTHER.fullmatch(line) else 0


def mark_headings(paragraphs: list[str]) -> list[Block]:
    """Headings, joined to the titles under them, and paragraphs. A table of contents is left out."""
    lines = [paragraph.strip() for paragraph in paragraphs]
    levels = [heading_level(line) for line in lines]
    for index, line in enumerate(lines):
        # A lone number among short lines is a cell of a table.
        if _BARE.fullmatch(line) and sum(map(len, lines[index + 1 : index + 4])) < 100:
            levels[index] = 0
    if sum(map(bool, levels)) < 2:
        for index, line in enumerate(lines[:-1]):
            if line.isupper() and _is_title(line) and len(lines[index + 1]) > 100:
                levels[index] = levels[index] or 2

    blocks: list[Block] = []
    for index, (paragraph, level) in enumerate(zip(paragraphs, levels, strict=True)):
        follows_number = index and levels[index - 1] and _wants_title(lines[index - 1])
        if follows_number and (not level or _OTHER.fullmatch(paragraph)) and _is_title(paragraph):
            blocks[-1].text = f"{blocks[-1].text.rstrip('.:')}: {paragraph.rstrip('.')}"
        else:
            blocks.append(Block(paragraph, level))
    return _without_contents(blocks)


def _wants_title(heading: str) -> bool:
    numbered = _NUMBERED.fullmatch(heading)
    return not numbered["rest"].strip(".:") if numbered else bool(_BARE.fullmatch(heading))


def _is_title(line: str) -> bool:
    return 2 < len(line) < 70 and line[0].isupper() and not _ENDS_AS_PROSE.search(line)


def _without_contents(blocks: list[Block]) -> list[Block]:
    """Drops each run of three or more headings that have next to nothing under them and come again later."""
    starts = [index for index, block in enumerate(blocks) if block.level]
    names = [" ".join(re.findall(r"\w+", blocks[start].text.casefold())[:2]) for start in starts]
    last_use = dict(zip(names, starts, strict=True))
    runs: list[list[int]] = [[]]
    for name, start, end in zip(names, starts, starts[1:], strict=False):
        if last_use[name] > start and sum(len(b.text) for b in blocks[start + 1 : end]) < _CONTENTS_ENTRY_CHARS:
            runs[-1].append(start)
        else:
            runs.append([])
    for run in runs:
        if len(run) >= 3:
            for block in blocks[run[0] : run[-1] + 1]:
                block.text, block.level = PAGE_TURN * block.text.count(PAGE_TURN), 0
    return [block for block in blocks if block.text]
