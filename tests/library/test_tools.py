import subprocess
import sys

import pytest

from lessy_tui.core import events as ev
from lessy_tui.core.module import Module
from lessy_tui.core.tool import ToolContext, ToolError
from lessy_tui.features.library import tools as tools
from lessy_tui.features.library.query import understand
from lessy_tui.features.library.quotes import occurs, quotations
from lessy_tui.features.library.shelf import open_shelf
from lessy_tui.retrieval import ranker
from lessy_tui.settings.config_file import load_config
from tests.support.books import prose
from tests.support.harness import chatting, text_of

REAL = "asked, with great courtesy, whether he might dry his boots"
FALSE = "the sea gives back nothing that it takes"


async def run(tool, collection="books", **arguments):
    return await tool.run(ToolContext(load_config(), Module(name="M", collection=collection), None), arguments)


async def test_search_cites_and_get_reads_on(filled):
    found = await run(tools.local_document_search, query="drying boots", source="lighthouse")
    sources = [passage.source for passage in found.passages]
    passage = sources[0].ref.rpartition("/")[2]
    assert found.written().startswith(f"## The lighthouse, Chapter 2: The Visitor (id {passage})\n")
    assert "pears" not in found.written()
    for name in (passage, f"id {passage}", sources[0].ref):
        around = await run(tools.local_document_get, id=name)
        assert [passage.source for passage in around.passages] == sources[::-1]
    assert "The lighthouse (the_lighthouse.txt" in (await run(tools.local_document_sources)).text
    with pytest.raises(ToolError, match="no passage 99"):
        await run(tools.local_document_get, id="99")
    with pytest.raises(ToolError, match="reads the collection `garden`"):
        await run(tools.local_document_get, "garden", id=sources[0].ref)


async def test_an_unknown_source_is_said_first(filled):
    found = await run(tools.local_document_search, query="boots", source="Moby Dick")
    assert found.text.startswith('The library has no book called "Moby Dick".')


async def test_an_empty_library_says_how_to_fill_it(home):
    for tool, arguments in ((tools.local_document_search, {"query": "x"}), (tools.local_document_sources, {})):
        with pytest.raises(ToolError) as error:
            await run(tool, **arguments)
        assert "lessy library add" in error.value.brief
    assert not (home / "data").exists()


async def test_only_invented_quotations_are_marked(filled):
    answer = (
        f'The lighthouse has it that he "{REAL}". The author writes: "{FALSE}". One page reads "from a web page today".'
    )
    module = Module(name="M")
    assert await tools.unverified_quotes(module, answer, ["From a web page, today."]) == [FALSE]


def test_a_books_cast_is_kept_out_of_the_question(library, tmp_path):
    (tmp_path / "saga.txt").write_text(prose(1, 60).replace(".\n", ", said Ingrid by the boat.\n") + " So did Zed.")
    library("add", tmp_path)
    with open_shelf("books") as shelf:
        assert understand(shelf, "ingrid sinks Zed's boat").retold == "I sink Zed's boat"
        assert understand(shelf, "The cook gives Ingrid his oar").retold == "I give him my oar"
        assert understand(shelf, "Ingrid").retold == "Ingrid"


@pytest.mark.parametrize(
    "text",
    [
        "In *Dracula* we find “{}”.",
        "The keeper warns, '{}' [2].",
        '"{}" — Bram Stoker',
        'It is so: "{}" (Chapter 3).',
        "From Dracula:\n> *{}*",
        "> {}\n> — Bram Stoker",
        '> "{}"\n\n— *Dracula*',
    ],
)
def test_a_quotation_that_names_its_source_needs_no_question(text):
    assert [(each.text, each.names_source) for each in quotations(text.format(FALSE), ["Dracula"])] == [(FALSE, True)]


@pytest.mark.parametrize(
    "text",
    [
        'Stoker writes of "the blood".',
        'The source is:\n```\nprint("{}")\n```',
        "Dracula's guest didn't know that {} of the hosts' things.",
        'Chapter 2 of "The Strange Case of the Rock" is short.',
    ],
)
def test_code_and_titles_are_not_quotations(text):
    assert quotations(text.format(FALSE), ["Dracula", "The Strange Case of the Rock"]) == []


def test_a_quotation_may_differ_in_form_but_not_in_words():
    text = "Listen--the keeper’s lamp is out,\nand the _boats_ are lost to-night. 灯塔守护者点亮了灯。"
    assert occurs("[l]isten — the keeper's lamp ... the boats are lost tonight", text)
    assert occurs("守护者点亮", text)
    assert not occurs("the keeper's lamp is lit", text)
    assert not occurs("the boats are lost … the keeper's lamp", text)
    assert not occurs("...", text)


def test_the_tools_load_without_chroma_or_numpy():
    code = "import sys, lessy_tui.features.library.tools, lessy_tui.cli.library; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(("verdict", "marked"), [("excerpt", [FALSE]), ("suggestion", [FALSE]), ("dialogue", [])])
async def test_the_model_says_whether_a_quotation_claims_a_source(filled, ollama, verdict, marked):
    ollama.script(f'Dort steht "{FALSE}".', f'{{"they_are": "{verdict}"}}', f'Dort steht "{REAL}".')
    async with chatting({"name": "M", "enable_chroma": True}) as chat:
        assert (await chat.say("The sea?")).unverified_quotes == marked
        assert FALSE in text_of(ollama.chats[1])
        assert (await chat.say("The sailor?")).unverified_quotes == []
    assert len(ollama.chats) == 3  # A true quotation costs no question.


async def test_an_empty_library_is_no_failure_before_a_turn(ollama):
    async with chatting({"name": "M", "enable_chroma": True}) as chat:
        await chat.say("Hello")
        assert not chat.of(ev.ToolResult)
        assert ["library is empty" in notice.message for notice in chat.of(ev.Notice)] == [True]


def test_the_shared_reranker_has_a_say_but_an_exact_phrase_still_wins(library, tmp_path, monkeypatch):
    for number in range(8):
        (tmp_path / f"{number}.txt").write_text(f"Boat {number} has oars. {prose(number, 1)[: 20 * number]}")
    library("add", tmp_path)
    before = [row["source"] for row in library.rows("search", "oars", "-n", "8")]

    async def backwards(config, query, texts):
        return list(range(len(texts)))

    monkeypatch.setattr(ranker, "scores", backwards)
    after = library.rows("search", "oars", "-n", "8")
    assert [row["source"] for row in after].index(before[-1]) < 7
    assert [row["score"] for row in after] == sorted((row["score"] for row in after), reverse=True)
    assert library.rows("search", "Boat 5 has oars")[0]["source"] == "5.txt"
