"""The tokens that model families put around calls, as patterns of their common forms and not as a list."""

_BAR = "[|｜]"
_BARS = f" ?{_BAR}{{1,2}} ?"  # A server that writes a special token out may pad or double them.
NAMESPACE = rf"(?:{_BARS}(?:[a-z]{{1,12}}{_BARS})?)?(?:[a-z]{{1,12}}[:_])?"
"""What may stand between `<` and a tag's name, as in `<｜DSML｜invoke>` and `<minimax:tool_call>`."""

_CALL = r"(?:tool|function)[ _▁-]?(?:calls?|use|code|request)"

OPENER = (
    rf"<(?!tool_call\|>|end_){NAMESPACE}{_CALL}(?:[_▁]section)?(?:[_▁](?:begin|start))?(?:{_BARS})?>"
    r"|<\|(?:python_tag|python_start|start_action|action_start|tools_prefix)\|>"
    r"|\[tool_(?:calls?|request)\]|functools(?=\[\s?\{)|\[(?:calling tool|tool call):"
)
"""Says that a call follows."""

TAGGED_NAME = rf"<{NAMESPACE}(?:function|invoke|tool_call|function_call)(?: ?[=:] ?| name ?= ?)"
"""Says the same, and holds the name: `<function=NAME>`, `<invoke name="NAME">`."""

ADDRESS = (
    r"(?:(?:<\|start\|>)?assistant ?)?(?:(?:<\|channel\|>)?(?:commentary|analysis) ?)?"
    r"to=(?=functions\.|[\w.]{1,99} ?(?:<\||json))"
)
"""How gpt-oss says it, with its tokens or after a server has stripped them."""

CALL_FENCE = r"tool[_-]?(?:code|calls?|use)?|function[_-]?calls?"
"""The languages of code blocks that say it."""

CONTROL = rf"<{_BAR}[\w▁]{{1,40}}{_BAR}?>|<[\w▁]{{1,40}}{_BAR}>|</s>|<(?:eos|end_of_turn)>"
"""Any special token."""

CLOSER = (
    rf"</{NAMESPACE}[\w:｜|-]{{1,40}}>|<end_\w{{1,20}}>|\[/tool_calls?\]|\[end_tool_request\]"
    rf"|<(?:/|{_BAR})[\w▁]{{0,40}}\Z"
)

RESULT_TAG = r"<\|?(?:start_)?(?:tool|function)[_▁](?:response|result|output)s?\|?>|\[tool_results\]|✿result✿"
"""A model that writes this is making up what a tool returned."""
