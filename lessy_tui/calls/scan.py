"""Finds the calls in the text of a reply, in one pass."""

import re
from dataclasses import dataclass

from lessy_tui.calls.envelopes import Draft, Offered
from lessy_tui.calls.literals import CUT_OFF, Cursor
from lessy_tui.calls.stance import Setting, Stance, names_notation, stance
from lessy_tui.calls.syntaxes import read_calls, read_labelled_input
from lessy_tui.calls.tokens import ADDRESS, CALL_FENCE, CLOSER, CONTROL, OPENER, RESULT_TAG, TAGGED_NAME

_FLAGS = re.IGNORECASE | re.MULTILINE
_STEP = (
    r"^[ *]{0,6}(?:thought\**:[^\n]*\n\s{0,9}[ *]{0,6})?(?:action(?: \d+)?|tool|✿function✿)\**:[ *`]{0,6}"
    r"(?P<action>[\w.-][\w. -]{0,60}?)[ *`]{0,6}"
    r"(?:[\s*]{1,16}(?:(?P<label>action[ _]input|✿args✿)\**:|(?:input|arguments|args|parameters)\**:(?=[\s*`]*\{))"
    r"|\[(?P<only>[^\n]{1,500})\] ?$|\s{0,9}\Z)"
)
_PLACE = re.compile(
    r"(?P<fence>^[ \t]{0,12}(?P<bar>`{3,9}|~{3,9})(?P<language>[\w+#-]{0,30})(?=[ \t]*\r?$|[ \t]?[{\[]|[^`\n]*$))"
    rf"|(?P<code>``[^\n]{{1,2000}}?``|`[^`\n]{{1,2000}}`)|(?P<token>{OPENER}|{ADDRESS}|<\|?tool_[cal]{{0,4}}\Z)"
    rf"|(?P<tagged>{TAGGED_NAME})|{_STEP}"
    r"|(?:^[ \t]{0,12}|(?<=[.:!?] )|(?<=[。：]))(?=[{\[<>]|[\w.:-]{1,99}(?:\(|\[args\]|:?\s{0,2}[{<])|\w{1,40} = \w)",
    _FLAGS,
)
_TOKENS = re.compile(
    rf"(?:\s*(?:{OPENER}|{ADDRESS}|<\|plugin\|>|<tools>|```(?:json|python|xml)?(?!\s*\Z)))*\s*", _FLAGS
)
_NEXT = re.compile(rf"[\s,;]*(?:(?P<token>{OPENER}|{ADDRESS})|{CLOSER}|{CONTROL}|[\]}}])|[\s,;]+", _FLAGS)
_CALL_LIKE = re.compile(rf"{TAGGED_NAME}|\{{\s*[\"']|[\w.]{{1,99}}\(\w+=", _FLAGS)
_SENTENCE_GOES_ON = re.compile(r"[,.:]? +[(\w–—-]|\s*(?:</\w+>\s*)?\n\s*[a-z]+ [^<]{0,400}(?:\n\n|\Z)")
_DATA_LANGUAGES = ("", "json", "jsonc", "json5", "xml", "text", "plaintext")
_COMMENTS = re.compile(r"(?:\s*(?:#|//)[^\n]*)*\s*")
_PLAIN_WRAPPER = re.compile(r"\s*(?:<(?:tools?|json|response|xml|call|action)>\s*)?", _FLAGS)
_RESULT = re.compile(rf"{RESULT_TAG}|observation\**:", _FLAGS)
_INVENTED = re.compile(rf"\s*(?:{_RESULT.pattern})", _FLAGS)
_ONLY_INVENTED = re.compile(rf"\s*(?:{RESULT_TAG})(?! \w)", _FLAGS)
_LABEL = re.compile(r"(?:^\**(?:action|tool[ _]call|function[ _]call)\**:\**|^thought:|<tools?>)\s*", _FLAGS)


