"""Model-written and model-labelled replies, with what each must lead to, and the tools that they call."""

import json
from pathlib import Path

from lessy_tui.core.backend import ToolSpec


def spec(name, required, **properties):
    kinds = {key: {"type": kind} if isinstance(kind, str) else kind for key, kind in properties.items()}
    return ToolSpec(name, "", {"type": "object", "properties": kinds, "required": required})


ACTIONS = {"type": "string", "enum": ["new", "draw", "shuffle"]}
SPECS = [
    spec("web_search", ["query"], query="string", max_results="integer"),
    spec("web_fetch", ["url"], url="string"),
    spec("read_rss_feed", ["url"], url="string", limit="integer"),
    spec("deck_of_cards", ["action"], action=ACTIONS, deck_id="string", count="integer"),
    spec("local_document_search", ["query"], query="string", source="string"),
    spec("local_document_sources", []),
]

ARGS = '{"query": "owls"}'
CALL = '{"name": "web_search", "arguments": {"query": "owls"}}'
PY = 'web_search(query="owls")'

ONE_SEARCH = {
    "hermes": f"<tool_call>\n{CALL}\n</tool_call>",
    "hermes_crlf": f"Checking.\r\n<tool_call>\r\n{CALL}\r\n</tool_call>\r\n",
    "hermes_same_line": f"Let me check. <tool_call>{CALL}</tool_call> Back soon.",
    "hermes_no_full_stop": f"Let me check <tool_call>{CALL}</tool_call>",
    "hermes_fence_inside": f"<tool_call>\n```json\n{CALL}\n```\n</tool_call>",
    "hermes_in_fence": f"```xml\n<tool_call>\n{CALL}\n</tool_call>\n```",
    "hermes_twice_opened": f"<tool_call>\n<tool_call>\n{CALL}\n</tool_call>",
    "hermes_extra_brace": f"<tool_call>{CALL}}}</tool_call>",
    "hermes_missing_brace": f"<tool_call>{CALL[:-1]}</tool_call>",
    "hermes_missing_last_brace_unclosed": f"<tool_call>{CALL[:-1]}",
    "hermes_invented_result": f"<tool_call>{CALL}</tool_call>\n<tool_response>x</tool_response>\n<tool_call>{CALL}",
    "hermes_after_example_word": f"I'll look for sources such as field guides.\n<tool_call>{CALL}</tool_call>",
    "hermes_after_mention": f"I use the `<tool_call>` tag for this.\n<tool_call>{CALL}</tool_call>",
    "hermes_after_code": f"```python\nx = [1]\n```\n<tool_call>{CALL}</tool_call>",
    "hermes_after_open_bracket": f'{{"unfinished\n<tool_call>{CALL}</tool_call>',
    "smollm": f"<tool_call>[\n{CALL}\n]</tool_call>",
    "qwen_tools_tag": f"<tools>\n{CALL}\n</tools>",
    "qwen_agent": f"✿FUNCTION✿: web_search\n✿ARGS✿: {ARGS}",
    "qwen_xml_bare": "<function=web_search>\n<parameter=query>\nowls\n</parameter>\n</function>",
    "qwen_xml_open_parameter": "<tool_call>\n<function=web_search>\n<parameter=query>\nowls\n</function>\n</tool_call>",
    "seed": "<seed:tool_call><function=web_search><parameter=query>owls</parameter></function></seed:tool_call>",
    "glm": "<tool_call>web_search\n<arg_key>query</arg_key>\n<arg_value>owls</arg_value>\n</tool_call>",
    "glm4": f"web_search\n{ARGS}",
    "invoke": '<minimax:tool_call>\n<invoke name="web_search">\n<parameter name="query">owls</parameter>\n</invoke>',
    "deepseek_v3": "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>web_search\n```json\n"
    f"{ARGS}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    "deepseek_v31": f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>web_search<｜tool▁sep｜>{ARGS}<｜tool▁call▁end｜>",
    "deepseek_dsml": '<｜DSML｜function_calls>\n<｜DSML｜invoke name="web_search">\n<｜DSML｜parameter name="query" '
    'string="true">owls</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜function_calls>',
    "dsml_spaced": '< | DSML | tool_calls>\n< | DSML | invoke name="web_search">\n< | DSML | parameter name="query" '
    'string="true">owls</ | DSML | parameter>\n</ | DSML | invoke>\n</ | DSML | tool_calls>',
    "dsml_doubled": '<｜｜DSML｜｜tool_calls><｜｜DSML｜｜invoke name="web_search"><｜｜DSML｜｜parameter name="query">'
    "owls</｜｜DSML｜｜parameter></｜｜DSML｜｜invoke></｜｜DSML｜｜tool_calls>",
    "hermes_spaced": f"< | tool_call | >{CALL}",
    "kimi": "<|tool_calls_section_begin|><|tool_call_begin|>functions.web_search:0<|tool_call_argument_begin|>"
    f"{ARGS}<|tool_call_end|><|tool_calls_section_end|>",
    "granite": f"<|tool_call|>[{CALL}]",
    "granite_20b": f"<function_call> {CALL}",
    "phi": f"functools[{CALL}]",
    "phi_tokens": f"<|tool_call|>[{CALL}]<|/tool_call|>",
    "nemotron": f"<TOOLCALL>[{CALL}]</TOOLCALL>",
    "command_r": f'<|START_ACTION|>[{{"tool_call_id": "0", "tool_name": "web_search", '
    f'"parameters": {ARGS}}}]<|END_ACTION|>',
    "internlm": f"<|action_start|><|plugin|>\n{CALL}<|action_end|>",
    "apertus": f'<|tools_prefix|>[{{"web_search": {ARGS}}}]<|tools_suffix|>',
    "lm_studio": f"[TOOL_REQUEST]\n{CALL}\n[END_TOOL_REQUEST]",
    "mistral_call_id": f"[TOOL_CALLS]web_search[CALL_ID]a1b2c3d4e[ARGS]{ARGS}</s>",
    "mistral_stripped": f"web_search[ARGS]{ARGS}",
    "mistral_all_stripped": f"web_search{ARGS}",
    "magistral": f"[THINK]Hm.[/THINK][TOOL_CALLS]web_search[ARGS]{ARGS}",
    "llama_typed": f'{{"type": "function", "name": "web_search", "parameters": {ARGS}}}',
    "llama_builtin": '<|python_tag|>web_search.call(query="owls")<|eom_id|>',
    "llama4": f"<|python_start|>[{PY}]<|python_end|>",
    "olmo": f"<function_calls>{PY}</function_calls>",
    "harmony": "<|channel|>analysis<|message|>Search.<|end|><|start|>assistant<|channel|>commentary "
    f"to=functions.web_search <|constrain|>json<|message|>{ARGS}<|call|>",
    "harmony_role": f"<|start|>assistant to=functions.web_search<|channel|>commentary json<|message|>{ARGS}<|call|>",
    "harmony_stripped": f"analysisWe need a search.assistantcommentary to=functions.web_search json{ARGS}",
    "function_gemma": "<start_function_call>call:web_search{query:<escape>owls<escape>}<end_function_call>",
    "gemma_stripped": "call:web_search{query:owls}",
    "gemma_assigned": f"```tool_code\n# Look it up\nhits = {PY}\n```",
    "gemma_json_block": f"```tool_call\n{CALL}\n```",
    "positional": 'web_search("owls")',
    "object_argument": f"web_search({ARGS})",
    "element": "<web_search>\n<query>owls</query>\n</web_search>",
    "element_attribute": '<web_search query="owls" />',
    "name_element": f"<tool_call><name>web_search</name><arguments>{ARGS}</arguments></tool_call>",
    "react_plain": "Thought: I need facts.\nAction: web_search\nAction Input: owls",
    "react_bold": f"**Action:** web_search\n**Action Input:** {ARGS}",
    "react_pairs": 'Action: web_search\nAction Input: query="owls"',
    "react_fenced_input": f"Action: web_search\nAction Input:\n```json\n{ARGS}\n```",
    "react_brackets": "Thought: I need facts.\nAction: web_search[owls]",
    "react_call": f"Action: {PY}\nObservation: many",
    "tool_and_args": f'{{"tool": "web_search", "args": {ARGS}}}',
    "flat": '{"tool": "web_search", "query": "owls"}',
    "arguments_first": f'{{"arguments": {ARGS}, "name": "web_search"}}',
    "function_call": f'{{"function_call": {CALL}}}',
    "bare_keys": '{name: "web_search", arguments: {query: "owls"}}',
    "curly_quotes": "<tool_call>{“name”: “web_search”, “arguments”: {“query”: “owls”}}</tool_call>",
    "comment": '<tool_call>{"name": "web_search", // find it\n"arguments": {"query": "owls"}}</tool_call>',
    "missing_comma": '<tool_call>{"name": "web_search" "arguments": {"query": "owls"}}</tool_call>',
    "value_as_schema": '{"name": "web_search", "parameters": {"query": {"type": "string", "value": "owls"}}}',
    "short_key": '{"name": "web_search", "arguments": {"q": "owls"}}',
    "unknown_key": '{"name": "web_search", "arguments": {"query": "owls", "safe": true}}',
    "lead_in": f"Sure, one moment.\n\n{CALL}",
    "mid_reply_thinking": f"Right.\n<think>Or {PY}?</think>\n<tool_call>{CALL}</tool_call>",
    "lead_in_negative": f"I can't be sure without running a search.\n<tool_call>{CALL}</tool_call>",
    "doubled_braces": '<tool_call>{{"name": "web_search", "arguments": {{"query": "owls"}}}}</tool_call>',
    "unescaped_arguments": f'<tool_call>{{"name": "web_search", "arguments": "{ARGS}"}}</tool_call>',
    "arguments_beside_function": f'{{"function": {{"name": "web_search"}}, "arguments": {ARGS}}}',
    "gemma_open_quote": '<|tool_call>call:web_search{query:<|"|>owls}<tool_call|>',
    "harmony_plain_name": f"<|channel|>commentary to=web_search <|constrain|>json<|message|>{ARGS}<|call|>",
    "react_one_line": "Action: web_search Action Input: owls",
    "open_thinking": f"<think>A search.\n<tool_call>{CALL}</tool_call>",
}

