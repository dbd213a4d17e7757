import json
import random

import pytest

from lessy_tui.calls import ReplyGate, check_arguments, read_reply
from lessy_tui.calls.literals import Cursor
from lessy_tui.errors import LessyError
from tests.calls.shapes import CALL, CASES, PY, SPECS, mutations, spec


def streamed(chunks, specs=SPECS, **options):
    gate = ReplyGate(specs, **options)
    pieces = [*map(gate.feed, chunks), gate.flush()]
    return "".join(text for text, _ in pieces), "".join(thinking for _, thinking in pieces)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["shape"])
def test_each_shape_leads_to_its_outcome(case):
    reading = read_reply(case["content"], case["tool_calls"], SPECS)
    calls = [{"name": call.name, "arguments": call.arguments} for call in reading.calls]
    outcome = "unclear" if reading.unclear else reading.kind
    assert ({"calls": calls} if outcome == "calls" else outcome) == case["expect"]
    shown, _ = streamed(case["content"])
    if outcome == "answer":
        assert shown.strip() == reading.text.strip()
    elif reading.kind == "calls":
        assert not [call.name for call in reading.calls if call.name in reading.text or call.name in shown]


def test_verdicts_say_what_was_repaired():
    def read(arguments):
        return read_reply("", [{"function": {"name": "web_search", "arguments": arguments}}], SPECS).calls[0]

    assert (read({"query": "a"}).verdict, read({"query": "a"}).reason) == ("ok", "")
    repaired = read({"query": "a", "max_results": "2"})
    assert (repaired.verdict, repaired.reason) == ("repaired", "read `max_results` as a whole number")
    assert '"max_results": "2"' in repaired.raw


def test_one_bad_call_runs_nothing():
    reading = read_reply(f'Both.\n<tool_call>[{CALL}, {{"name": "rm", "arguments": {{}}}}]</tool_call>', [], SPECS)
    assert (reading.kind, reading.text) == ("retry", "Both.")
    assert [(call.name, call.verdict) for call in reading.calls] == [("rm", "rejected")]


@pytest.mark.parametrize(
    "content",
    [
        "local_document_sources()",
        "<tool_call>local_document_sources</tool_call>",
        "<|tool_call>call:local_document_sources{}<tool_call|>",
        "<tool_call>\n<function=local_document_sources>\n</function>\n</tool_call>",
        '{"name": "local_document_sources"}',
        "Action: local_document_sources\nAction Input: None",
    ],
)
def test_a_call_with_no_arguments(content):
    reading = read_reply(content, [], SPECS)
    assert (reading.kind, [call.arguments for call in reading.calls]) == ("calls", [{}])


def test_without_tools_only_a_marked_or_native_call_is_retried():
    for plain in (CALL, PY, f"```json\n{CALL}\n```"):
        assert read_reply(plain, [], []).text == plain == streamed(plain, [])[0]
    assert read_reply(f"<tool_call>{CALL}</tool_call>", [], []).kind == "retry"
    assert read_reply("", [{"function": json.loads(CALL)}], []).kind == "retry"


def test_recovery_can_be_switched_off():
    assert read_reply(CALL, [], SPECS, recover=False).text == CALL == streamed(CALL, recover=False)[0]


def test_inline_thinking_is_routed_at_every_split():
    reply = "<think>Is 1 < 2?</think>\n\nYes."
    for split in range(len(reply)):
        assert streamed([reply[:split], reply[split:]]) == ("Yes.", "Is 1 < 2?")
    reading = read_reply(reply, [], SPECS)
    assert (reading.text, reading.thinking) == ("Yes.", "Is 1 < 2?")


def test_prose_and_code_are_held_for_a_few_characters_at_most():
    reply = (
        "We read the docs. Web pages differ: a < b, [1] and {x}.\n\nAction movies are loud.\n"
        '```python\ndef read(path):\n    return {"name": path}\n```\n'
        '```json\n[{"name": "Mina", "role": "diarist"}]\n```\n- [a link](https://example.com)\n<div>Done.</div>'
    )
    gate, shown, lags = ReplyGate(SPECS), "", []
    for count, character in enumerate(reply, 1):
        shown += gate.feed(character)[0]
        lags.append(count - len(shown))
    assert shown == reply
    assert max(lags) <= 30
    assert sum(lags) / len(lags) < 4


