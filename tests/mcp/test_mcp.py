import os
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import psutil
import pytest

from lessy_tui.core.approvals import approval_for
from lessy_tui.core.tool import Effect, ToolError
from lessy_tui.features.mcp import tether as mcp_tether
from lessy_tui.features.mcp.servers import McpServers

SERVER = str(Path(__file__).with_name("mcp_server.py"))
BOX = {"box": {"width": 6, "height": 7}}


@asynccontextmanager
async def running(config):
    servers = McpServers(config)
    try:
        yield servers
    finally:
        await servers.close()


async def test_stdio_from_start_to_crash_to_close(context, monkeypatch):
    monkeypatch.setenv("SHAPES_TOKEN", "hunter2hunter2")
    settings = {"shapes": {"command": sys.executable, "args": [SERVER], "env": {"TOKEN": "${SHAPES_TOKEN}"}}}
    ctx = context(mcp_servers=settings)
    async with running(ctx.config) as servers:
        (area, pid, crash), _ = await servers.tools(["shapes"])
        assert area.spec.name == "shapes__area" and (Effect.WRITES | Effect.OUTSIDE_TEXT) in area.effects
        assert area.spec.parameters["properties"]["box"]["properties"]["width"] == {"type": "integer"}
        for names, expected in ((["shapes__*"], 3), (["shapes__pid", "area"], 2)):
            assert len((await servers.tools(names))[0]) == expected
        assert await servers.tools(["shapes__aera"]) == ([], ["There is no tool `shapes__aera`. Did you mean `area`?"])
        assert (await area.run(ctx, BOX)).text == "42"
        assert (await approval_for(area, ctx, BOX)).key == "shapes__area"
        with pytest.raises(ToolError, match="shapes__area failed"):
            await area.run(ctx, {})
        with pytest.raises(ToolError, match=r"out of fuel, with \[key removed\]"):
            await crash.run(ctx, {})
        restarted = int((await pid.run(ctx, {})).text)
    assert not psutil.pid_exists(restarted)


@pytest.mark.parametrize("kind", ["http", "sse"])
async def test_http(context, kind):
    with subprocess.Popen([sys.executable, SERVER, kind], stdout=subprocess.PIPE) as process:
        try:
            url = f"http://127.0.0.1:{int(process.stdout.readline())}/mcp"
            ctx = context(mcp_servers={"far": {"type": kind, "url": url}})
            async with running(ctx.config) as servers:
                (area,), _ = await servers.tools(["area"])
                assert (area.spec.name, (await area.run(ctx, BOX)).text) == ("area", "42")
                process.kill()
                process.wait()
                with pytest.raises(ToolError, match="`far`"):
                    await area.run(ctx, BOX)
        finally:
            process.kill()


async def test_a_server_that_does_not_start_says_why(context, site, dead_url):
    settings = {
        "missing": {"command": "no-such-mcp-server"},
        "down": {"url": dead_url},
        "locked": {"url": site.add("/mcp", "no", status=401)},
        "blank": {},
    }
    async with running(context(mcp_servers=settings).config) as servers:
        _, problems = await servers.tools(list(settings))
    for problem, cause in zip(problems, ["no-such-mcp-server", "onnect", "401", "`command`"], strict=True):
        assert cause in problem


@pytest.mark.skipif(os.name != "posix", reason="Windows has job objects for this")
def test_a_stubborn_server_ends_when_lessy_is_killed():
    stubborn = [sys.executable, mcp_tether.__file__, "sh", "-c", "trap '' TERM; echo up; sleep 60"]
    script = f"import subprocess; subprocess.run({stubborn!r}, start_new_session=True)"
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as lessy:
        assert lessy.stdout.readline() == b"up\n"
        lessy.kill()
        lessy.wait()
        assert lessy.communicate(timeout=20)[0] == b""  # The pipe closes only when the server has gone.