ANSWERS = {
    "python_block": f"```python\n{PY}\n```",
    "in_backticks_alone": f"`{PY}`",
    "lead_in_and_trail": f"I'll look that up.\n```json\n{CALL}\n```\nBack in a second.",
    "marker_after_words": "Let me look that up <tool_call>",
    "line_of_a_file": f"I'll change line 3 to:\n```python\ndata = {PY}\n```",
    "block_with_no_language": f"```\n{PY}\n```",
    "assignment": f"data = {PY}",
    "javascript": f"```js\nweb_search({ARGS})\n```",
    "closer_in_a_comment": "def clean(text):\n    # Drops all up to</think>in a reply.\n    return text",
    "closer_in_a_tilde_block": "~~~\nplan\n</think>\nanswer\n~~~",
    "requested_element": "<reasoning>\nTwo and two.\n</reasoning>\n<answer>4</answer>",
    "tag_in_prose": "Qwen wraps each call in <tool_call> tags, and closes it with </tool_call>.",
    "tag_starts_sentence": "<tool_call> is the tag that Qwen uses.",
    "tag_ends_sentence": "The tag you want is <tool_call>",
    "mistral_tag_in_prose": "Mistral writes [TOOL_CALLS] before its calls.",
    "function_tag_in_prose": "Llama writes <function=name> and then JSON.",
    "marked_example_fenced": f"Hermes writes:\n```\n<tool_call>\n{CALL}\n</tool_call>\n```\nThe server parses it.",
    "marked_refusal": f"I won't send <tool_call>{CALL}</tool_call> since you said no.",
    "marked_inline_code": f"Write `<tool_call>{CALL}</tool_call>`",
    "quoted": f"The page has this line.\n> <tool_call>{CALL}</tool_call>",
    "you_can": f"You can search with\n```python\n{PY}\n```",
    "explained_after": f"```json\n{CALL}\n```\nThe name field picks the tool.",
    "call_starts_sentence": f"{PY} returns a list of hits.",
    "signature": "web_search(query, max_results) takes two arguments.",
    "signatures": "My tools:\n\nweb_search(query)\nweb_fetch(url)",
    "list_item": f"Steps:\n- {PY}\n- read the hits",
    "script": f"```python\nhits = {PY}\nfor hit in hits:\n    print(hit)\n```",
    "code_with_variable": "```python\nweb_search(query=topic)\n```",
    "other_code": 'print("hello")',
    "definition": '{"name": "web_search", "description": "Find", '
    '"parameters": {"properties": {"query": {"type": "string"}}}}',
    "other_json": '{"name": "resnet", "parameters": {"depth": 50}}',
    "launch_json": '{"command": "npx", "args": ["-y", "server"]}',
    "tool_names": '["web_search", "web_fetch"]',
    "link": "[web_search](https://example.com/docs) is documented there.",
    "cards": "[7♣, Q♠[Hidden]]",
    "html": "<div>\n<p>Hello</p>\n</div>",
    "think_in_prose": "Models close their reasoning with </think> and then answer.",
    "think_in_code": "```\n<think>\nplan\n</think>\n```",
    "action_in_a_game": "Action: Attack\nInput: roll a d20",
    "tool_listing": "Tool: web_search\nArguments: query, max_results",
    "written_for_the_user": f"I'll write the fixture for you:\n```json\n{CALL}\n```\nSave it as call.json.",
    "list_of_tags": "- <tool_call>: Qwen\n- [TOOL_CALLS]: Mistral",
    "other_xml": '<tool name="hammer">\n<weight>2</weight>\n</tool>',
}

