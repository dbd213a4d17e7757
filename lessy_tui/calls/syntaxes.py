"""The three ways in which a call is written: a JSON envelope, a name with bracketed arguments, and tags."""

import html
import re
from bisect import bisect_left
from functools import lru_cache
from typing import Any

from lessy_tui.calls.envelopes import ARGUMENT_KEYS, NAME_KEYS, Draft, Offered, drafts_in
from lessy_tui.calls.literals import CUT_OFF, Cursor, Unreadable
from lessy_tui.calls.tokens import CLOSER, CONTROL, NAMESPACE, OPENER, TAGGED_NAME


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_WORD = r"[a-z_][\w.-]{0,99}"
_SEPARATOR = rf"(?!{OPENER})(?:{CONTROL})"
_NAME = _pattern(
    rf"(?:\[\s*)?(?P<assigned>\w{{1,40}} ?= ?)?(?P<print>print\(\s*)?"
    rf"(?:await |(?:call)?: ?|function{_SEPARATOR}|>>> ?)?"
    rf"(?P<name>{_WORD}(?::(?!\d){_WORD})?)(?::\d+)?"
)
_TAGGED_NAME = _pattern(rf"(?:{TAGGED_NAME}|function=)[\"']?(?P<name>{_WORD})[\"']?\s*>?")
_NAME_ELEMENT = _pattern(rf"<(?P<tag>{'|'.join(NAME_KEYS)})>\s*(?P<name>{_WORD})\s*</(?P=tag)>")
_ELEMENT = _pattern(rf"\s*<(?P<name>{_WORD})(?P<attributes>(?:\s+{_WORD}=(?:\"[^\"]*\"|'[^']*'))*)\s*(?P<empty>/?)>")
_ATTRIBUTE = _pattern(rf"({_WORD})=(?:\"([^\"]*)\"|'([^']*)')")
_BEFORE_ARGUMENTS = _pattern(
    rf"(?:\s+|\[call_id\]\w+|\[args\]|<\|channel\|>\w+|{_SEPARATOR}|```(?:json)?(?=\s*\{{)|<(?:{'|'.join(ARGUMENT_KEYS)})>"
    r"|(?:json|code|commentary)(?=\s*[{<]| json)|[:,>](?=\s*\{)){0,12}"
)
_PARAMETER_TAG = rf"<{NAMESPACE}(?P<tag>parameter|param|arg|argument)(?: ?= ?| name ?= ?)"
_PARAMETER = _pattern(
    rf"\s*(?:{_PARAMETER_TAG}[\"']?(?P<a>{_WORD})[^<>\n]{{0,60}}>"
    rf"|<\w*arg_key>\s*(?P<b>{_WORD})\s*</\w*arg_key>\s*<\w*arg_value>)"
)
_CALL_END = _pattern(r"(?=</function>|</invoke>|</tool_call>)")
_TAG_LINE_BREAKS = re.compile(r"\A\r?\n|\r?\n\Z")
_AFTER_ARGUMENTS = _pattern(rf"{CLOSER}|{OPENER}|```")
_CLOSED = _pattern(rf"\s*(?:{CLOSER})")
_CLOSING_BRACKET = _pattern(r"\s*\)")
_WRITTEN_NAME = _pattern(rf"[\"']?(?:{'|'.join(NAME_KEYS)})[\"']?\s*:\s*[\"']({_WORD})")
_CALL_KEY = _pattern(r'[\[\s]*\{\s*"(?:tool_calls?|function_call|arguments)"')


def read_calls(cursor: Cursor, offered: Offered, marked: bool) -> list[Draft]:
    """The calls that start at the cursor, if any do. Unless they are `marked`, they must look the part."""
    start = cursor.at
    if tag := cursor.take(_TAGGED_NAME) or _name_element(cursor, offered, marked):
        drafts = [_after_name(cursor, tag["name"], offered) or Draft(tag["name"], problem=CUT_OFF)]
    elif (tag := _ELEMENT.match(cursor.text, start)) and offered.find(tag["name"]):
        drafts = _element(cursor, tag, offered)
    elif name := cursor.take(_NAME):
        drafts = _named(cursor, name, offered, marked)
    else:
        drafts = _envelope(cursor, offered, marked) if cursor.text.startswith(("{", "["), start) else []
    for draft in drafts:
        draft.notation = draft.notation or ("xml" if cursor.text.startswith("<", start) else "json")
        draft.raw = cursor.text[start : cursor.at].strip() if len(drafts) <= 16 else draft.name
    return drafts


def _name_element(cursor: Cursor, offered: Offered, marked: bool) -> re.Match[str] | None:
    tag = _NAME_ELEMENT.match(cursor.text, cursor.at)
    return cursor.take(_NAME_ELEMENT) if tag and (marked or offered.find(tag["name"])) else None


def _envelope(cursor: Cursor, offered: Offered, marked: bool) -> list[Draft]:
    start = cursor.at
    try:
        value = cursor.value()
    except Unreadable as error:
        problem = str(error)
    else:
        if drafts := drafts_in(value, offered, marked):
            # Whole arguments, with only the brackets around them missing, say all that there was to say.
            inside = any(drafts[-1].arguments is container for container in cursor.unfinished)
            if inside or (cursor.unfinished and not cursor.text.rstrip().endswith("}")):
                drafts[-1].problem = CUT_OFF
            return drafts
        problem = CUT_OFF if cursor.unfinished else ""
    name = _WRITTEN_NAME.search(cursor.text, start, min(start + 200, cursor.at))
    if marked or (problem and (offered.find(name[1]) if name else _CALL_KEY.match(cursor.text, start))):
        return [Draft(name[1] if name else "", problem=problem or "it names no tool")]
    return []


