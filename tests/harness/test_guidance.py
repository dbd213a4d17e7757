from dataclasses import replace

import pytest

from lessy_tui.harness import context
from lessy_tui.harness import events as ev
from lessy_tui.harness.backend import ToolSpec
from lessy_tui.harness.guided import fitting
from lessy_tui.harness.guided.question import rare_by, read_question
from lessy_tui.harness.guided.refrains import refrains
from lessy_tui.harness.tool import Lead, ToolOutput
from tests.support.harness import call_json, chatting, fake_tool, text_of
from tests.support.scripted import Model, Reply

PAGES = {
    "Harl Bridge": "Harl Bridge has 31 arches. The mason Ida Brandt built Harl Bridge.",
    "Orne Bridge": "Orne Bridge is grey. Harl Bridge has 31 arches. Orne Bridge has 17 arches. The mason Tove Askel "
    "built Orne Bridge. Harl Bridge was widened in 1902.",
    "Tove Askel": "Tove Askel kept bees. Tove Askel was born in Skarvik.",
}
LEADS = [Lead(title, "", "web_fetch", {"url": title}) for title in PAGES]
WEB = [
    fake_tool("web_search", ToolOutput("Results", leads=LEADS), role="search", untrusted=True),
    fake_tool("web_fetch", lambda url: ToolOutput(f"{url}\n{PAGES[url]}", [ev.Source(url, url)]), "url", role="read"),
]
SURFER = {"name": "Surfer", "allowed_tools": ["web_search", "web_fetch"]}


@pytest.fixture
def small(ollama):
    ollama.models[ollama.model] = Model(parameters=360_000_000)
    return ollama


async def test_a_small_model_is_asked_once_with_the_sentence_that_answers(small):
    small.script("It has 17.")
    async with chatting(SURFER, tools=WEB) as chat:
        answer = await chat.say("How many arches does Orne Bridge have?")
    (body,) = small.chats
    assert "17 arches" in text_of(body)
    assert "31" not in text_of(body)
    assert (answer.text, answer.sources) == ("It has 17.", [ev.Source("Orne Bridge", "Orne Bridge")])
    assert [event.on for event in chat.of(ev.Guidance)] == [True]
    assert {call.by for call in chat.of(ev.ToolCall)} == {"guidance"}


async def test_someone_whom_the_question_only_describes_is_looked_up_too(small):
    small.script("In Skarvik.")
    async with chatting(SURFER, tools=WEB) as chat:
        answer = await chat.say("Where was the mason who built Orne Bridge born?")
    assert "born in Skarvik" in text_of(small.chats[0])
    assert answer.text == "In Skarvik."


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("How many arches does Orne Bridge have?", context.QUOTED.format("Orne Bridge has 17 arches.")),
        ("When was Orne Bridge widened?", context.NOT_FOUND),
    ],
)
async def test_an_invented_answer_is_set_aside_unseen_and_the_user_is_told(small, question, expected):
    small.script("It is 1850.")
    async with chatting(SURFER, tools=WEB) as chat:
        answer = await chat.say(question)
    assert (answer.text, chat.streamed) == (expected, "")
    assert "1850" in chat.of(ev.Notice)[0].message


@pytest.mark.parametrize(
    "request_",
    [
        "Hello there",
        "What is 9 times 3?",
        "Write a poem about Orne Bridge",
        "My cat is Miso. What is my cat?",
        "Tove is 12 and Ida is 9. Who is older?",
        "I fly from Skarvik to Harl. Where does my plane land?",
        "Tove brought the cake and Ida brought the drinks. Who brought the cake?",
        "Who built Orne Bridge? Don't look it up.",
        "Without searching, tell me who built Orne Bridge.",
    ],
)
def test_no_lookup_for_what_needs_none(request_):
    assert not read_question(request_, rare_by(lambda word: 1 + word.strip().istitle())).wants_lookup


