import pytest


@pytest.fixture
def module_file(tmp_path):
    def save(text, name="flow"):
        (file := tmp_path / f"{name}.yaml").write_text(text, encoding="utf-8")
        return file

    return save
