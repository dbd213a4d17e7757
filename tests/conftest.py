from pathlib import Path

import pytest

from tests.support.scripted import ScriptedOllama

pytest_plugins = ["tests.support.web"]

OUTSIDE_SETTINGS = ("OLLAMA_HOST", "OLLAMA_API_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL", "LESSY_MODEL", "NO_COLOR")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test sees the settings or the data of whoever runs it."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("LESSY_HOME", str(folder))
    for name in OUTSIDE_SETTINGS:
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def ollama(home, monkeypatch):
    server = ScriptedOllama()
    monkeypatch.setenv("OLLAMA_HOST", server.url)
    monkeypatch.setenv("LESSY_MODEL", server.model)
    yield server
    server.close()


@pytest.fixture(scope="session")
def cases():
    folder = Path(__file__).parents[2] / "shared" / "cases"
    if not folder.is_dir():
        pytest.skip("needs the sample files in ../shared/cases, which are not part of the repository")
    return folder


@pytest.fixture(scope="session")
def real_ollama():
    from tests.support.real import real_ollama

    with real_ollama() as real:
        yield real


def pytest_collection_modifyitems(items):
    for item in items:
        if "real_ollama" in item.fixturenames:
            item.add_marker(pytest.mark.real)
            item.add_marker(pytest.mark.timeout(600))  # The first one may wait for the downloads.
