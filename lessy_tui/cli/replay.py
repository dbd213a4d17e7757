"""`lessy replay`: send a stored call again, and show both replies."""

import asyncio
import json
import time
from contextlib import aclosing, nullcontext
from pathlib import Path
from typing import Any

import click

from lessy_tui.backends.connect import connected
from lessy_tui.cli.first_run import ready_server
from lessy_tui.cli.styles import toned
from lessy_tui.core.backend import Backend, End, UnusableReply
from lessy_tui.core.events import ModelCall, ModelRequest, Swap
from lessy_tui.errors import LessyError
from lessy_tui.modules.catalog import load_catalog
from lessy_tui.sessions.calls import group_calls, index_of
from lessy_tui.sessions.inspection import line_diff, readable_request, reply_blocks
from lessy_tui.sessions.session import StoredSession
from lessy_tui.sessions.store import Store
from lessy_tui.sessions.trace import duration, short_digest
from lessy_tui.settings.address import address_of, module_backend
from lessy_tui.settings.config import BackendConfig, Config
from lessy_tui.settings.config_file import load_config
from lessy_tui.text import counted


@click.command("replay")
@click.argument("session_id", metavar="[ID]", required=False)
@click.option("--call", "seq", type=int, metavar="N", help="The call of event #N; by default the last reply.")
@click.option("--model", help="Send it to this model instead.")
@click.option("--current", is_flag=True, help="Send it with the module's manual as it is today.")
@click.option("--reveal", is_flag=True, help="Show hidden cards, and all that would give them away.")
def command(session_id: str | None, seq: int | None, model: str | None, current: bool, reveal: bool) -> None:
    """Send a stored request again, exactly, and show both replies. No tool is run and nothing is stored.

    With no ID, the last session. `lessy sessions show ID` gives the numbers of its calls.
    """
    with Store() as store:
        session = store.read(session_id)
        calls = group_calls(session.events)
        replies = [call for call in calls if call.request and call.request.purpose not in ("summary", "decide")]
        call = replies[-1] if seq is None and replies else calls[index_of(calls, -1 if seq is None else seq)]
        if (request := call.request) is None:
            raise LessyError(f"No request went to a model for event #{seq}.")
        body = json.loads(session.get_text(request.body)) | {"model": model or request.model}
    config = load_config()
    own = _module_server(config, session, request)
    if own is None and config.backend.kind != request.backend:
        raise LessyError(
            f"This call was made for a server of the kind {request.backend} at {request.url}, and config.yaml now "
            f"names one of the kind {config.backend.kind}. Set `backend` back to replay it."
        )
    _print_reply(f"Stored · #{request.seq} · {request.model}", call.reply, reveal)
    with nullcontext(config) if own else ready_server(config, yes=False, chat=False) as ready:
        if current:
            body = _with_todays_manual(ready, session, request, body, reveal)
        again = asyncio.run(_replay(own or ready.backend, request, body))
    _print_reply(f"Replayed · {body['model']}", again, reveal)
    if call.reply:
        same = _substance(call.reply) == _substance(again)
        click.echo(toned(f"\nThe replies {'are the same' if same else 'differ'}.", "success" if same else "warning"))


def _with_todays_manual(
    config: Config, session: StoredSession, request: ModelRequest, body: dict[str, Any], reveal: bool
) -> dict[str, Any]:
    from lessy_tui.evals.manual import with_todays_manual

    today, notes = asyncio.run(with_todays_manual(config, session.events, request, body))
    click.echo(toned("\n══ The manual today ══", "accent"))
    if today == body:
        click.echo(toned("It has not changed.", "muted"))
    elif request.secret and not reveal:
        click.echo(toned("It has changed. The model keeps a secret, so only --reveal shows how.", "warning"))
    else:
        for block in line_diff(readable_request(body), readable_request(today)):
            click.echo(toned(block.text, block.tone))
    for note in notes:
        click.echo(toned(note, "warning"))
    return today


def _module_server(config: Config, session: StoredSession, request: ModelRequest) -> BackendConfig | None:
    """The module's own server, provided that it is still the one that this call went to."""
    files = {Path(event.path) for event in session.events if isinstance(event, Swap) and event.path}
    for entry in load_catalog([file for file in files if file.exists()]).entries:
        for module in entry.steps:
            if module.name == request.module and module.backend and module.backend.kind == request.backend:
                settings = module_backend(module.backend, config.backend)
                if address_of(settings) == address_of(settings.model_copy(update={"url": request.url})):
                    return settings
    return None


async def _replay(settings: BackendConfig, request: ModelRequest, body: dict[str, Any]) -> ModelCall:
    async with connected(settings) as server:
        now = await server.describe(body["model"])
        if body["model"] == request.model and request.digest and now.digest and now.digest != request.digest:
            change = f"{short_digest(request.digest)}, and is now {short_digest(now.digest)}"
            click.echo(toned(f"\n{request.model} has changed since this call: its digest was {change}.", "warning"))
        if server.url != request.url:
            click.echo(toned(f"\nThe call went to {request.url}; the replay goes to {server.url}.", "muted"))
        if not now.thinking and body.get("think"):
            del body["think"]
            click.echo(toned(f"\n{body['model']} cannot think, so the replay does not ask it to.", "muted"))
        return await _generate(server, request, body)


async def _generate(server: Backend, request: ModelRequest, body: dict[str, Any]) -> ModelCall:
    reply = ModelCall(request.module, request.seq, "answer", secret=request.secret)
    started = time.monotonic()
    end: End | None = None
    try:
        async with aclosing(server.stream(body)) as chunks:
            async for chunk in chunks:
                reply.content += chunk.text
                reply.thinking += chunk.thinking
                reply.raw_calls += chunk.calls
                end = chunk.end or end
    except UnusableReply as error:
        reply.reason = str(error)
    if end:
        reply.cached_tokens = end.cached_tokens
        reply.prompt_tokens, reply.completion_tokens = end.prompt_tokens, end.completion_tokens
    else:
        reply.outcome, reply.reason = "unusable", reply.reason or "the stream ended early"
    reply.seconds = time.monotonic() - started
    return reply


def _print_reply(title: str, reply: ModelCall | None, reveal: bool) -> None:
    facts = f" · {counted(reply.completion_tokens, 'token')} in {duration(reply.seconds)}" if reply else ""
    click.echo(toned(f"\n══ {title}{facts} ══", "accent"))
    for block in reply_blocks(reply, reveal, "--reveal shows it."):
        click.echo(toned(block.text, block.tone))


def _substance(reply: ModelCall) -> object:
    """Servers give each tool call a new id, which is no difference."""
    calls = [call.get("function") if isinstance(call, dict) else call for call in reply.raw_calls]
    return reply.content, reply.thinking, calls
