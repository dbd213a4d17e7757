"""Servers that bend the specification, and servers with many tools."""

import json
import sys
from pathlib import Path

import pytest

from lessy_tui.calls import check_arguments
from lessy_tui.core import events as ev
from lessy_tui.core.backend import ToolSpec
from lessy_tui.errors import LessyError
from lessy_tui.features.mcp.schemas import parameters_of
from lessy_tui.settings.config_file import load_config
from tests.mcp.test_mcp import running
from tests.support.harness import chatting
from tests.support.scripted import Reply

GET = {"name": "get", "inputSchema": {"type": "object", "properties": {}}}
TEXT = {"type": "string"}


@pytest.fixture
def odd(tmp_path):
    def settings(results):
        file = tmp_path / "results.json"
        file.write_text(json.dumps(results))
        return {
            "m": {"command": sys.executable, "args": ["-S", str(Path(__file__).with_name("odd_server.py")), str(file)]}
        }

    return settings


def needing(name, **more):
    return {"type": "object", "properties": {name: TEXT, **more}, "required": [name]}


async def test_a_union_at_the_root_keeps_its_arguments(ollama, odd):
    tool = {"name": "get", "inputSchema": {"anyOf": [needing("id"), needing("slug")]}}
    servers = odd({"tools/list": {"tools": [tool]}, "tools/call": "echo"})
    ollama.script(Reply(calls=[("m__get", {"id": "A-17"})]), "Done.")
    async with chatting({"name": "M", "allowed_tools": ["m"]}, choice="once", mcp_servers=servers) as chat:
        await chat.say("Get A-17")
        assert chat.of(ev.ToolResult)[0].text == '{"id": "A-17"}'
    offered = ollama.chats[0]["tools"][0]["function"]
    assert (list(offered["parameters"]["properties"]), offered["description"]) == (["id", "slug"], "Give id, or slug.")


@pytest.mark.parametrize(
    ("schema", "arguments"),
    [
        ({"allOf": [needing("a"), needing("b")]}, {"a": "1", "b": "2"}),
        ({"$ref": "#/$defs/In", "$defs": {"In": needing("a")}}, {"a": ""}),
        ({"oneOf": [needing("a", kind={"const": "x"}), needing("b", kind={"const": "y"})]}, {"kind": "y", "b": "1"}),
        ({"properties": {"a": TEXT, "b": TEXT}, "anyOf": [{"required": ["a"]}, {"required": ["b"]}]}, {"b": "1"}),
        ({"type": "object"}, {"anything": [1]}),
        ({"properties": {}, "patternProperties": {"^x-": TEXT}}, {"x-a": "1"}),
        ({"properties": {"a": {"anyOf": [TEXT, {"type": "null"}]}}}, {"a": None}),
        ({"properties": {"a": {"type": ["integer", "null"]}}, "required": ["a"]}, {"a": None}),
        ({"properties": {"title": TEXT, "b": {"$ref": "#/properties/title"}}}, {"title": "a", "b": "c"}),
        ({"properties": {"next": {"$ref": "#"}, "a": TEXT}}, {"next": {"next": {"a": "1"}}}),
        ({"properties": {"a": {"$ref": "https://example.invalid/a"}, "b": {"anyOf": [True, 3]}}}, {"a": 1, "b": 2}),
        ({"properties": {"a": {"type": "array", "items": [TEXT, {"type": "integer"}]}}}, {"a": ["x", 1]}),
    ],
)
def test_arguments_that_a_schema_allows_arrive_whole(schema, arguments):
    parameters = parameters_of(schema)
    assert check_arguments(ToolSpec("t", "", parameters), arguments) == arguments
    assert "$ref" not in json.dumps(parameters)


def test_references_cannot_blow_a_schema_up():
    levels = {f"n{n}": {"properties": {key: {"$ref": f"#/$defs/n{n + 1}"} for key in "abcdefgh"}} for n in range(30)}
    assert len(json.dumps(parameters_of({"$ref": "#/$defs/n0", "$defs": levels}))) < 100_000


async def test_odd_tools_do_not_cost_a_server_its_others(context, odd):
    tools = [
        {"name": "bare"},
        {"name": "listy", "description": ["no"], "inputSchema": {"type": "array", "properties": [], "required": True}},
        {"name": "boolean", "inputSchema": {"properties": {"a": True}}, "outputSchema": 3, "annotations": "x"},
        {"description": "No name."},
        None,
        *(GET | {"name": name} for name in ("a.b", "a_b", "a/b", "x" * 90, "get")),
    ]
    async with running(context(mcp_servers=odd({"tools/list": {"tools": tools}})).config) as servers:
        found, problems = await servers.tools(["m"])
    names = {tool.spec.name for tool in found}
    assert (len(names), problems) == (8, [])
    assert {"m__bare", "m__a_b", "m__get"} <= names and max(map(len, names)) <= 64


def said(text):
    return [{"type": "text", "text": text}]


@pytest.mark.parametrize(
    ("result", "text"),
    [
        ({"content": said("stock 41")}, "stock 41"),
        ({"content": said("Found 1."), "structuredContent": {"ids": ["A-17"]}}, 'Found 1.\n{"ids": ["A-17"]}'),
        ({"content": said('{"n":1}'), "structuredContent": {"n": 1}}, '{"n":1}'),
        ({"structuredContent": [1, 2]}, '{"result": [1, 2]}'),
        ({"content": [{"type": "video"}, "plain", *said("end")]}, "[video left out]\nplain\nend"),
    ],
)
async def test_all_that_can_be_read_of_a_result_reaches_the_model(context, odd, result, text):
    promised = GET | {"outputSchema": needing("stock")}
    ctx = context(mcp_servers=odd({"tools/list": {"tools": [promised]}, "tools/call": result}))
    async with running(ctx.config) as servers:
        (get,), _ = await servers.tools(["m"])
        assert (await get.run(ctx, {})).text == text


async def test_a_crowd_of_tools_gets_one_warning_and_can_be_picked_from(ollama, odd):
    tools = [
        GET | {"name": f"{verb}_{n}", "description": "Does it. " * 20} for verb in ("get", "put") for n in range(12)
    ]
    servers = odd({"tools/list": {"tools": tools}})
    async with chatting({"name": "M", "allowed_tools": ["m"]}, mcp_servers=servers, num_ctx=4096) as chat:
        await chat.say("One")
        await chat.say("Two")
        (warning,) = chat.of(ev.Notice)
        assert "24 MCP tools" in warning.message and "/mcp m pick" in warning.message
        with pytest.raises(LessyError, match="Did you mean `get_1`"):
            await chat.lessy.command("mcp", "m pick gett_1")
        await chat.settled()
        assert "4 of 24 tools" in (await chat.lessy.command("mcp", "m pick get_1*, put_3")).message
        await chat.say("Three")
        assert len(chat.of(ev.Notice)) == 1
    assert len(ollama.chats[-1]["tools"]) == 4
    assert load_config().mcp_tools == {"m": ["get_1*", "put_3"]}


async def test_a_server_with_resources_alone(context, odd):
    results = {
        "resources/list": {"resources": [{"uri": "note://a", "name": "A"}]},
        "resources/read": {"contents": [{"uri": "note://a", "text": "Owls."}]},
    }
    ctx = context(mcp_servers=odd(results))
    async with running(ctx.config) as servers:
        (read,), _ = await servers.tools(["m"])
        assert [(await read.run(ctx, given)).text for given in ({}, {"uri": "note://a"})] == ["note://a  A", "Owls."]
