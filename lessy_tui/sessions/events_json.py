"""Events as JSON: the stored form, which `--json` also prints."""

import json
import re

import msgspec

from lessy_tui.core.events import AnyEvent, Event
from lessy_tui.sessions.upgrades import upgrade
from lessy_tui.text import well_formed

# JSON allows these unescaped, but terminals act on them and line readers split at them.
_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_decoder = msgspec.json.Decoder(AnyEvent)


def encode_event(event: Event) -> str:
    try:
        return msgspec.json.encode(event).decode()
    except UnicodeEncodeError:
        return well_formed(json.dumps(msgspec.to_builtins(event), ensure_ascii=False, separators=(",", ":")))


def decode_event(data: str | bytes) -> Event:
    event: Event = _decoder.decode(data)
    if not event.run:
        upgrade(event)
    return event


def event_json(event: Event) -> str:
    """One line, safe for a terminal, with nothing masked."""
    return _safe(encode_event(event))


def json_line(value: object) -> str:
    return _safe(msgspec.json.encode(value).decode())


def _safe(data: str) -> str:
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", data)
