"""Signing in to a remote server. The SDK does the protocol, keeps the tokens and renews them."""

import os
import secrets
import sys
import threading
import webbrowser
from collections.abc import Callable
from urllib.parse import urlsplit

from mcp.client.oauth import (
    Challenge,
    FileOAuthStore,
    OAuthApp,
    RegisteredClient,
    ServerSettings,
    UserAuth,
    authorize_in_browser,
)

from lessy_tui.errors import LessyError
from lessy_tui.features.mcp.settings import expanded
from lessy_tui.paths import data_dir, private_dir
from lessy_tui.settings.config import McpServer

Paste = Callable[[str], str]  # Shows the address to open, and returns the one that the browser ended on.
_NOBODY_LISTENS = "http://127.0.0.1:47113/{issuer_hash}/callback"


def auth_for(settings: McpServer) -> UserAuth | None:
    """None for a server with credentials in its settings. It never opens a browser by itself."""
    url, own = expanded(settings.url or ""), settings.oauth
    if not url or urlsplit(url).username or "authorization" in map(str.lower, settings.headers):
        return None
    client = None
    if own.client_id:
        if not own.issuer:
            raise LessyError("oauth.client_id needs oauth.issuer, the address of the server that gave it out")
        secret = expanded(own.client_secret) if own.client_secret else None
        client = RegisteredClient(issuer=own.issuer, client_id=expanded(own.client_id), client_secret=secret)
    chosen = ServerSettings(
        client=client,
        issuer=own.issuer,
        scopes=own.scopes,
        redirect_uri=own.redirect_uri,
        allow_fixed_redirect_uri=bool(own.redirect_uri),
    )
    store = FileOAuthStore(private_dir(data_dir() / "mcp"), encryption_key=None)
    return OAuthApp("Lessy", store=store, server_settings={url: chosen}).auth(url, user_id="local")


def has_browser() -> bool:
    """Without a display, `webbrowser` would start a text browser over the app."""
    if os.environ.get("BROWSER") or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        return True
    return sys.platform in ("darwin", "win32") and not os.environ.get("SSH_CONNECTION")


async def in_browser(auth: UserAuth, challenge: Challenge | None) -> None:
    async def open_url(url: str) -> None:
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()  # Some browsers block.

    await authorize_in_browser(auth, challenge, open_url=open_url)


async def by_paste(auth: UserAuth, challenge: Challenge | None, paste: Paste) -> None:
    """For a browser on another machine, which cannot reach a port on this one."""
    session, redirect = secrets.token_hex(16), (await auth.get_settings()).redirect_uri or _NOBODY_LISTENS
    request = await auth.start_authorization(challenge, session_id=session, redirect_uri=redirect)
    await auth.finish_authorization(paste(request.url).strip(), session_id=session)
