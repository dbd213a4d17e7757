import pytest

from lessy_tui.settings.config_file import load_config, save_setting
from lessy_tui.settings.yaml_files import FileProblem


@pytest.fixture
def path(home, monkeypatch):
    monkeypatch.delenv("OLLAMA_HOST", raising=False)
    monkeypatch.delenv("LESSY_MODEL", raising=False)
    home.mkdir(parents=True, exist_ok=True)
    return home / "config.yaml"


def test_loose_forms_are_read(path):
    path.write_text(
        "Model: gemma4:12b\nnum-ctx: '8192'\nweb:\n\tallow_hosts: a.test, b.test\nspeech:\n"
        "options: {Seed: '7', stop: END}\nmcpServers:\n  x: {command: run, args: [1], env: {PORT: 80}, type: stdio}"
    )
    config = load_config()
    assert (config.model, config.num_ctx, config.web.allow_hosts) == ("gemma4:12b", 8192, ["a.test", "b.test"])
    assert config.options == {"seed": 7, "stop": ["END"]}
    assert (config.mcp_servers["x"].args, config.mcp_servers["x"].env) == (["1"], {"PORT": "80"})


def test_the_environment_wins_and_a_key_stays_with_its_host(path, monkeypatch):
    path.write_text("model: a\nbackend: {url: 'http://box.test:11434', api_key_env: KEY}")
    monkeypatch.setenv("LESSY_MODEL", "b")
    monkeypatch.setenv("OLLAMA_HOST", "box.test")
    assert (load_config().model, load_config().backend.api_key_env) == ("b", "KEY")
    monkeypatch.setenv("OLLAMA_HOST", "other.test")
    assert (load_config().backend.url, load_config().backend.api_key_env) == ("other.test", None)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (None, "theme: gothic\n"),
        ("# mine", "# mine\ntheme: gothic\n"),
        ("persona: é♠\nTheme: light  # bright\nmodel: m\n", "persona: é♠\ntheme: gothic  # bright\nmodel: m\n"),
        ("theme:\n# next\nmodel: m\n", "theme: gothic\n# next\nmodel: m\n"),
        ("theme: |\n  light\nmodel: m\n", "theme: gothic\nmodel: m\n"),
        ("{model: m}", "{theme: gothic, model: m}"),
        ("---\nmodel: m\n...\n", "---\nmodel: m\ntheme: gothic\n"),
    ],
)
def test_saving_a_setting_keeps_the_rest(path, before, after):
    if before:
        path.write_text(before, encoding="utf-8")
    save_setting("theme", "gothic")
    assert path.read_text(encoding="utf-8") == after


def test_a_broken_file_is_never_overwritten(path):
    path.write_text("modle: m")
    with pytest.raises(FileProblem, match=r"line 1: There is no key `modle`\. Did you mean `model`"):
        save_setting("theme", "gothic")
    assert path.read_text() == "modle: m"
