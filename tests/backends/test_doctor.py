from click.testing import CliRunner

from lessy_tui.cli.main import main
from tests.support.scripted import MODEL


def doctor():
    """The exit code, and each topic's last line."""
    result = CliRunner().invoke(main, ["doctor"], catch_exceptions=False)
    return result.exit_code, {line[5:16].strip(): line for line in result.output.splitlines()}


def test_all_is_well(ollama):
    code, lines = doctor()
    assert code == 0
    assert all(lines[topic].startswith("ok") for topic in ("server", "model", "window", "embedder", "sessions"))
    assert "32,768 tokens" in lines["window"]


def test_each_problem_comes_with_its_fix(ollama, home, dead_url):
    ollama.models = {MODEL: ollama.models[MODEL]}
    ollama.models[MODEL].gpu_share = 0.5
    (home / "config.yaml").write_text(
        f"num_ctx: 2048\nweb: {{searxng_url: '{dead_url}'}}\nspeech: {{url: '{dead_url}'}}"
    )
    (home / "modules").mkdir()
    (home / "modules" / "big.yaml").write_text("name: Big\nmodel: huge:70b")
    code, lines = doctor()
    assert code == 1
    fixes = {
        "window": "Raise num_ctx",
        "memory": "smaller model",
        "embedder": "lessy models pull nomic-embed-text",
        "modules": "lessy models pull huge:70b",
        "search": "web.searxng_url",
        "speech": "speech.url",
    }
    assert [topic for topic, fix in fixes.items() if fix not in lines[topic]] == []


def test_a_server_that_is_down_does_not_stop_the_other_checks(dead_url, monkeypatch, tmp_path):
    monkeypatch.setenv("OLLAMA_HOST", dead_url)
    monkeypatch.setenv("PATH", str(tmp_path))
    code, lines = doctor()
    assert code == 1
    assert "ollama serve" in lines["server"]
    assert "lessy library add" in lines["library"]


def test_a_broken_config_is_named(home):
    (home / "config.yaml").write_text("num_ctx: lots")
    code, lines = doctor()
    assert code == 1
    assert "config.yaml" in lines["start"]


def test_the_ranker_and_a_second_server(ollama, home):
    assert "lessy models reranker" in doctor()[1]["ranker"]
    scores = [{"index": index, "relevance_score": 1 - index} for index in range(2)]
    ollama.routes["/v1/rerank"] = lambda body: (200, {"results": scores})
    other = f"{{kind: openai, url: '{ollama.url}'}}"
    (home / "config.yaml").write_text(f"rerank_model: bge\nrerank_backend: {other}\nembedding_backend: {other}")
    _, lines = doctor()
    assert lines["ranker"].startswith("ok") and lines["embedder"].startswith("ok")
    assert "/v1/embeddings" in [request.path for request in ollama.requests]
