"""A server's error, as the exception that the harness acts on and a message that says what to do."""

import re

from lessy_tui.backends.server import CannotConvert, ModelMissing, RequestRejected
from lessy_tui.core.backend import BackendError, ContextOverflow, ToolsUnsupported, UnusableReply
from lessy_tui.text import one_line

_OTHER = "The server at {url} failed: {text}. Try again; its log, or `lessy doctor`, may say more."
HOW_TO_UPDATE = "Update Ollama from https://ollama.com/download, or a private copy with `lessy models update-ollama`."

# The first row whose pattern is found in "STATUS TEXT" wins. A parser's error quotes the model, so it comes first.
_ROWS: list[tuple[str, type[BackendError], str]] = [
    (
        r"error parsing tool call|XML syntax error|failed to parse (tool|input|json)|tool.?call pars|"
        r"^(200|500) .*(invalid character|unexpected end of JSON|cannot unmarshal|element <\w+> closed)",
        UnusableReply,
        "The server could not parse the model's tool call: {text}",
    ),
    (r"token repeat limit", UnusableReply, "The server stopped the model for repeating itself."),
    (
        r"exceeds? the (available )?context|exceed_context_size|longer than the (context length|maximum model)|"
        r"maximum context length|context_length_exceeded|context length of only|too large to process|"
        r"larger than the max context|greater than the context length|truncate prompt with n_keep|"
        r"context (size has been exceeded|length exceeded)",
        ContextOverflow,
        "The input is larger than the window of {model}: {text}",
    ),
    (
        r"does not support tools|enable-auto-tool-choice|--jinja",
        ToolsUnsupported,
        "{model} takes no tools on this server: {text}",
    ),
    (r"does not support thinking|think value", BackendError, "{model} cannot think that way. Remove `think`: {text}"),
    (
        r"does not support (chat|generate)",
        BackendError,
        "{model} is not a chat model. Choose one from `lessy models list`.",
    ),
    (
        r"does not support embeddings|not support.*embeddings",
        BackendError,
        "{model} gives no embeddings on this server. "
        "Set embedding_model to an embedder, and embedding_backend to the server that has it: {text}",
    ),
    (
        r"manifest: 412|requires a newer version|unknown model architecture",
        BackendError,
        "The server at {url} is too old for {model}. " + HOW_TO_UPDATE + " It said: {text}",
    ),
    (
        r"manifest: file does not exist|invalid model name",
        ModelMissing,
        "There is no model named {model}. See https://ollama.com/library for the names.",
    ),
    (
        r"(unsupported|unknown) (MLX )?architecture|architecture .{0,80}not supported|"
        r"requires? MLX|MLX .{0,30}not available",
        CannotConvert,
        "This Ollama cannot convert {model} ({text}). A GGUF version of it needs no converting: import that instead.",
    ),
    (r"pull model manifest|max retries exceeded", BackendError, "Ollama could not download {model}: {text}"),
    (
        r"^404 .*model.*(not found|does not exist)",
        ModelMissing,
        "The server at {url} does not have {model}. Get it with `lessy models pull {model}`, "
        "or choose one from `lessy models list`.",
    ),
    (
        r"^40[13] ",
        BackendError,
        "The server at {url} refused access. Put its API key in an environment variable, "
        "and name that in backend.api_key_env. It said: {text}",
    ),
    (r"^(429|503) ", BackendError, "The server at {url} is busy. Try again in a moment. It said: {text}"),
    (
        r"more system memory|out.of.memory|(unable|failed) to allocate|insufficient (system resources|memory)",
        BackendError,
        "{model} does not fit in memory. Lower num_ctx in config.yaml, or choose a smaller model. It said: {text}",
    ),
    (
        r"^(3\d\d|404|405) ",
        BackendError,
        "{url} does not answer as a model server (HTTP {status}). Check backend.url and backend.kind in config.yaml.",
    ),
    (r"^(400|422|501) |grammar|json_schema|response_format|tool_choice|thinking_token_budget", RequestRejected, _OTHER),
]


def refusal(status: int, text: str, model: str, url: str) -> BackendError:
    """`status` is 200 for an error inside a stream."""
    line = f"{status} {one_line(text, 2000)}"
    kind, message = next(
        ((kind, message) for pattern, kind, message in _ROWS if re.search(pattern, line, re.IGNORECASE)),
        (BackendError, _OTHER),
    )
    text = re.split(r"(?i)<!doctype|<html", text, maxsplit=1)[0]  # A proxy's error page says no more than its status.
    said = one_line(text, 300).rstrip(".: ") or f"HTTP {status}"
    return kind(message.format(status=status, text=said, model=model or "the model", url=url))
