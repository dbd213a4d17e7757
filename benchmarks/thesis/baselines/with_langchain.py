"""LangChain's `create_agent` over `ChatOllama`."""

from collections.abc import Callable
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware, ToolRetryMiddleware, wrap_model_call
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import StructuredTool
from langchain_ollama import ChatOllama
from langsmith import tracing_context

from benchmarks.thesis.baselines.meter import MAX_MODEL_CALLS, Meter
from benchmarks.thesis.tasks import REPLY_TOKENS, SEED, WINDOW, Task
from lessy_tui.evals.checks import MadeCall


class Metering(BaseCallbackHandler):
    raise_error = True

    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._sent: list[Any] = []

    def on_chat_model_start(self, serialized: Any, messages: Any, **_: Any) -> None:
        self._meter.before_call()
        self._sent = [{"role": message.type, "content": str(message.text)} for message in messages[0]]

    def on_llm_end(self, response: Any, **_: Any) -> None:
        reply = response.generations[0][0].message
        usage = reply.usage_metadata or {}
        calls = [MadeCall(call["name"], call["args"]) for call in reply.tool_calls]
        self._meter.after_call(
            self._sent, str(reply.text), calls, usage.get("input_tokens", 0), usage.get("output_tokens", 0)
        )


def attempt(task: Task, model: str, url: str, toolkit: dict[str, Callable[..., str]], meter: Meter) -> None:
    chat = ChatOllama(
        model=model,
        base_url=url,
        num_ctx=WINDOW,
        num_predict=REPLY_TOKENS,
        temperature=0,
        seed=SEED,
        callbacks=[Metering(meter)],
    )
    tools = [
        StructuredTool(name=spec["name"], description=spec["description"], args_schema=spec["parameters"], func=dict)
        for spec in task.functions
    ] or [StructuredTool.from_function(toolkit[name], parse_docstring=True) for name in task.tools]

    @wrap_model_call
    def answer_at_the_limit(request: Any, handler: Any) -> Any:
        if meter.record.model_calls == MAX_MODEL_CALLS - 1:
            last_word = HumanMessage(f"Call no more tools. Answer in plain text from what you have: {task.prompt}")
            request = request.override(messages=[*request.messages, last_word])
        return handler(request)

    middleware = [answer_at_the_limit, ToolRetryMiddleware(max_retries=0)]  # A tool's error goes to the model.
    if task.history:
        middleware.append(
            SummarizationMiddleware(
                chat, trigger=("tokens", WINDOW * 3 // 4), keep=("tokens", WINDOW // 2), trim_tokens_to_summarize=None
            )
        )
    earlier = [message for user, reply in task.history for message in (HumanMessage(user), AIMessage(reply))]
    agent = create_agent(chat, tools, system_prompt=task.instructions, middleware=middleware)
    with tracing_context(enabled=False):
        agent.invoke({"messages": [*earlier, HumanMessage(task.prompt)]})