def test_an_explanation_streams_on_after_its_example():
    reply = f"A call looks like this:\n```json\n{CALL}\n```\n" + "The harness then runs it. " * 10 + "Done"
    gate = ReplyGate(SPECS)
    assert "".join(gate.feed(character)[0] for character in reply) == reply


def test_a_call_that_is_cut_anywhere_never_runs_with_other_arguments():
    for case in (case for case in CASES if isinstance(case["expect"], dict) and "Action Input" not in case["content"]):
        whole = [call["arguments"] for call in case["expect"]["calls"]]
        for end in range(len(case["content"])) if "think" not in case["shape"] and case["shape"] != "flat" else ():
            reading = read_reply(case["content"][:end], [], SPECS)
            if reading.kind == "calls":
                assert [call.arguments for call in reading.calls] == whole[: len(reading.calls)], case["content"][:end]


def test_mangled_replies_never_raise_and_only_valid_calls_run():
    specs = {spec.name: spec for spec in SPECS}
    for content, native in mutations(random.Random(7), 1500):
        reading = read_reply(content, native, SPECS)
        for call in reading.calls if reading.kind == "calls" else ():
            assert check_arguments(specs[call.name], call.arguments) == call.arguments
            json.dumps(call.arguments, allow_nan=False, ensure_ascii=False).encode()


@pytest.mark.parametrize(
    "piece", ['{"a":\n', '["\n', "<tool_call>", "web_search(\n", f"{CALL}\n", "<function=web_search>"]
)
def test_the_text_read_grows_with_the_reply_and_no_faster(piece, monkeypatch):
    steps = []
    take = Cursor.take
    monkeypatch.setattr(Cursor, "take", lambda cursor, pattern: steps.append(0) or take(cursor, pattern))

    def work(copies):
        steps.clear()
        read_reply(piece * copies, [], SPECS)
        return len(steps)

    assert work(2000) <= 5 * work(500)


RICH = spec(
    "plan",
    ["title"],
    title="string",
    tags={"type": "array", "items": {"type": "string"}},
    urgent="boolean",
    limit={"type": "integer", "minimum": 1, "maximum": 9},
    size={"anyOf": [{"type": "integer"}, {"type": "string"}]},
    where={"type": "object", "properties": {"x": {"type": "number"}}, "required": ["x"]},
)


@pytest.mark.parametrize(
    ("given", "taken"),
    [
        ({"tags": "a"}, {"tags": ["a"]}),
        ({"tags": "['a', 2]"}, {"tags": ["a", "2"]}),
        ({"Urgent": "False"}, {"urgent": False}),
        ({"num_items": [3]}, {"limit": 3}),
        ({"size": "7"}, {"size": "7"}),
        ({"where": '{"x": "1.5"}'}, {"where": {"x": 1.5}}),
    ],
)
def test_slips_with_one_meaning_are_repaired(given, taken):
    assert check_arguments(RICH, {"title": "t", **given}) == {"title": "t", **taken}


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"limit": 10}, "at most 9"),
        ({"limit": True}, "whole number"),
        ({"urgent": "maybe"}, "true or false"),
        ({"where": {}}, "`x` is missing"),
        ({"where": {"x": float("nan")}}, "`x` must be"),
    ],
)
def test_other_slips_are_refused(given, cause):
    with pytest.raises(LessyError, match=cause):
        check_arguments(RICH, {"title": "t", **given})


def test_odd_schemas_from_servers_are_passed_over():
    odd = spec("odd", [], a={"type": "float", "minimum": None}, b={"type": "object", "required": True}, c=True)
    assert check_arguments(odd, {"a": 1.5, "b": {"x": 1}, "c": [1]}) == {"a": 1.5, "b": {"x": 1}, "c": [1]}


