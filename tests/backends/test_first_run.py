import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from lessy_tui.backends import importing, local
from lessy_tui.backends.model_files import ModelFiles
from lessy_tui.backends.suggestions import PULLED, suggest
from lessy_tui.cli import consent
from lessy_tui.cli.first_run import ready_server
from lessy_tui.errors import LessyError
from lessy_tui.retrieval import reranker_files
from lessy_tui.settings.address import address_of
from lessy_tui.settings.config import BackendConfig, Config
from lessy_tui.settings.config_file import load_config
from tests.support.scripted import MODEL, Model

STAND_IN = f"""#!{sys.executable}
import os, sys
sys.path.insert(0, {str(Path(__file__).parents[2])!r})
from tests.support.scripted import ScriptedOllama
ScriptedOllama(int(os.environ["OLLAMA_HOST"].split(":")[1])).closing.wait(120)
"""
HOLDER = """
import sys
from pathlib import Path
from lessy_tui.backends import local
with local.running(Path(sys.argv[1]), local.private_folder()) as url:
    print(url, flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def program(tmp_path, monkeypatch):
    """The only `ollama` on PATH."""
    path = tmp_path / "ollama"
    path.write_text(STAND_IN)
    path.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    return path


@pytest.fixture(autouse=True)
def downloads(monkeypatch):
    """Of the reranker."""
    made = []
    monkeypatch.setattr(reranker_files, "download", lambda: made.append("reranker"))
    return made


@pytest.fixture
def empty(ollama, monkeypatch):
    monkeypatch.delenv("LESSY_MODEL")
    del ollama.models[MODEL]
    return ollama


def listening(url):
    return address_of(BackendConfig(url=url)).is_listening()


def at_a_terminal(monkeypatch, typed):
    @click.command()
    def start():
        with ready_server(load_config(), yes=False) as config:
            click.echo(f"ready with {config.model}")

    monkeypatch.setattr(consent, "can_ask", lambda: True)
    return CliRunner().invoke(start, input=typed)


def test_a_server_that_answers_and_a_named_model_cost_no_request(ollama):
    with ready_server(load_config(), yes=False) as config:
        assert (config.backend.url, config.model) == (ollama.url, MODEL)
    assert ollama.requests == []


def test_the_ollama_on_path_is_started_and_stopped(program, dead_url):
    with ready_server(Config(backend=BackendConfig(url=dead_url)), yes=False) as config:
        assert config.model == MODEL
        assert listening(config.backend.url)
    assert not listening(config.backend.url)


def test_the_server_is_shared_and_goes_with_the_last_lessy_even_if_that_is_killed(program):
    with ExitStack() as first:
        url = first.enter_context(local.running(program, local.private_folder()))
        with subprocess.Popen([sys.executable, "-c", HOLDER, program], stdin=-1, stdout=-1, text=True) as second:
            assert second.stdout.readline().strip() == url
            first.close()
            assert listening(url)
            second.kill()
    deadline = time.monotonic() + 20
    while listening(url):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_server_that_does_not_start_says_why(program):
    program.write_text("#!/bin/sh\necho 'Error: no space left on device'")
    with (
        pytest.raises(LessyError, match="did not start: Error: no space left"),
        local.running(program, local.private_folder()),
    ):
        pass


def test_nothing_is_installed_unasked(program, dead_url, monkeypatch):
    program.unlink()
    monkeypatch.setenv("OLLAMA_HOST", dead_url)
    with pytest.raises(LessyError, match="--yes"), ready_server(load_config(), yes=False):
        pass
    assert "needs a model server" in str(at_a_terminal(monkeypatch, "n\n").exception)
    assert not local.private_folder().exists()


def test_a_tunnel_that_is_down_is_left_for_the_first_call_to_report(program, dead_url):
    program.unlink()
    wanted = Config(model=MODEL, backend=BackendConfig(url=dead_url))
    with ready_server(wanted, yes=False) as config:
        assert config == wanted


def test_the_choice_among_installed_models_is_kept(empty, monkeypatch):
    empty.models |= {"one:1b": Model(), "two:2b": Model()}
    result = at_a_terminal(monkeypatch, "2\nn\n")
    assert "ready with two:2b" in result.output
    assert "nomic" not in result.output
    assert load_config().model == "two:2b"


def test_no_model_is_downloaded_unasked(empty, monkeypatch):
    with pytest.raises(LessyError, match="lessy models pull"), ready_server(load_config(), yes=False):
        pass
    assert "needs a chat model" in str(at_a_terminal(monkeypatch, "n\nn\n").exception)
    assert "/api/pull" not in [request.path for request in empty.requests]


def test_yes_pulls_a_model(empty):
    empty.pullable = {suggestion.name: Model() for suggestion in PULLED}
    with ready_server(load_config(), yes=True) as config:
        assert config.model in empty.models


@pytest.mark.parametrize(("version", "is_gguf"), [("0.33.0", False), ("0.34.0", True)])
def test_a_failed_pull_leads_to_an_import_that_this_ollama_can_run(empty, monkeypatch, tmp_path, version, is_gguf):
    (tmp_path / "m.gguf").write_bytes(b"GGUF")
    empty.version = version
    monkeypatch.setattr(importing, "find_files", lambda source: ModelFiles(source, ["m.gguf"], tmp_path.joinpath))
    output = at_a_terminal(monkeypatch, "y\ny\nn\n").output
    assert "ready with smollm2-" in output
    assert ("-GGUF from Hugging Face" in output) is is_gguf
    assert list(empty.blobs.values()) == [b"GGUF"]


@pytest.mark.parametrize(("answer", "made"), [("y", ["reranker"]), ("n", [])])
def test_the_first_run_asks_about_the_reranker_once(ollama, home, monkeypatch, downloads, answer, made):
    monkeypatch.delenv("LESSY_MODEL")
    assert "ranking model" in at_a_terminal(monkeypatch, f"{answer}\n").output
    (home / "config.yaml").unlink()
    assert "rank" not in at_a_terminal(monkeypatch, "").output
    assert downloads == made


def test_a_start_that_asks_nothing_mentions_the_reranker_once(ollama, monkeypatch, downloads):
    first, second = (at_a_terminal(monkeypatch, "").output for _ in range(2))
    assert "lessy models reranker" in first and "ready with" in first
    assert "rerank" not in second
    assert downloads == []


def test_a_script_hears_nothing_of_the_reranker_unless_it_says_yes(ollama, downloads, capsys):
    config = Config(model=MODEL, backend=BackendConfig(kind="openai", url=ollama.url))
    with ready_server(config, yes=False):
        assert (capsys.readouterr().err, downloads) == ("", [])
    with ready_server(config, yes=True):
        assert downloads == ["reranker"]


def test_a_reranker_that_cannot_be_downloaded_does_not_stop_the_start(ollama, monkeypatch, capsys):
    def offline():
        raise LessyError("No network.")

    monkeypatch.setattr(reranker_files, "download", offline)
    with ready_server(load_config(), yes=True):
        assert "No network." in capsys.readouterr().err


@pytest.mark.parametrize(
    ("memory", "version", "name"),
    [
        (31, "0.33.0-rc1", "gemma4:12b"),
        (31, "0.0.0", "gemma4:12b"),
        (31, "0.24.0", "qwen3:8b"),
        (7.6, "0.33.0", "qwen3:1.7b"),
    ],
)
def test_the_suggestion_suits_the_memory_and_the_version(memory, version, name):
    assert suggest(PULLED, memory, version).name == name
