from textual.app import App
from textual.widgets import OptionList

from lessy_tui.settings.config import BackendConfig, Config
from lessy_tui.ui.model_picker import ModelPicker
from tests.support.scripted import MODEL, Model


async def pick(url, *keys):
    """What the picker gave after these keys, and the rows and the note that it showed last."""
    app, chosen = App(), []
    async with app.run_test() as pilot:
        picker = ModelPicker(Config(backend=BackendConfig(url=url)), MODEL)
        await app.push_screen(picker, chosen.append)
        rows, note = picker.query_one(OptionList), picker.query_one("#note")
        await app.workers.wait_for_complete()
        await pilot.press(*keys)
        await app.workers.wait_for_complete()
        await pilot.pause()
        return chosen, [str(option.prompt) for option in rows.options], str(note.content)


async def test_choosing(ollama):
    ollama.models["other:[b]"] = Model()
    chosen, rows, _ = await pick(ollama.url, "down", "enter")
    assert chosen == ["other:[b]"]
    assert [row.split()[:2] for row in rows] == [["●", MODEL], ["other:[b]", "8.0"]]


async def test_pulling(ollama):
    ollama.pullable["x:1"] = Model()
    assert (await pick(ollama.url, *"x:1", "enter"))[0] == ["x:1"]


async def test_a_failed_pull_keeps_the_picker_open(ollama):
    chosen, _, note = await pick(ollama.url, "x", "enter")
    assert chosen == []
    assert "no model named x" in note


async def test_a_spill_is_warned_of(ollama):
    ollama.models[MODEL].gpu_share, ollama.loaded[MODEL] = 0.6, 4096
    assert "40% of the model has spilled" in (await pick(ollama.url))[2]


async def test_a_server_that_is_down(dead_url):
    assert "Cannot connect" in (await pick(dead_url, "down", "enter"))[2]