async def test_a_spelled_out_move_needs_no_model_call_and_options_nobody_asked_for_are_dropped(small):
    small.script("You have 99♠. Feeling lucky?", call_json("deck_of_cards", action="hit", count=7, jokers=True), "Hit.")
    async with chatting() as chat:
        chat.lessy.select("Dealer")
        await chat.say("Another card, please")
    assert [call.arguments for call in chat.of(ev.ToolCall)] == [{"action": "deal"}, {"action": "hit"}]
    assert len(small.chats) == 3
    dealt, answer = chat.of(ev.ToolResult)[0].text, chat.of(ev.Answer)[0].text
    assert all(line in answer for line in dealt.splitlines()[1:-1])
    assert ("99" in answer, answer.endswith("Feeling lucky?")) == (False, True)


async def test_a_quotation_is_taken_from_the_library_if_the_model_makes_one_up(small):
    line = "The door had been locked from within for forty years."
    passage = f"## The Vault, Chapter 2 (id 7)\nIt rained. {line}"
    shelf = fake_tool(
        "local_document_search", ToolOutput(passage, [ev.Source("The Vault", "library:books/7")]), role="search"
    )
    small.script(call_json("local_document_search", query="locked door"), "It is a curse.")
    critic = {
        "name": "Critic",
        "query": "Quote a horror.",
        "steps": [shelf.spec.name],
        "allowed_tools": [shelf.spec.name],
    }
    async with chatting({"name": "Lobby"}, critic, tools=[shelf]) as chat:
        chat.lessy.select("Critic")
        answer = await chat.settled()
    assert answer.text == f'It is a curse.\n\n> "{line}" (The Vault, Chapter 2)'


async def test_an_order_to_a_tool_comes_before_any_lookup(small):
    small.script(call_json("roll_dice", notation="2d6+3"), "A fine blow.")
    async with chatting({**SURFER, "allowed_tools": ["web_search", "roll_dice"]}, tools=WEB) as chat:
        await chat.say("I swing at Grimgor. Roll 2d6+3 for the damage.")
    assert [call.name for call in chat.of(ev.ToolCall)] == ["roll_dice"]


async def test_a_lookup_that_the_model_fumbles_is_tried_in_the_users_words(small):
    def entry(name):
        return ToolOutput("Wolf, 11 hit points", [ev.Source("Wolf", "wolf")]) if "wolves" in name else "No entry."

    small.script("A village.", call_json("dnd5eapi", name="tools"))
    shelf = fake_tool("local_document_search", "Snow.", role="search")
    async with chatting(tools=[shelf, fake_tool("dnd5eapi", entry, "name", role="lookup")]) as chat:
        await chat.say("a village of wolves", "adventure")
    assert "11 hit points" in text_of(small.chats[2])


async def test_dealt_cards_are_shown_even_if_the_model_then_fails(small):
    small.default = Reply(status=500, error="runner crashed")
    async with chatting() as chat:
        await chat.say("deal", "Dealer")
    assert "Total" in chat.of(ev.Answer)[0].text


def test_a_tool_fits_a_request_that_has_its_words_and_its_numbers():
    numbers = {"width": {"type": "number"}, "height": {"type": "number"}}
    spec = ToolSpec("wall_area", "The area of a wall.", {"properties": numbers, "required": [*numbers]})
    assert fitting.fit(spec, "What is the area of a wall 3 by 4?") >= fitting.FITS
    assert fitting.fit(spec, "What is the area of Peru?") == fitting.fit(spec, "Is 3 more than 4?") == 0


async def test_guidance_starts_after_a_run_of_failures_not_one_and_wears_off(ollama):
    async with chatting(SURFER, tools=WEB) as chat:
        ollama.script(Reply(""), Reply(""), "Fine.")
        for _ in range(3):
            await chat.say("Hello")
        assert not chat.of(ev.Guidance)
        for _ in range(2):
            ollama.script(Reply(""))
            await chat.say("Hello")
        for _ in range(7):
            await chat.say("Hello")
    assert [event.on for event in chat.of(ev.Guidance)] == [True, False]
    assert "tools" in ollama.chats[-1]


