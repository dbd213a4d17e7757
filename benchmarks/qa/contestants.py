"""Lessy with a plain module, and the simpler things that it is compared with."""

import asyncio
import json
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import httpx

from benchmarks.qa.site import Site
from lessy_tui.api.session import Session
from lessy_tui.core import events as ev
from lessy_tui.core.module import Entry, Module
from lessy_tui.core.tool import Approval
from lessy_tui.modules.catalog import load_catalog
from lessy_tui.sessions.store import Store
from lessy_tui.settings.config import Config

MANUAL = "Answer the user's questions."
PLAIN = Module(name="Plain", system_prompt=MANUAL, allowed_tools=["web_search", "web_fetch"])
PASTED_PAGES = 3
LONGEST_REPLY = 200  # Tokens. An answer of over 100 words is wrong anyway.
MOST_STEPS = 6


@dataclass
class Outcome:
    text: str = ""
    seconds: float = 0.0
    first_token: float = 0.0
    steps: list[str] = field(default_factory=list)


async def _refuse(approval: Approval) -> ev.Choice:
    return "no"


async def lessy(config: Config, prompt: str, module: str = "", **keys: Any) -> Outcome:
    catalog = load_catalog()
    base = catalog.find(module).steps[0] if module else PLAIN
    chosen = base.model_copy(update={"name": "Plain", "reply_tokens": LONGEST_REPLY} | keys)
    catalog = replace(catalog, entries=[*catalog.entries, Entry("Plain", (chosen,), Path("plain.yaml"), "", True)])
    outcome = Outcome()

    def listen(signal: ev.Signal) -> None:
        if isinstance(signal, ev.Delta | ev.Answer) and signal.text and not outcome.first_token:
            outcome.first_token = time.perf_counter() - began
        match signal:
            case ev.ToolCall():
                outcome.steps.append(f"{signal.by} {signal.name} {json.dumps(signal.arguments, ensure_ascii=False)}")
            case ev.ToolResult():
                outcome.steps.append(f"read {[source.title for source in signal.sources]}")
            case ev.ModelCall(outcome="internal" | "unusable") if signal.prompt_tokens:
                outcome.steps.append(" ".join(f"{signal.content} {signal.reason}".split()))
            case ev.Answer():
                outcome.text = signal.shown
                outcome.steps += [f"marked {term}" for term in signal.unverified_terms]
            case ev.Error():
                outcome.steps.append(f"error {signal.message}")

    with Store() as store:
        session = Session(config, catalog, store.create(1), _refuse)
        session.subscribe(listen)
        serving = asyncio.create_task(session.serve())
        began = time.perf_counter()
        session.select("Plain", prompt)
        await session.idle()
        outcome.seconds = time.perf_counter() - began
        serving.cancel()
        await asyncio.wait([serving])
        await session.close()
    return outcome


def _chat(config: Config, messages: list[dict[str, Any]], **more: Any) -> dict[str, Any]:
    body = {"model": config.model, "messages": messages, "max_tokens": LONGEST_REPLY, **config.options, **more}
    reply = httpx.post(f"{config.backend.url}/chat/completions", json=body, timeout=600, trust_env=False)
    if reply.status_code == 500:  # llama.cpp's answer to a call that the model left malformed. A bare loop ends there.
        return {"role": "assistant", "content": ""}
    message: dict[str, Any] = reply.raise_for_status().json()["choices"][0]["message"]
    return message


def pasted(config: Config, question: str, site: Site, titles: list[str]) -> Outcome:
    """The pages and the question in one call."""
    began = time.perf_counter()
    pages = "\n\n".join(f"{title}\n{site.pages[title]}" for title in titles)
    content = f"{pages}\n\nAnswer briefly from the text above, or say that it does not tell.\n{question}"
    reply = _chat(config, [{"role": "system", "content": MANUAL}, {"role": "user", "content": content}])
    return Outcome(reply["content"] or "", time.perf_counter() - began, steps=[f"read {titles}"])


def bare_loop(config: Config, prompt: str, site: Site) -> Outcome:
    """The model with two tools, and nothing between them."""
    began, outcome = time.perf_counter(), Outcome()
    tools = [_tool("web_search", "query", "Search the web."), _tool("web_fetch", "url", "Read a web page.")]
    messages: list[dict[str, Any]] = [{"role": "system", "content": MANUAL}, {"role": "user", "content": prompt}]
    for _ in range(MOST_STEPS):
        messages.append(reply := _chat(config, messages, tools=tools))
        outcome.text = reply["content"] or ""
        for call in reply.get("tool_calls") or []:
            outcome.steps.append(f"model {call['function']['name']} {call['function']['arguments']}")
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": _result(site, call["function"])})
        if not reply.get("tool_calls"):
            break
    outcome.seconds = time.perf_counter() - began
    return outcome


def _tool(name: str, argument: str, description: str) -> dict[str, Any]:
    parameters = {"type": "object", "properties": {argument: {"type": "string"}}, "required": [argument]}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}


def _result(site: Site, call: dict[str, str]) -> str:
    try:
        arguments = json.loads(call["arguments"])
    except ValueError:
        return "The arguments are not JSON."
    if call["name"] == "web_search":
        return json.dumps(site.hits(str(arguments.get("query", "")))[:5], ensure_ascii=False)
    title = site.title_at(str(arguments.get("url", "")))
    return site.pages[title] if title else "Not found."
