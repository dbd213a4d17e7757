"""An answer that is JSON, as a module with `output` gives, is shown as code and not read as Markdown."""

import re

import msgspec

_START = re.compile(r'\s*(?:\{|\[\s*[{"])')


def as_markdown(answer: str) -> str:
    if not _START.match(answer):
        return answer
    try:
        return f"```json\n{msgspec.json.format(answer)}\n```"
    except msgspec.DecodeError, RecursionError:
        return answer