async def test_guidance_can_be_switched_off(small):
    async with chatting(SURFER, tools=WEB) as chat:
        chat.lessy.set_guidance(False)
        await chat.say("How many arches does Orne Bridge have?")
    assert "tools" in small.chats[0]


async def test_a_near_miss_is_shown_as_one_and_lessys_words_stay_out_of_the_history(small):
    page = fake_tool("web_fetch", "Orne Bridge\nHeight: 17 m", "url", role="read")
    small.script("It is 17 m.", "Hello.")
    async with chatting(SURFER, tools=[WEB[0], page], embedding_model="absent") as chat:
        answer = await chat.say("How wide is Orne Bridge? https://example.org/orne")
        await chat.say("Hello")
    assert answer.text == context.CLOSEST.format("Height: 17 m")
    assert small.chats[1]["messages"][-2]["content"] == "Height: 17 m"


async def test_a_hit_that_the_search_does_not_list_is_no_composed_address(small):
    url = "https://example.org/orne"
    search = ToolOutput("Results", leads=[Lead("Orne Bridge", "", "web_fetch", {"url": url})])

    async def fetch(ctx, arguments):
        return ToolOutput(f"Orne Bridge\nArches: {17 if ctx.url_is_known(arguments['url']) else 0}")

    tools = [fake_tool("web_search", search, role="search", untrusted=True), replace(WEB[1], run=fetch)]
    async with chatting(SURFER, tools=tools) as chat:
        await chat.say("How many arches does Orne Bridge have?")
    assert "Arches: 17" in text_of(small.chats[0])


async def test_a_feeds_item_that_does_not_say_is_read_in_full(small):
    pages = {
        "https://example.org/feed": "News\n1. Harl Bridge shuts\n2. Orne Bridge reopens https://example.org/orne",
        "https://example.org/orne": "Orne Bridge reopens\nAll 17 arches were mended.",
    }
    small.script("17 arches.")
    reader = fake_tool("web_fetch", pages.get, "url", "Read a page.", role="read")
    async with chatting(SURFER, tools=[WEB[0], reader]) as chat:
        answer = await chat.say("How many arches has Orne Bridge, going by https://example.org/feed?")
    assert answer.text == "17 arches."


async def test_what_happens_in_a_book_is_answered_from_the_librarys_first_passage(small):
    passages = "## Vault (id 1)\nHe crawled down head first.\n\n## Vault (id 2)\nThe Count left the castle."
    shelf = fake_tool("local_document_search", ToolOutput(passages, [ev.Source("Vault", "1")]), role="search")
    small.script("He crawls down it.")
    async with chatting({"name": "Reader", "allowed_tools": [shelf.spec.name]}, tools=[shelf]) as chat:
        answer = await chat.say("In my books, what does the Count do on the castle wall?")
    assert chat.of(ev.ToolCall)[0].arguments == {"query": "what does the Count do on the castle wall?"}
    assert ("head first" in text_of(small.chats[0]), answer.text) == (True, "He crawls down it.")


@pytest.mark.parametrize("remark", ["Dealt a new round.", "You win!", "Feeling lucky tonight?"])
async def test_a_remark_that_reports_play_or_repeats_an_earlier_one_is_dropped(small, remark):
    small.script("Feeling lucky tonight?", remark)
    async with chatting() as chat:
        chat.lessy.select("Dealer")
        answer = await chat.say("stand")
    assert remark not in answer.text


async def test_what_the_user_said_on_the_matter_is_repeated_and_not_looked_up(small):
    async with chatting(SURFER, tools=WEB) as chat:
        await chat.say("The key of Orne Bridge is kept under the mat.")
        await chat.say("Where is the key of Orne Bridge kept?")
    assert "under the mat" in small.chats[1]["messages"][-1]["content"]
    assert not chat.of(ev.ToolCall)


