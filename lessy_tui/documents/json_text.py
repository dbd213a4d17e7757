"""JSON as lines that still make sense when only some of them are kept."""

import json
from collections.abc import Iterator
from typing import Any

_LINE = 360
_NAMES = ("name", "title", "id", "key", "label")


def json_text(data: Any) -> str:
    """Small values stay JSON. A large one is taken apart, and each line says where in it it belongs."""
    return "\n".join(_lines(data, ""))


def _lines(value: Any, path: str) -> Iterator[str]:
    whole = json.dumps(value, ensure_ascii=False)
    if len(whole) <= _LINE or not isinstance(value, dict | list):
        yield f"- {path}: {whole}" if path else whole
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _lines(inner, f"{path}.{key[:60]}" if path else key[:60])
    else:
        for index, inner in enumerate(value):
            yield from _lines(inner, f"{path}[{_name(inner) or index}]")


def _name(record: Any) -> str:
    """What a record is called, if it will be spread over several lines."""
    if not isinstance(record, dict) or len(json.dumps(record, ensure_ascii=False)) <= _LINE:
        return ""
    return next((str(record[key])[:60] for key in _NAMES if isinstance(record.get(key), str | int)), "")
