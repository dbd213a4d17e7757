import json

import huggingface_hub
import pytest
from click.testing import CliRunner

from lessy_tui.cli.main import main
from lessy_tui.retrieval import reranker_files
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


@pytest.fixture
def hub(folder, monkeypatch):
    """The names that were downloaded from a repository that holds `folder`."""
    fetched = []

    def download(repository, name):
        fetched.append(name)
        return folder / name

    monkeypatch.setattr(huggingface_hub, "list_repo_files", lambda repository: ["config.json", "model.safetensors"])
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return fetched


@pytest.mark.parametrize("error", ['unsupported architecture "X"', 'unsupported MLX architecture: model "X"'])
def test_an_unknown_architecture_is_found_before_the_weights_are_downloaded(ollama, hub, error):
    ollama.routes["/api/create"] = lambda body: (200, {"error": error})
    output = lessy("import", "owner/Big-3B").output
    assert "cannot convert owner/Big-3B" in output and "library=gguf&search=Big-3B" in output
    assert hub == ["config.json"]


def test_the_trial_leaves_no_model_behind(ollama, hub):
    before = set(ollama.models)
    assert lessy("import", "owner/Big-3B").exit_code == 0
    assert set(ollama.models) - before == {"big-3b:latest"}


def test_a_newer_ollama_gets_its_own_quantization_or_the_gguf_file(ollama, folder):
    ollama.version = "0.34.2"
    lessy("import", folder)
    assert created(ollama)["quantize"] == "int8"
    (folder / "m-q4_k_m.gguf").write_text("GGUF")
    ollama.requests.clear()
    lessy("import", folder, "--replace")
    assert (list(created(ollama)["files"]), created(ollama).get("quantize")) == (["m-q4_k_m.gguf"], None)


def test_the_reranker_is_downloaded_once_and_can_be_removed(monkeypatch):
    fetched = []

    def download(repository, name, local_dir):
        fetched.append(name)
        local_dir.mkdir(parents=True, exist_ok=True)
        (local_dir / name).touch()

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert [lessy("reranker").exit_code for _ in range(2)] == [0, 0]
    assert reranker_files.is_downloaded() and len(fetched) == len(set(fetched))
    lessy("reranker", "--remove")
    assert not reranker_files.is_downloaded()


def test_only_a_private_ollama_is_updated():
    assert "no private copy" in lessy("update-ollama").output
