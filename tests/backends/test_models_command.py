import json

import pytest
from click.testing import CliRunner

from lessy_tui.cli.main import main
from tests.support.scripted import Model


def lessy(*arguments):
    return CliRunner().invoke(main, ["models", *map(str, arguments)])


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "My Model"
    (folder / "1_Pooling").mkdir(parents=True)
    for name in ("model.safetensors", "config.json", "1_Pooling/config.json", "pytorch_model.bin", "modeling.py"):
        (folder / name).write_text(name)
    return folder


def created(ollama):
    return next(request.body for request in ollama.requests if request.path == "/api/create")


def test_list(ollama):
    chat, embedder = lessy("list").output.splitlines()
    assert chat.split() == ["*", "scripted:latest", "8.0", "GB", "·", "12B"]
    assert embedder.endswith("embedder")


def test_pull(ollama):
    ollama.pullable["new:1b"] = Model()
    assert "Pulled new:1b" in lessy("pull", "new:1b").output
    assert "There is no model named typo" in lessy("pull", "typo").output


def test_a_pull_that_needs_a_newer_server_or_stops_short(ollama):
    ollama.routes["/api/pull"] = lambda body: (200, {"error": "pull model manifest: 412: \nneeds more"})
    assert "too old for gemma4:12b. Update Ollama" in lessy("pull", "gemma4:12b").output
    ollama.routes["/api/pull"] = lambda body: (200, {"status": "pulling manifest"})
    assert "stopped before" in lessy("pull", "gemma4:12b").output


@pytest.mark.parametrize(("template", "gets_tools"), [("<|im_start|>{{ role }}", True), ("[INST]", False)])
def test_a_chatml_model_gets_a_template_with_tools(ollama, folder, template, gets_tools):
    settings = {"chat_template": template, "additional_special_tokens": ["<|im_start|>"]}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    assert "set `model: my-model`" in lessy("import", folder).output
    assert (".Tools" in created(ollama).get("template", "")) is gets_tools
    assert created(ollama)["quantize"] == "q8_0"


def test_an_embedder_keeps_its_pooling_and_its_precision(ollama, folder):
    (folder / "modules.json").write_text("[]")
    assert "set `embedding_model: mini`" in lessy("import", folder, "--name", "mini").output
    assert set(created(ollama)["files"]) == {
        "model.safetensors",
        "config.json",
        "modules.json",
        "1_Pooling/config.json",
    }
    assert "quantize" not in created(ollama)


def test_an_import_replaces_nothing_unasked(ollama, folder):
    assert "--replace" in lessy("import", folder, "--name", "scripted").output
    assert ollama.blobs == {}
    assert lessy("import", folder, "--name", "scripted", "--replace").exit_code == 0


def test_what_is_not_a_model(ollama, tmp_path):
    assert "no model.safetensors" in lessy("import", tmp_path).output
    assert "is not a model's folder" in lessy("import", tmp_path / "absent").output