@dataclass
class Found:
    """Calls that stand together, and the part of the text that they take up."""

    start: int
    end: int
    drafts: list[Draft]
    marked: bool  # By a token or a kind of block that models use for calls only.
    in_block: bool = False  # In an ordinary code block.
    stance: Stance = Stance.MADE


class _Scanner:
    def __init__(self, text: str, offered: Offered) -> None:
        self.text, self.offered = text, offered
        self.at = 0
        self._spare = 4 * len(text) + 1000  # Reading that led nowhere. Once it is spent, nothing is read twice.

    def _run(self, start: int, marked: bool) -> Found | None:
        """Calls side by side, with the tokens between and after them."""
        found, cursor = Found(start, start, [], marked), Cursor(self.text, start)
        while True:
            cursor.take(_TOKENS if marked else _PLAIN_WRAPPER)
            another = self.text.startswith("{", cursor.at) or self.text.endswith((",", ", "), start, found.end)
            drafts = read_calls(cursor, self.offered, marked)
            if not drafts:
                if cursor.at == len(self.text) and (marked or (found.drafts and another and self.text[-1] != "}")):
                    found.drafts.append(Draft("", problem=CUT_OFF))
                    found.end = len(self.text)
                self._spare -= cursor.at - found.end
                self.at = max(self.at, cursor.at if self._spare < 0 else 0)
                return found if found.drafts else None
            found.drafts += drafts
            found.end = cursor.at
            if drafts[-1].problem:
                return found
            marked = False
            while between := cursor.take(_NEXT):
                marked = marked or bool(between["token"])
                if not marked and between[0].strip():
                    found.end = cursor.at
            # A second call under the same token need not name a known tool, but prose may follow too.
            marked = marked or (found.marked and bool(_CALL_LIKE.match(self.text, cursor.at)))

    def _step(self, place: re.Match[str]) -> Found | None:
        """ReAct's `Action:` line, and its input."""
        name, cursor = place["action"], Cursor(self.text, place.end())
        certain = bool(place["label"])
        if not (self.offered.find(name) or (certain and name.lower() not in ("none", "n/a"))):
            return None
        if not place[0].endswith(":") and "action" not in place[0].lower():
            return None
        draft = Draft(name, place["only"].strip("\"'")) if place["only"] else read_labelled_input(cursor, name)
        draft.raw = self.text[place.start() : cursor.at]
        return Found(place.start(), cursor.at, [draft], marked=certain)

    def _fenced(self, place: re.Match[str]) -> Found | None:
        """A code block counts only if it holds calls and nothing else."""
        closing = re.compile(rf"{place['bar']}[`~]*[ \t]*\r?$", re.MULTILINE).search(self.text, place.end())
        body = self.text[place.end() : closing.start() if closing else None]
        self.at = closing.end() if closing else len(self.text)
        marked = bool(re.fullmatch(CALL_FENCE, place["language"], re.IGNORECASE))
        if not marked and not self.offered.specs and not re.match(rf"\s*(?:{OPENER})", body, _FLAGS):
            return None
        # The end of the block closes a call as a closing tag would.
        inner = _Scanner(body + ("```" if closing else ""), self.offered)
        cursor = Cursor(inner.text)
        cursor.take(_COMMENTS)
        first = _PLACE.search(inner.text, len(body[: cursor.at].rstrip(" \t")))
        found = inner._run(cursor.at, marked=True) if marked else None
        if not marked and first and first.start() <= cursor.at and not (first["fence"] or first["code"]):
            found = inner._at(first)
        if found is None:
            drafts = [Draft("", problem="it is not a plain call", raw=body)]
            return Found(place.start(), self.at, drafts, marked) if marked else None
        rest = Cursor(body, min(found.end, len(body)))
        if rest.peek() and not (marked or found.drafts[-1].problem or _INVENTED.match(body, rest.at)):
            return None
        is_code = place["language"].lower() not in _DATA_LANGUAGES or found.drafts[0].notation == "python"
        if is_code and not found.marked:
            return None
        return Found(place.start(), self.at, found.drafts, found.marked, in_block=not marked)

    def _inline(self, place: re.Match[str]) -> Found | None:
        """Inline code counts only if it is the whole reply, and then as a code block would."""
        if len(place[0]) + 20 <= len(self.text) or place[0] != self.text.strip():
            return None
        inside = next(iter(find_calls(place[0].strip("`"), self.offered)), None)
        if inside is None or not inside.drafts[0].name or inside.drafts[0].notation == "python":
            return None
        return Found(0, len(self.text), inside.drafts, inside.marked, in_block=True)

    def _at(self, place: re.Match[str]) -> Found | None:
        if place["fence"]:
            return self._fenced(place)
        if place["code"]:
            return self._inline(place)
        if place["action"]:
            return self._step(place)
        if place["token"] or place["tagged"]:
            found = self._run(place.start() if place["tagged"] else place.end(), marked=True)
            return Found(place.start(), found.end, found.drafts, True) if found else self._garbled(place)
        return self._run(place.end(), marked=False) if self.offered.specs else None

    def _garbled(self, place: re.Match[str]) -> Found | None:
        """A token that no call follows is a failed call, unless a sentence goes on after it."""
        starts_line = not self.text[max(0, place.start() - 20) : place.start()].rpartition("\n")[2].strip()
        if not starts_line or _SENTENCE_GOES_ON.match(self.text, place.end()):
            return None
        draft = Draft("", problem="it is not in any known form", raw=self.text[place.start() : place.start() + 2000])
        return Found(place.start(), place.end(), [draft], True)

    def candidates(self) -> list[Found]:
        candidates: list[Found] = []
        while self.at < len(self.text) and (place := _PLACE.search(self.text, self.at)):
            self.at = max(place.end(), place.start() + 1)
            if not place[0].strip() and (marked := _PLACE.match(self.text, place.end())) and marked[0].strip():
                place, self.at = marked, marked.end()
            if found := self._at(place):
                self.at = max(self.at, found.end)
                last = candidates[-1] if candidates else None
                if last and last.marked == found.marked and not self.text[last.end : found.start].strip():
                    last.drafts += found.drafts
                    last.end = found.end
                else:
                    candidates.append(found)
        return candidates