async def test_a_standing_ban_on_searching_holds_until_a_search_is_asked_for(small):
    async with chatting(SURFER, tools=WEB) as chat:
        await chat.say("Never search the web unless I say so.")
        await chat.say("Who built Orne Bridge?")
        assert not chat.of(ev.ToolCall)
        await chat.say("Look up who built Orne Bridge.")
    assert chat.of(ev.ToolCall)[0].name == "web_search"


@pytest.mark.parametrize(
    ("messages", "told"),
    [
        (["Monday is Ida, Tuesday is Tove. Who is on for Tuesday?"], "Tuesday is Tove."),
        (["The caterer is Tove Askel.", "Who is our caterer?"], "The caterer is Tove Askel."),
    ],
)
@pytest.mark.parametrize("reply", ["It is Ida.", "It is Tove."])
async def test_a_reply_that_lacks_the_name_that_the_user_gave_gives_way_to_their_words(small, messages, told, reply):
    small.script(*[Reply(reply)] * len(messages))
    async with chatting(SURFER, tools=WEB) as chat:
        for message in messages:
            await chat.say(message)
    assert chat.of(ev.Answer)[-1].text == (reply if "Tove" in reply else context.TOLD.format(told))


async def test_set_words_close_every_reply_until_they_are_called_off(small):
    small.script(Reply("Fine. Over"), Reply("Pears."), Reply("Fine."))
    async with chatting(SURFER, tools=WEB) as chat:
        for message in ("End each of your replies with the word over.", "Name a fruit.", "You can drop the over now."):
            await chat.say(message)
    assert [answer.text for answer in chat.of(ev.Answer)] == ["Fine. Over", "Pears.\n\nover", "Fine."]


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ('From now on, start every answer with "Aye, captain".', "Aye, captain Pears."),
        ("Always sign off with Tove.", "Pears.\n\nTove"),
        ("Your replies must always end with [done].", "Pears.\n\n[done]"),
        ("End every answer with a question.", "Pears."),
        ("End every answer about fruit with the word yum.", "Pears."),
        ("If you are unsure, end your reply with the word maybe.", "Pears."),
        ("Never end your replies with 'Cheers'.", "Pears."),
        ("Write a story and end with 'The End'.", "Pears."),
    ],
)
def test_only_an_order_with_set_words_and_no_condition_is_enforced(order, expected):
    assert [each.kept_in("Pears.") for each in refrains([order])] == [expected] * (expected != "Pears.")


async def test_a_part_of_a_question_keeps_the_subject_that_the_planner_dropped(small):
    small.script("1. What is the number of its arches?", "It has 17.", "17.", "17.")
    async with chatting(tools=WEB, choice="yes") as chat:
        await chat.say("How many arches does Orne Bridge have?", "deep-research")
    assert "Orne Bridge" in chat.of(ev.ToolCall)[0].arguments["query"]
    assert ("17 arches" in text_of(small.chats[1]), "31" in text_of(small.chats[1])) == (True, False)


async def test_a_modules_orders_get_the_nearest_passage_even_without_the_users_names(small):
    found = ToolOutput("## Vault (id 1)\nA crypt lay under the chapel.", [ev.Source("Vault", "1")])
    shelf = fake_tool("local_document_search", found, role="search")
    async with chatting(tools=[shelf]) as chat:
        await chat.say("The crypt of Tove Askel", "adventure")
    assert "under the chapel" in text_of(small.chats[0])
    assert context.WORK_FROM_TEXT in text_of(small.chats[0])


def test_set_words_outlast_a_reminder_and_break_no_code_fence():
    (refrain,) = refrains(["Start every reply with 'Aye'.", "Don't forget the Aye."])
    assert refrain.kept_in("```\n1\n```") == "Aye\n\n```\n1\n```"
