"""Where a server is, and which key may go there."""

import base64
import ipaddress
import os
import socket
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from lessy_tui.errors import LessyError
from lessy_tui.settings.config import BackendConfig

DEFAULT_PORTS = {"ollama": 11434, "openai": 8080}
SCHEME_PORTS = {"http": 80, "https": 443}
URL_VARIABLES = {"ollama": "OLLAMA_HOST", "openai": "OPENAI_BASE_URL"}
KEY_VARIABLES = {"ollama": "OLLAMA_API_KEY", "openai": "OPENAI_API_KEY"}
BIND_ADDRESSES = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    port: int
    path: str = field(default="", compare=False)
    login: str = field(default="", compare=False, repr=False)

    @property
    def url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        port = "" if self.port == SCHEME_PORTS[self.scheme] else f":{self.port}"
        return f"{self.scheme}://{host}{port}{self.path}"

    @property
    def is_local(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def is_listening(self) -> bool:
        try:
            socket.create_connection((self.host, self.port), timeout=1).close()
        except OSError:
            return False
        return True


def address_of(settings: BackendConfig) -> Address:
    """Reads every form that Ollama takes in OLLAMA_HOST. Addresses are equal if scheme, host and port are."""
    text = (settings.url or os.environ.get(URL_VARIABLES[settings.kind], "")).strip().strip("\"'")
    has_scheme = "://" in text
    try:
        parts = urlsplit(text if has_scheme else f"http://{'[::]' if text == '::' else text}")
        scheme_port = SCHEME_PORTS[parts.scheme]
        port = parts.port or (scheme_port if has_scheme else DEFAULT_PORTS[settings.kind])
        host = (parts.hostname or "127.0.0.1").encode("idna").decode()
        if not text.isprintable() or " " in host:
            raise ValueError(text)
    except ValueError, KeyError:
        raise LessyError(
            f"{text.rpartition('@')[2]!r} is not a server address. Write backend.url or "
            f"{URL_VARIABLES[settings.kind]} like http://127.0.0.1:{DEFAULT_PORTS[settings.kind]}."
        ) from None
    login = f"{unquote(parts.username)}:{unquote(parts.password or '')}" if parts.username else ""
    return Address(parts.scheme, BIND_ADDRESSES.get(host, host), port, parts.path.rstrip("/"), login)


def _usual_key_host(kind: str) -> Address | None:
    """OLLAMA_API_KEY was set for OLLAMA_HOST, and OPENAI_API_KEY for OPENAI_BASE_URL."""
    if not os.environ.get(URL_VARIABLES[kind]):
        return None
    return address_of(BackendConfig.model_validate({"kind": kind}))


def authorization(settings: BackendConfig) -> str:
    """The value of the Authorization header for this server, or an empty string."""
    address, variable = address_of(settings), settings.api_key_env
    if variable is None and address.login:
        return f"Basic {base64.b64encode(address.login.encode()).decode()}"
    if variable is None and address == _usual_key_host(settings.kind):
        variable = KEY_VARIABLES[settings.kind]
    key = os.environ.get(variable, "").strip() if variable else ""
    if not (key.isascii() and key.isprintable()):
        raise LessyError(f"The API key in {variable} holds characters that cannot be sent. Set it again.")
    return f"Bearer {key}" if key else ""


def module_backend(own: BackendConfig | None, configured: BackendConfig) -> BackendConfig:
    """The server for a module. It gets the user's key on the user's host only, and cannot name it for another."""
    if own is None:
        return configured
    if own.url is None and own.kind == configured.kind:
        own = own.model_copy(update={"url": configured.url})
    address = address_of(own)
    set_for = {variable: _usual_key_host(kind) for kind, variable in KEY_VARIABLES.items()}
    if configured.api_key_env:
        set_for[configured.api_key_env.upper()] = address_of(configured)
    if own.api_key_env is None and address == address_of(configured):
        return own.model_copy(update={"api_key_env": configured.api_key_env})
    if set_for.get((own.api_key_env or "").upper(), address) != address:  # Windows ignores the case of a variable.
        raise LessyError(
            f"The module would send {own.api_key_env} to {address.url}, which it was not set for. "
            "Put that server's key in a variable of its own, and name it in the module's backend.api_key_env."
        )
    return own
