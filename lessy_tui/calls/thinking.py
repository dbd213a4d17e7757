"""Separates the thinking that a server left in a reply from the reply itself."""

import re
from collections.abc import Sequence

_ORDINARY_TAGS = ("<thinking>", "<thought>", "<reasoning>")  # No model's own token: prompts and XML have them too.
_BLOCKS = {
    **{tag: f"</{tag[1:]}" for tag in ("<think>", "<seed:think>", *_ORDINARY_TAGS)},
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis<|message|>": "<|end|>",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    # These open the answer, so they are blocks with nothing inside.
    "<|start|>assistant": "",
    "<|channel|>final<|message|>": "",
    "<|channel|>commentary<|message|>": "",
    "<|START_RESPONSE|>": "",
    "<channel|>": "",
}
_LATER_OPENERS = tuple(opener for opener in _BLOCKS if opener not in _ORDINARY_TAGS)
_IN_A_SENTENCE = "<think> "
_LONGEST = max(map(len, _BLOCKS))
_FENCE = re.compile(r"`{3,}|~{3,}")
_CLOSERS = r"(?:</think>|<channel\|>)"
_LONE_CLOSER = re.compile(rf"^{_CLOSERS}|(?<=[^\s`\"'(>]){_CLOSERS}(?=\s*[^\s`\"'),.])", re.MULTILINE)
_STRIPPED_CHANNELS = re.compile(r"analysis(.*?)assistant(?:final|(?=(?:commentary|analysis)? ?to=))", re.DOTALL)
_END_TOKENS = ("<|return|>", "<|end|>", "<|im_end|>", "<|eot_id|>", "<end_of_turn>", "<turn|>", "<|END_RESPONSE|>")


class ThinkingSplitter:
    """A block of thinking opens at the start of a line, outside code. Anywhere else its tag is only text."""

    def __init__(self) -> None:
        self._held = ""
        self._closer = ""
        self._line_start = True
        self._begun = self._indented = False
        self._fence = ""  # The marks that opened the code block, while inside one.

    def feed(self, chunk: str) -> tuple[str, str]:
        source, at = self._held + chunk, 0
        text: list[str] = []
        thinking: list[str] = []
        while at < len(source):
            if closer := self._closer:
                if (end := source.find(closer, at)) < 0:
                    starts = range(max(at, len(source) - len(closer)), len(source) + 1)
                    end = next(start for start in starts if closer.startswith(source[start:]))
                    thinking.append(source[at:end])
                    at = end
                    break
                thinking.append(source[at:end])
                at, self._closer = end + len(closer), ""
            elif self._line_start and source[at] not in " \t":
                head = source[at : at + _LONGEST]
                openers = self._openers()
                opener = next((opener for opener in openers if head.startswith(opener)), "")
                may_grow = not head.strip("`~") or any(each.startswith(head) for each in openers if each != head)
                if may_grow and len(head) < _LONGEST:
                    break
                if opener in _BLOCKS:
                    at, self._closer = at + len(opener), _BLOCKS[opener]
                else:
                    self._begin_line(head)
            else:
                end = at + 1 if self._line_start else source.find("\n", at) + 1 or len(source)
                text.append(source[at:end])
                self._indented = self._line_start
                at, self._line_start = end, self._line_start or source[end - 1] == "\n"
        self._held = source[at:]
        return "".join(text), "".join(thinking)

    def _openers(self) -> Sequence[str]:
        if not self._begun:
            return tuple(_BLOCKS)
        return () if self._fence or self._indented else (_IN_A_SENTENCE, *_LATER_OPENERS)

    def _begin_line(self, head: str) -> None:
        self._line_start = False
        self._begun |= head[0] not in "\r\n"
        if (fence := _FENCE.match(head)) and fence[0].startswith(self._fence):
            self._fence = "" if self._fence else fence[0]

    def flush(self) -> tuple[str, str]:
        held, self._held = self._held, ""
        return ("", held) if self._closer else (held, "")


def _is_quoted(before: str) -> bool:
    """Whether what follows `before` stands in a code block or a string."""
    return before.count("```") % 2 == 1 or before.rpartition("\n")[2].count('"') % 2 == 1


def split_thinking(content: str) -> tuple[str, str]:
    """The reply and the thinking. A whole reply also shows thinking whose opening tag was part of the prompt."""
    splitter = ThinkingSplitter()
    text, thinking = (first + rest for first, rest in zip(splitter.feed(content), splitter.flush(), strict=True))
    closer = _LONE_CLOSER.search(text)
    if closer and not thinking and "<think>" not in text and not _is_quoted(text[: closer.start()]):
        text, thinking = text[closer.end() :], text[: closer.start()]
    elif channels := _STRIPPED_CHANNELS.match(text):
        text, thinking = text[channels.end() :], channels[1]
    return text, thinking.strip()


def without_end_token(text: str) -> str:
    """Drop a token that should have stopped the model, unless it is a word of the last sentence."""
    text = text.rstrip()
    token = next((token for token in _END_TOKENS if text.endswith(token) and not text.endswith(f" {token}")), "")
    return text.removesuffix(token).rstrip()