# The layout fits a call and an example alike, so the model is asked which it meant.
UNCLEAR = {
    "lead_in_same_line": f"Let me search for that: {CALL}",
    "lead_in_need": f"To answer this, I need current data:\n\n{CALL}",
    "marked_example": f"For example:\n<tool_call>{CALL}</tool_call>",
    "looks_like": f"A call looks like this:\n```json\n{CALL}\n```",
    "past": f"Earlier I sent this.\n```json\n{CALL}\n```",
    "asked_for": f"Here is the JSON you asked for:\n\n{CALL}",
    "offer": f"I'll run this if you agree:\n```json\n{CALL}\n```",
    "other_language": f"Ein Aufruf hat diese Form:\n```json\n{CALL}\n```",
    "list_of_examples": f"Two examples:\n\n{CALL}\n\nand another one.\n\n{CALL}",
    "marked_and_explained": f"Qwen emits this:\n\n<tool_call>{CALL}</tool_call>\n\nThe server parses it.",
    "two_marked_examples": f"For example:\n<tool_call>{CALL}</tool_call>\nOr:\n<tool_call>{CALL}</tool_call>",
    "react_example": "A ReAct step looks like this:\nAction: web_search\nAction Input: owls",
}

RETRIES = {
    "introduced_and_cut": f"Let me search:\n<tool_call>{CALL[:-5]}",
    "empty": " \n",
    "only_thinking": "<think>Hm.</think>",
    "bare_cut_in_value": CALL[:-5],
    "bare_cut_after_value": CALL[:-2],
    "bare_cut_after_name": '{"name": "web_search",',
    "python_cut": PY[:-1],
    "second_call_cut": f"<tool_call>{CALL}</tool_call>\n<tool_call>{CALL[:30]}",
    "second_marker_only": f"<tool_call>{CALL}</tool_call>\n<tool_call>",
    "one_of_two_unknown": f'[{CALL}, {{"name": "send_mail", "arguments": {{}}}}]',
    "unknown_bare": '{"name": "get_weather", "arguments": {"city": "Oslo"}}',
    "unknown_pythonic": '[get_weather(city="Oslo")]',
    "unknown_react": "Action: calculator\nAction Input: 2+2",
    "empty_tags": "<tool_call></tool_call>",
    "empty_list": "<tool_call>[]</tool_call>",
    "prose_in_tags": "<tool_call>\nI should search for owls\n</tool_call>",
    "no_name": f"<tool_call>{ARGS}</tool_call>",
    "xml_cut_between_parameters": "<tool_call>\n<function=web_search>\n<parameter=query>\nowls\n</parameter>\n<param",
    "marker_cut": "Looking.\n<tool_c",
    "list_cut": f"[{PY}, web_fe",
    "invented_result": "<tool_response>\nplayer: 10♥, K♥. Total 20.\n</tool_response>",
    "mistral_cut": "[TOOL_CALLS]web_search[ARGS]",
    "wrong_action": '<tool_call>{"name": "deck_of_cards", "arguments": {"action": "cheat"}}</tool_call>',
    "fraction": '<tool_call>{"name": "deck_of_cards", "arguments": {"action": "draw", "count": 1.5}}</tool_call>',
}


