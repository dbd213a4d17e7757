"""An Ollama template with tools, for imported models that speak ChatML. Those that Ollama detects have none."""

STOP_WORDS = ["<|im_end|>", "<|im_start|>"]

_CALL = '{"name": "{{ $call.Function.Name }}", "arguments": {{ $call.Function.Arguments }}}'
_EXAMPLE = '{"name": "tool_name", "arguments": {"parameter": "value"}}'
_EACH_CALL = "{{ range $place, $call := .ToolCalls }}"

_TEMPLATE = """\
{{- if or .System .Tools }}<|im_start|>system
{{ .System }}
{{- if .Tools }}

These tools are available:
<tools>
{{- range .Tools }}
{{ json .Function }}
{{- end }}
</tools>

When you need a tool, write only the call, like this:
EXAMPLE
Otherwise answer the user directly.
{{- end }}<|im_end|>
{{ end }}
{{- range .Messages }}
{{- if eq .Role "assistant" }}<|im_start|>assistant
{{ .Content }}{{ if .ToolCalls }}CALLS{{ end }}<|im_end|>
{{ else if eq .Role "tool" }}<|im_start|>user
<tool_response>
{{ .Content }}
</tool_response><|im_end|>
{{ else if eq .Role "user" }}<|im_start|>user
{{ .Content }}<|im_end|>
{{ end }}
{{- end }}<|im_start|>assistant
"""


def chatml_template(own_template: str) -> str | None:
    """None if the model's own Jinja template is not ChatML."""
    if "<|im_start|>" not in own_template or "<|im_sep|>" in own_template:
        return None
    if "<tool_call>" in own_template:  # Trained on one pair of tags for each call, as Qwen and Hermes are.
        example = f"<tool_call>\n{_EXAMPLE}\n</tool_call>"
        calls = _EACH_CALL + "<tool_call>\n" + _CALL + "\n</tool_call>{{ end }}"
    else:
        example = f"<tool_call>[{_EXAMPLE}]</tool_call>"
        calls = "<tool_call>[" + _EACH_CALL + "{{ if $place }}, {{ end }}" + _CALL + "{{ end }}]</tool_call>"
    return _TEMPLATE.replace("EXAMPLE", example).replace("CALLS", calls)
