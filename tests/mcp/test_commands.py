"""`lessy mcp` and `/mcp`, on a real server that wants a sign-in."""

import subprocess
import sys
from pathlib import Path

import click
import httpx
import pytest
from click.testing import CliRunner

from lessy_tui.cli.mcp import command
from lessy_tui.errors import LessyError
from lessy_tui.features.mcp import oauth
from tests.support.harness import chatting, text_of
from tests.support.scripted import Reply


@pytest.fixture(scope="module")
def url():
    server = [sys.executable, Path(__file__).with_name("oauth_server.py")]
    with subprocess.Popen(server, stdout=subprocess.PIPE, text=True) as process:
        yield process.stdout.readline().strip()
        process.kill()


@pytest.fixture(autouse=True)
def vault(home, url):
    (home / "config.yaml").write_text(f"mcp_servers:\n  vault: {{url: '{url}'}}  # Mine.\n")


def visit(address, follow):
    return httpx.get(address, follow_redirects=follow, trust_env=False, verify=False)


def mcp(*words):
    result = CliRunner().invoke(command, words)
    return str(result.exception or "") + result.output


def test_signing_in_with_no_browser_lasts_until_signing_out(monkeypatch, home):
    monkeypatch.setattr(oauth, "has_browser", lambda: False)
    shown, echo = [], click.echo
    monkeypatch.setattr(click, "echo", lambda text, **options: shown.extend(text.split()) or echo(text, **options))

    def landed_on(*_, **options):
        return visit(next(word for word in shown if "/authorize?" in word), follow=False).headers["location"]

    monkeypatch.setattr(click, "prompt", landed_on)
    assert "lessy mcp vault login" in mcp()
    assert "Signed in. vault: 2 tools" in mcp("vault", "login")
    assert (home / "data" / "mcp").stat().st_mode & 0o077 == 0
    listing = mcp("vault")
    assert "note://{name}  A note" in listing and "review code=... [tone=...]" in listing
    assert mcp("vault", "prompt", "review", "a=b", "tone=dry") == "Review a=b in a dry tone.\n"
    assert "1 of 2" in mcp("vault", "pick", "expire")
    assert "# Mine." in (home / "config.yaml").read_text()
    mcp("vault", "logout")
    assert "lessy mcp vault login" in mcp("vault")


async def test_signing_in_from_the_app_then_tools_resources_and_prompts(ollama, monkeypatch):
    monkeypatch.setattr(oauth, "has_browser", lambda: True)
    monkeypatch.setattr(oauth.webbrowser, "open", lambda address: visit(address, follow=True))
    async with chatting({"name": "M", "allowed_tools": ["vault"]}, choice="once") as chat:
        assert "Signed in" in (await chat.lessy.command("mcp", "vault login")).message
        ollama.script(
            Reply(calls=[("vault__expire", {})]), Reply(calls=[("vault__read_resource", {"uri": "note://owls"})])
        )
        await chat.say("Go")
        assert "The note on owls." in text_of(ollama.chats[-1])  # With a token that was renewed unasked.
        note = (await chat.lessy.command("mcp", "vault read note://bats")).attachment
        await chat.settled()
        prompt = (await chat.lessy.command("mcp", 'vault prompt review "it\'s x"')).attachment
        assert (note.text, prompt.text) == ("The note on bats.", "Review it's x in a kind tone.")
        for words, cause in [("vault prompt review", "code=..."), ("vault read no://a", "no://a"), ("safe", "vault")]:
            await chat.settled()
            with pytest.raises(LessyError, match=cause):
                await chat.lessy.command("mcp", words)
