from pathlib import Path

import pytest

from lessy_tui.core.module import Module
from lessy_tui.settings.config import Config, Settings

DOCS = Path(__file__).parents[2] / "docs"


def keys_of(model):
    for name, field in model.model_fields.items():
        is_section = isinstance(field.annotation, type) and issubclass(field.annotation, Settings)
        yield from (f"{name}.{key}" for key in keys_of(field.annotation)) if is_section else [name]


@pytest.mark.parametrize(("page", "model"), [("modules.md", Module), ("config.md", Config)])
def test_every_key_is_documented(page, model):
    text = (DOCS / page).read_text(encoding="utf-8")
    assert [key for key in keys_of(model) if f"`{key}`" not in text] == []