def _case(shape, content, expect):
    return {"shape": shape, "content": content, "tool_calls": [], "expect": expect}


CASES = [
    *map(json.loads, Path(__file__).with_name("replies.jsonl").read_text(encoding="utf-8").splitlines()),
    *(_case(shape, content, {"calls": [json.loads(CALL)]}) for shape, content in ONE_SEARCH.items()),
    *(_case(shape, content, "answer") for shape, content in ANSWERS.items()),
    *(_case(shape, content, "unclear") for shape, content in UNCLEAR.items()),
    *(_case(shape, content, "retry") for shape, content in RETRIES.items()),
]


def _junk(rng, depth=0):
    keys = ["name", "function", "arguments", "query", "count", "action", "properties", "value", "type", "url"]
    leaves = [None, True, 0, -1, 1e999, 2.0, "", "web_search", "deck_of_cards", "draw", "{", "[1", "\ud800", '"{', ARGS]
    if depth > 3 or rng.random() < 0.4:
        return rng.choice(leaves)
    items = [_junk(rng, depth + 1) for _ in range(rng.randint(0, 3))]
    return items if rng.random() < 0.3 else {rng.choice(keys): item for item in items}


def mutations(rng, count):
    """Replies spliced from the cases, with native calls made of junk."""
    texts = [case["content"] for case in CASES if case["content"]]
    for _ in range(count):
        text = rng.choice(texts)
        for _ in range(rng.randint(1, 4)):
            at, other = rng.randint(0, len(text)), rng.choice(texts)
            start = rng.randint(0, len(other))
            pieces = [
                "",
                rng.choice("{}[]\"'\\<>`\n:,=(\ud800"),
                other[start : start + 30],
                other,
                json.dumps(_junk(rng)),
            ]
            text = text[:at] + rng.choice(pieces) + text[at + rng.choice([0, 1, 5, 500]) :]
        native = [{"function": {"name": rng.choice(SPECS).name, "arguments": _junk(rng)}}, _junk(rng)]
        yield text, [rng.choice(native)] if rng.random() < 0.2 else []
