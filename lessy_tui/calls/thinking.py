"""Separates the thinking that a server left in a reply from the reply itself."""

import re
from collections.abc import Sequence

# Models' own tokens only. A tag such as `<reasoning>` is one that a prompt may ask for.
_BLOCKS = {
    "<think>": "</think>",
    "<seed:think>": "</seed:think>",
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
_IN_A_SENTENCE = "<think> "
_LONGEST = max(map(len, _BLOCKS))
_FENCE = re.compile(r"`{3,}|~{3,}")
_CLOSERS = r"(?:</think>|<channel\|>)"
# At the start of a line, or right after the last sentence of the thinking.
_LONE_CLOSER = re.compile(rf"^{_CLOSERS}|(?<=[.!?。！？]){_CLOSERS}(?=\s*[^\s`\"'),.])", re.MULTILINE)
_CODE_LINE = re.compile(r"\A[ \t]|\A/?\*|#|//|<!--")
_STRIPPED_CHANNELS = re.compile(r"analysis(.*?)assistant(?:final|(?=(?:commentary|analysis)? ?to=))", re.DOTALL)
_END_TOKENS = ("<|return|>", "<|end|>", "<|im_end|>", "<|eot_id|>", "<end_of_turn>", "<turn|>", "<|END_RESPONSE|>")


class ThinkingSplitter:
    """A block of thinking opens at the start of a line, outside code. Anywhere else its tag is only text."""

    def __init__(self, only_at_start: bool = False) -> None:
        self._only_at_start = only_at_start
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
        return () if self._only_at_start or self._fence or self._indented else (_IN_A_SENTENCE, *_BLOCKS)

    def _begin_line(self, head: str) -> None:
        self._line_start = False
        self._begun |= head[0] not in "\r\n"
        if (fence := _FENCE.match(head)) and fence[0].startswith(self._fence):
            self._fence = "" if self._fence else fence[0]

    def flush(self) -> tuple[str, str]:
        held, self._held = self._held, ""
        return ("", held) if self._closer else (held, "")


def _is_quoted(before: str) -> bool:
    """Whether what follows `before` stands in code, a comment or a string."""
    line = before.rpartition("\n")[2]
    in_block = before.count("```") % 2 or before.count("~~~") % 2
    return bool(in_block or line.count('"') % 2 or line.count("`") % 2 or _CODE_LINE.search(line))


def split_thinking(content: str, *, request: str = "", already_split: bool = False) -> tuple[str, str]:
    """The reply and the thinking. A whole reply also shows thinking whose opening tag was part of the prompt.

    Where the server has `already_split` them, or the `request` is about the tags, only a block at the start counts.
    """
    tags_are_text = already_split or any(tag and tag in request for pair in _BLOCKS.items() for tag in pair)
    splitter = ThinkingSplitter(only_at_start=tags_are_text)
    text, thinking = (first + rest for first, rest in zip(splitter.feed(content), splitter.flush(), strict=True))
    closer = None if tags_are_text or thinking or "<think>" in text else _LONE_CLOSER.search(text)
    if closer and not _is_quoted(text[: closer.start()]):
        text, thinking = text[closer.end() :], text[: closer.start()]
    elif channels := _STRIPPED_CHANNELS.match(text):
        text, thinking = text[channels.end() :], channels[1]
    return text, thinking.strip()


def without_end_token(text: str) -> str:
    """Drop a token that should have stopped the model, unless it is a word of the last sentence."""
    text = text.rstrip()
    token = next((token for token in _END_TOKENS if text.endswith(token) and not text.endswith(f" {token}")), "")
    return text.removesuffix(token).rstrip()
