"""A server's settings: the variables in them, and the keys that must not be repeated."""

import os
import re
from contextlib import suppress
from urllib.parse import parse_qsl, urlsplit

from lessy_tui.errors import LessyError
from lessy_tui.settings.config import McpServer

_NAMES_A_KEY = re.compile("key|token|secret|pass|auth|cred|cookie|session", re.IGNORECASE)


def expanded(value: str) -> str:
    def variable(found: re.Match[str]) -> str:
        if found[1] not in os.environ:
            raise LessyError(f"the environment variable {found[1]} is not set")
        return os.environ[found[1]]

    return re.sub(r"\$\{(\w+)\}", variable, value)


def without_keys(text: str, settings: McpServer) -> str:
    """Servers repeat their settings in errors, and errors are stored."""
    url = urlsplit(settings.url or "")
    named = [*settings.env.items(), *settings.headers.items(), *parse_qsl(url.query), ("password", url.password)]
    named += ((each, each) for each in re.findall(r"\$\{\w+\}", " ".join([*settings.args, settings.url or ""])))
    named.append(("secret", settings.oauth.client_secret))
    for value in (value for name, value in named if value and _NAMES_A_KEY.search(name)):
        with suppress(LessyError):
            key = expanded(value).rpartition(" ")[2]
            if len(key) >= 8 and not os.path.exists(key):
                text = text.replace(key, "[key removed]")
    return text