@pytest.mark.parametrize(
    "reply",
    [
        "Here is a prompt:\n\n<reasoning>\nStep by step.\n</reasoning>\n<answer>\nX\n</answer>",
        "Qwen wraps its thoughts in\n<think> tags, which the server strips.",
        "Like so:\n\n~~~xml\n<think>\nplan\n</think>\n~~~\nDone.",
        "````md\n```xml\n<think>\nplan\n</think>\n```\n````",
        "Like so:\n\n    <think>\n    plan\n    </think>\n\nDone.",
    ],
)
def test_thinking_tags_that_an_answer_shows_stay_in_it(reply):
    assert read_reply(reply, [], SPECS).text == reply
    assert streamed(reply) == (reply, "")


@pytest.mark.parametrize(
    ("request_", "reply", "outcome"),
    [
        ("Show the JSON of a search for owls", f"Here it is:\n```json\n{CALL}\n```", "answer"),
        ("Show the JSON of a search for owls", f"```json\n{CALL}\n```", "unclear"),
        ("用JSON写一个调用", CALL, "unclear"),
        ("One line of Python that searches", PY, "unclear"),
        ("Search for what is in owls.json", CALL, "calls"),
        ("Search for JSON parsers", CALL.replace("owls", "JSON parsers"), "calls"),
        ("Search for owls, and answer in JSON", f"<tool_call>{CALL}</tool_call>", "calls"),
    ],
)
def test_a_call_in_a_notation_that_the_user_named_does_not_run_unasked(request_, reply, outcome):
    reading = read_reply(reply, [], SPECS, request=request_)
    assert ("unclear" if reading.unclear else reading.kind) == outcome
    assert reading.text == ("" if outcome == "calls" else reply)


def test_a_call_in_the_servers_thinking_runs_if_nothing_else_was_said():
    thinking = 'More is needed.\n<|tool_call>call:web_search{query:<|"|>owls<|"|>}<tool_call|>'
    assert read_reply("", [], SPECS, native_thinking=thinking).calls[0].arguments == {"query": "owls"}
    assert read_reply("Owls hoot.", [], SPECS, native_thinking=thinking).kind == "answer"


def test_a_closing_tag_is_text_once_the_server_or_the_user_has_accounted_for_it():
    reply = "It ends with this line:\n</think>\nThen the answer comes."
    assert read_reply(reply, [], SPECS, native_thinking="Hm.").text == reply
    assert read_reply(reply, [], SPECS, request="What does </think> do?").text == reply


EDIT = spec("edit", ["old"], old="string", new="string", line="integer", mode={"enum": ["none", "all"]}, any={})
EXACT = [
    "",
    " ",
    "None",
    "null",
    "none",
    "    x = 1",
    "\tx ",
    "007",
    "3.10",
    "true",
    'a<|"|>b',
    "</param>",
    "</tool_call>",
]


@pytest.mark.parametrize("text", EXACT)
def test_a_valid_string_arrives_exactly(text):
    arguments = {"old": text, "new": text, "any": text}
    tags = "".join(f"<parameter={name}>\n{text}\n</parameter>\n" for name in arguments)
    one_line = "".join(f'<parameter name="{name}">{text}</parameter>' for name in arguments)
    for content, native in [
        ("", [{"function": {"name": "edit", "arguments": arguments}}]),
        ("", [{"function": {"name": "edit", "arguments": json.dumps(arguments)}}]),
        (f"<tool_call>{json.dumps({'name': 'edit', 'arguments': arguments})}</tool_call>", []),
        (f"<tool_call>\n<function=edit>\n{tags}</function>\n</tool_call>", []),
        (f'<invoke name="edit">{one_line}</invoke>', []),
    ]:
        assert [call.arguments for call in read_reply(content, native, [EDIT]).calls] == [arguments]


def test_a_blank_is_dropped_only_where_it_is_no_value():
    given = {"old": "a", "new": None, "line": "None", "mode": "None"}
    assert check_arguments(EDIT, given) == {"old": "a", "mode": "none"}
    with pytest.raises(LessyError, match="must be text"):
        check_arguments(EDIT, {"old": 3.10})