def find_calls(text: str, offered: Offered, request: str = "") -> list[Found]:
    """The calls that the text makes or may make, up to any result that the model invented."""
    if offered.specs and _ONLY_INVENTED.match(text):
        draft = Draft("", problem="the model wrote a tool's result in its place", raw=text)
        return [Found(0, len(text), [draft], marked=True)]
    calls: list[Found] = []
    least = Stance.MADE  # What follows an example may be another.
    candidates = _Scanner(text, offered).candidates()
    for index, found in enumerate(candidates):
        previous_end = candidates[index - 1].end if index else 0
        next_start = candidates[index + 1].start if index + 1 < len(candidates) else len(text)
        before, last = text[previous_end : found.start], found.drafts[-1]
        if calls and _RESULT.search(before):
            break
        if not last.name and re.search(r"\w [\"'(]?\Z", before[-3:]):
            continue  # The token is a word of the sentence.
        setting = _setting(found, before, text[found.end : next_start], request)
        found.stance = max(stance(setting), least)
        if found.stance != Stance.SHOWN:
            calls.append(found)
        if last.name and not last.problem:
            least = min(found.stance, Stance.UNCLEAR)
    return calls


def _setting(found: Found, before: str, after: str, request: str) -> Setting:
    last = found.drafts[-1]
    if _INVENTED.match(after) or (last.problem and found.marked and before[-1:] in ("", "\n")):
        after = ""  # An invented result, or the rest of a broken call, is not prose.
    broken = bool(last.problem) and not after.strip()
    requested = bool(request) and names_notation(request, last.notation, repr((last.arguments, last.unnamed)))
    return Setting(_LABEL.sub("", before), after, found.marked, found.in_block, broken, requested)


def prose_before(text: str, found: Found) -> str:
    return _LABEL.sub("", text[: found.start]).strip()
