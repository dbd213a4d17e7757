"""smolagents' `ToolCallingAgent` over Ollama's OpenAI route. It runs no generated code."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httpx
from smolagents import ActionStep, LogLevel, OpenAIModel, TaskStep, Timing, Tool, ToolCallingAgent, tool
from smolagents.models import get_tool_call_from_text, parse_json_if_needed

from benchmarks.thesis.baselines.meter import MAX_MODEL_CALLS, Meter
from benchmarks.thesis.tasks import REPLY_TOKENS, SEED, WINDOW, Task
from lessy_tui.evals.checks import MadeCall


class MeteredModel(OpenAIModel):
    meter: Meter

    def generate(self, messages: list[Any], *args: Any, **kwargs: Any) -> Any:
        self.meter.before_call()
        reply = super().generate(messages, *args, **kwargs)
        found = reply.tool_calls or []
        if not found:
            with suppress(Exception):  # The agent reads calls out of the text in the same way.
                found = [get_tool_call_from_text(reply.content, self.tool_name_key, self.tool_arguments_key)]
        calls = []
        for call in found:
            arguments = parse_json_if_needed(call.function.arguments)
            if call.function.name != "final_answer":
                calls.append(MadeCall(str(call.function.name), arguments if isinstance(arguments, dict) else {}))
        sent = [{"role": message.role, "content": message.content} for message in messages]
        usage = reply.token_usage
        self.meter.after_call(sent, reply.content or "", calls, usage.input_tokens, usage.output_tokens)
        return reply


class DeclaredFunction(Tool):
    output_type = "string"
    skip_forward_signature_validation = True

    def __init__(self, spec: dict[str, Any]) -> None:
        self.name, self.description = spec["name"], spec["description"]
        required = spec["parameters"].get("required", [])
        self.inputs = {
            name: {"description": "", **schema, **({} if name in required else {"nullable": True})}
            for name, schema in spec["parameters"]["properties"].items()
        }
        super().__init__()

    def forward(self, *args: Any, **kwargs: Any) -> str:
        return ""


def attempt(task: Task, model: str, url: str, toolkit: dict[str, Callable[..., str]], meter: Meter) -> None:
    chat = MeteredModel(model, api_base=f"{url}/v1", api_key="none", temperature=0, seed=SEED, max_tokens=REPLY_TOKENS)
    chat.meter = meter
    tools = [DeclaredFunction(spec) for spec in task.functions] or [tool(toolkit[name]) for name in task.tools]
    # After its last step the agent makes one more call, for an answer from what it has.
    agent = ToolCallingAgent(
        tools, chat, instructions=task.instructions, max_steps=MAX_MODEL_CALLS - 1, verbosity_level=LogLevel.OFF
    )
    for user, reply in task.history:
        agent.memory.steps += [TaskStep(user), ActionStep(0, Timing(0), model_output=reply)]
    meter.record.answer = str(agent.run(task.prompt, reset=False))

    # The OpenAI route cannot ask for a window.
    loaded = httpx.get(f"{url}/api/ps").json()["models"]
    if any(each["name"] == model and each["context_length"] > WINDOW for each in loaded):
        raise SystemExit(f"Start Ollama with OLLAMA_CONTEXT_LENGTH={WINDOW}, so that all have the same window.")