def _named(cursor: Cursor, name: re.Match[str], offered: Offered, marked: bool) -> list[Draft]:
    known = offered.find(name["name"])
    in_list = name[0].startswith("[") and cursor.text.startswith("(", cursor.at)
    is_code = name["assigned"] or name["print"] or "await " in name[0]
    if not marked and (is_code or not (known or in_list)):
        return []
    notation = "python" if cursor.text.startswith("(", cursor.at) else "json"
    draft = _after_name(cursor, name["name"], offered)
    if draft is None:
        # In prose a token is followed by more words. A call that went wrong has a tool's name, or nothing more.
        broken = marked and (known or not cursor.peek())
        return [Draft(name["name"], problem="its arguments are missing or cut off")] if broken else []
    draft.notation = notation
    if name["print"]:
        cursor.take(_CLOSING_BRACKET)
    return [draft] if marked or known or draft.arguments else []


def _after_name(cursor: Cursor, name: str, offered: Offered) -> Draft | None:
    """The arguments in any form, or None if none follow."""
    in_brackets = cursor.text.startswith("(", cursor.at)
    between = None if in_brackets else cursor.take(_BEFORE_ARGUMENTS)
    try:
        if in_brackets:
            unnamed, named = cursor.members(")", bare_words=False)
            return Draft(name, named, unnamed, CUT_OFF if cursor.unfinished else "")
        if cursor.text.startswith(("{", "[{"), cursor.at):
            arguments = cursor.value()
            return Draft(name, arguments, problem=CUT_OFF if cursor.unfinished else "")
        if tagged := _tagged_arguments(cursor, name, offered):
            return Draft(name, tagged, problem="" if cursor.at < len(cursor.text.rstrip()) else CUT_OFF)
    except Unreadable as error:
        return Draft(name, problem=str(error))
    ended = _CLOSED.match(cursor.text, cursor.at) or (between and re.search(r"end|call\|", between[0]))
    return Draft(name, {}) if ended else None


def _tagged_arguments(cursor: Cursor, name: str, offered: Offered) -> dict[str, Any]:
    """`<parameter=KEY>`, `<arg_key>` and `<KEY>`. Every value is text, for the schema to convert."""
    spec = offered.find(name)
    arguments: dict[str, Any] = {}
    known = (spec.parameters.get("properties") or {}) if spec else {}
    while True:
        if tag := cursor.take(_PARAMETER):
            key, end = tag["a"] or tag["b"], _value_end(cursor, tag["tag"] or r"\w*arg_value")
        elif (tag := _ELEMENT.match(cursor.text, cursor.at)) and tag["name"] in known:
            cursor.at = tag.end()
            key, end = tag["name"], re.compile(re.escape(f"</{tag['name']}>")).search(cursor.text, cursor.at)
        elif arguments and cursor.peek() and not _AFTER_ARGUMENTS.match(cursor.text, cursor.at):
            raise Unreadable("an argument is malformed or cut off")
        else:
            return arguments
        if end is None:
            cursor.at = len(cursor.text)
            raise Unreadable(CUT_OFF)
        arguments[key] = _TAG_LINE_BREAKS.sub("", cursor.text[cursor.at : end.start()])
        cursor.at = end.end()


@lru_cache(maxsize=5)
def _value_ends(text: str, tag: str) -> list[re.Match[str]]:
    """Found once for the whole text, so that values with no end do not each have the rest of it searched."""
    return list(_pattern(rf"</{NAMESPACE}{tag}>|(?=<parameter=|<arg_key>)").finditer(text))


def _value_end(cursor: Cursor, tag: str) -> re.Match[str] | None:
    """The value's own closing tag. Where the model forgot that, the end of the call or else the next parameter."""
    ends = _value_ends(cursor.text, tag.lower())
    index = bisect_left(ends, cursor.at, key=lambda end: end.start())
    found = ends[index] if index < len(ends) else None
    if found and found[0]:
        return found
    return _CALL_END.search(cursor.text, cursor.at, found.start() if found else len(cursor.text)) or found


def _element(cursor: Cursor, tag: re.Match[str], offered: Offered) -> list[Draft]:
    """The tool's name as a tag, with its arguments as attributes or inside it."""
    cursor.at = tag.end()
    attributes = {key: html.unescape(a or b) for key, a, b in _ATTRIBUTE.findall(tag["attributes"])}
    if attributes or tag["empty"]:
        return [Draft(tag["name"], attributes)]
    if draft := _after_name(cursor, tag["name"], offered):
        return [draft]
    body = cursor.take(re.compile(rf"([^<]{{1,2000}})</{re.escape(tag['name'])}>"))
    return [Draft(tag["name"], body[1].strip())] if body else []


def read_labelled_input(cursor: Cursor, name: str) -> Draft:
    """What follows ReAct's `Action Input:`: JSON, `key=value` pairs or one plain value."""
    cursor.take(_pattern(r"[\s*]*(?:`{1,3}(?:json)?\s*)?"))
    try:
        if cursor.text.startswith("{", cursor.at):
            arguments = cursor.value()
            return Draft(name, arguments, problem=CUT_OFF if cursor.unfinished else "")
        found = cursor.take(_pattern(r"(?!observation:)[^\n`]*"))
        line = found[0].strip() if found else ""
        if not re.match(r"[\"']|\w+ ?= ?", line):
            return Draft(name, line)
        unnamed, named = Cursor(f"({line})").members(")")
    except Unreadable as error:
        return Draft(name, problem=str(error))
    return Draft(name, named, unnamed)
