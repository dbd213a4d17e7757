"""What `/mcp` in the app and `lessy mcp` do."""

import asyncio
import json
import shlex
from typing import TYPE_CHECKING

from lessy_tui.core import events as ev
from lessy_tui.core.feature import CommandResult
from lessy_tui.errors import LessyError
from lessy_tui.features.mcp.connection import Connection
from lessy_tui.features.mcp.content import block_text, prompt_text
from lessy_tui.features.mcp.servers import McpServers, failure_to_list, matches
from lessy_tui.features.mcp.settings import without_keys
from lessy_tui.features.mcp.tools import make_tool, names_of, resource_line
from lessy_tui.settings.config_file import load_config, save_setting
from lessy_tui.suggest import did_you_mean, same_name
from lessy_tui.text import counted, one_line, printable

if TYPE_CHECKING:
    from mcp import types

    from lessy_tui.features.mcp.oauth import Paste

USAGE = "After a server's name come: pick TOOL..., read URI, prompt NAME KEY=VALUE..., login or logout."
LONGEST_ATTACHMENT = 5_000_000  # Characters.
_IMAGES = ("image/png", "image/jpeg", "image/webp")


def split_words(text: str) -> list[str]:
    """Only double quotes group words, so that an apostrophe or a Windows path can be typed as it is."""
    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.quotes, words.escape, words.commenters = True, '"', "", ""
    try:
        return list(words)
    except ValueError:
        raise LessyError("A quote is not closed.") from None


class McpCommands:
    def __init__(self, servers: McpServers, paste: Paste | None = None) -> None:
        """`paste` is the way to sign in where there is no browser."""
        self._servers = servers
        self._paste = paste

    async def run(self, words: list[str]) -> CommandResult:
        connections = self._servers.connections
        if not connections:
            raise LessyError("There are no MCP servers. Add one under mcp_servers in config.yaml.")
        if not words:
            lines = await asyncio.gather(*map(self._summary, connections.values()))
            return CommandResult(document="\n".join(lines))
        if (name := same_name(words[0], connections)) is None:
            raise LessyError(f"There is no MCP server `{one_line(words[0])}`. There are: {', '.join(connections)}.")
        connection = connections[name]
        match words[1:]:
            case []:
                return CommandResult(document=await self._contents(connection))
            case ["pick", *patterns] if patterns:
                return CommandResult(await self._pick(connection, patterns))
            case ["read", uri]:
                return await _read(connection, uri)
            case ["prompt", prompt, *values]:
                return await _prompt(connection, prompt, values)
            case ["login"]:
                return CommandResult(await self._login(connection))
            case ["logout"]:
                return CommandResult(await _logout(connection))
        raise LessyError(USAGE)

    async def _summary(self, connection: Connection) -> str:
        if failure := await failure_to_list(connection):
            return failure
        picked, total = self._servers.picked(connection), len(names_of(connection))
        count = counted(total, "tool") if len(picked) == total else f"{len(picked)} of {counted(total, 'tool')} picked"
        return f"{connection.name}: {count}, about {sum(_tokens(connection, name) for name in picked):,} tokens"

    async def _contents(self, connection: Connection) -> str:
        await connection.start()
        picked = set(self._servers.picked(connection))
        tools = [
            f"{'*' if name in picked else ' '} {one_line(name)}  ({_tokens(connection, name)} tokens)  "
            + one_line(make_tool(connection, name).spec.description, 100)
            for name in names_of(connection)
        ]
        parts = {
            "Tools (* is picked)": tools,
            "Resources": [f"  {resource_line(each)}" for each in await connection.resources()],
            "Prompts": [f"  {_usage(each)}  {one_line(each.description or '')}" for each in await connection.prompts()],
        }
        sections = ["\n".join([title, *lines]) for title, lines in parts.items() if lines]
        return without_keys("\n\n".join([await self._summary(connection), *sections, USAGE]), connection.settings)

    async def _pick(self, connection: Connection, words: list[str]) -> str:
        await connection.start()
        names = names_of(connection)
        patterns = [pattern for word in words for pattern in word.split(",") if pattern]
        for pattern in patterns:
            if not any(matches(name, pattern) for name in names):
                raise LessyError(f"{connection.name} has no tool `{one_line(pattern)}`.{did_you_mean(pattern, names)}")
        if not patterns:
            raise LessyError(USAGE)
        save_setting("mcp_tools", load_config().mcp_tools | {connection.name: patterns})
        self._servers.picks[connection.name] = patterns
        return f"{await self._summary(connection)}."

    async def _login(self, connection: Connection) -> str:
        from mcp.client.oauth import OAuthError, PreRegistrationRequiredError

        from lessy_tui.features.mcp import oauth

        await failure_to_list(connection)  # Its refusal says where to sign in, and for which scopes.
        try:
            if (auth := oauth.auth_for(connection.settings)) is None:
                raise LessyError(
                    f"Only a server with a `url` and no key of its own has a sign-in, not {connection.name}."
                )
            if oauth.has_browser():
                await oauth.in_browser(auth, connection.challenge)
            elif self._paste:
                await oauth.by_paste(auth, connection.challenge, self._paste)
            else:
                raise LessyError(f"There is no browser here. Run `lessy mcp {connection.name} login` in a terminal.")
        except (OAuthError, ValueError) as error:
            cause = one_line(without_keys(str(error), connection.settings), 400)
            if isinstance(error, PreRegistrationRequiredError):
                cause = f"register Lessy at {error.issuer}, and set oauth.issuer, client_id and redirect_uri for it."
            raise LessyError(f"Could not sign in to {connection.name}: {cause}") from error
        await connection.close()
        await connection.start()
        return f"Signed in. {await self._summary(connection)}."


async def _logout(connection: Connection) -> str:
    from mcp.client.oauth import OAuthError

    from lessy_tui.features.mcp.oauth import auth_for

    await connection.close()
    try:
        if auth := auth_for(connection.settings):
            await auth.delete_tokens()
    except (OAuthError, ValueError) as error:
        raise LessyError(f"Could not sign out of {connection.name}: {one_line(str(error), 400)}") from error
    return f"Lessy holds no tokens for {connection.name} now."


def _tokens(connection: Connection, name: str) -> int:
    """Roughly, since no model is at hand."""
    spec = make_tool(connection, name).spec
    return 15 + len(json.dumps([spec.name, spec.description, spec.parameters], ensure_ascii=False).encode()) // 4


async def _read(connection: Connection, uri: str) -> CommandResult:
    parts = (await connection.ask(lambda client: client.read_resource(uri))).contents
    name = one_line(f"{connection.name}: {uri}", 200)
    if any(hasattr(part, "text") for part in parts):
        return _attached(connection, name, "\n".join(map(block_text, parts)))
    images = [blob for part in parts if part.mime_type in _IMAGES and (blob := getattr(part, "blob", ""))]
    if not images or len(images[0]) > LONGEST_ATTACHMENT * 4:
        raise LessyError(f"{name} holds no text, and no PNG, JPEG or WebP image of up to 15 MB.")
    return CommandResult(f"{name} goes with your next message.", attachment=ev.Attachment(name, image=images[0]))


async def _prompt(connection: Connection, name: str, words: list[str]) -> CommandResult:
    prompts = {each.name: each for each in await connection.prompts()}
    if (found := same_name(name, prompts)) is None:
        raise LessyError(f"{connection.name} has no prompt `{one_line(name)}`.{did_you_mean(name, prompts)}")
    values = _values(prompts[found], words)
    result = await connection.ask(lambda client: client.get_prompt(found, values))
    return _attached(connection, one_line(f"{connection.name}: {found}"), prompt_text(result.messages))


def _values(prompt: types.Prompt, words: list[str]) -> dict[str, str]:
    """Words with no `KEY=` fill the other arguments in order."""
    arguments = prompt.arguments or []
    values, unnamed = {}, []
    for word in words:
        key, equals, value = word.partition("=")
        if equals and any(each.name == key for each in arguments):
            values[key] = value
        else:
            unnamed.append(word)
    free = [each.name for each in arguments if each.name not in values]
    values |= dict(zip(free, unnamed, strict=False))
    if len(unnamed) > len(free) or any(each.required and each.name not in values for each in arguments):
        raise LessyError(f"Write it as: {_usage(prompt)}. Put a value with spaces in double quotes.")
    return values


def _usage(prompt: types.Prompt) -> str:
    arguments = (f"{each.name}=..." if each.required else f"[{each.name}=...]" for each in prompt.arguments or [])
    return one_line(" ".join([prompt.name, *arguments]), 400)


def _attached(connection: Connection, name: str, text: str) -> CommandResult:
    if len(text) > LONGEST_ATTACHMENT:
        raise LessyError(f"{name} has {len(text):,} characters, and the limit is {LONGEST_ATTACHMENT:,}.")
    text = printable(without_keys(text, connection.settings))
    return CommandResult(f"{name} goes with your next message.", attachment=ev.Attachment(name, text))
