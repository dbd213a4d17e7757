import json

import pytest

from lessy_tui.core import events as ev
from tests.support.harness import chatting, text_of
from tests.support.scripted import Model, Reply

PLAIN = {"name": "Plain", "allowed_tools": ["web_search", "web_fetch"]}
LOOK_UP = [{"kind": "knowledge"}, {"web": "fine"}, {"about": "world"}]
QUESTION = "Where is the press of Odile Varn based?"
PAGES = {"varn": "Odile Varn is published by Tern Press.", "tern": "Tern Press is based in Whitby, since 1988."}


@pytest.fixture
def web(site):
    def search(request):
        name = "tern" if "Tern" in request.path else "varn"
        request.reply(json.dumps({"results": [{"title": name, "url": f"{site.url}/{name}", "content": ""}]}))

    site.routes["/search"] = search
    for name, text in PAGES.items():
        site.add(f"/{name}", f"<html><p>{text}</p></html>")
    return {"searxng_url": site.url, "allow_hosts": ["127.0.0.1"]}


@pytest.fixture
def small(ollama):
    ollama.models[ollama.model] = Model(parameters=3_000_000_000)


async def test_an_answer_from_memory_is_never_shown_and_two_searches_take_its_place(ollama, web):
    ollama.script("In Paris.", "In Whitby [2].")
    ollama.decisions.extend([*LOOK_UP, {"search": "Tern Press"}])
    async with chatting(PLAIN, web=web) as chat:
        answer = await chat.say(QUESTION)
    assert answer.text == chat.streamed == "In Whitby [2]."
    assert [call.arguments["query"] for call in chat.of(ev.ToolCall)] == [QUESTION, "Tern Press"]
    assert [(source.number, source.passage) for source in answer.sources] == [(1, PAGES["varn"]), (2, PAGES["tern"])]
    assert "Paris" not in text_of(ollama.chats[-1])
    assert (answer.unverified_terms, answer.from_memory) == ([], False)


@pytest.mark.parametrize("parameters", [3_000_000_000, 12_000_000_000])
async def test_what_is_no_question_streams_before_anything_is_decided(ollama, web, parameters):
    ollama.models[ollama.model] = Model(parameters=parameters)
    ollama.script(Reply("Leaves fall on the lake.", delay=0.03))
    async with chatting(PLAIN, web=web) as chat:
        answer = await chat.say("Write a line of verse.")
    assert (answer.text, chat.streamed, len(ollama.chats)) == ("Leaves fall on the lake.", answer.text, 1)


async def test_a_small_models_own_search_waits_for_its_decision(ollama, small, web, site):
    ollama.script(Reply(calls=[("web_search", {"query": "Pia's flight"})]), "I cannot know that.")
    ollama.decisions.append({"kind": "personal"})
    async with chatting(PLAIN, web=web) as chat:
        answer = await chat.say("Tell me when Pia lands.")
    assert (site.requests, answer.text) == ([], "I cannot know that.")


async def test_a_page_that_the_best_passage_names_is_shown_and_a_second_search_adds_new_ones(ollama, small, web, site):
    pages = {"Odile Varn": "Odile Varn has her press: Tern Books.", "Tern Books (firm)": "It is in Whitby."}
    pages |= {f"Print shop {n}": f"Press {n} is based in Leeds." for n in range(5)}
    hits = [
        {"title": title, "url": f"{site.url}/{n}", "content": text} for n, (title, text) in enumerate(pages.items())
    ]
    site.add("/search", json.dumps({"results": hits}), "application/json")
    ollama.decisions.extend([*LOOK_UP, {"search": "Odile Varn press"}])
    async with chatting(PLAIN, web=web) as chat:
        await chat.say(QUESTION)
    first, second = ([source.title for source in result.sources] for result in chat.of(ev.ToolResult))
    assert first[:2] == ["Odile Varn", "Tern Books (firm)"]
    assert second and not set(first) & set(second)


async def test_a_model_that_leads_itself_pays_for_no_extra_call(ollama, web):
    ollama.script(Reply(calls=[("web_search", {"query": "Tern Press"})]), "In Whitby [1].")
    async with chatting(PLAIN, web=web) as chat:
        await chat.say(QUESTION)
    assert (len(ollama.chats), ollama.lookups) == (2, [])


@pytest.mark.parametrize(
    ("decisions", "labelled"),
    [
        ([{"kind": "writing"}], False),
        ([{"kind": "knowledge"}, {"web": "banned"}, {"bans": "yes"}], True),
        ([{"kind": "knowledge"}, {"web": "fine"}, {"about": "own_life"}], True),
        ([{"kind": "knowledge"}, {"unreadable": 1}], True),
    ],
)
async def test_what_is_not_to_be_looked_up_sends_nothing_even_if_the_model_tries(
    ollama, small, web, site, decisions, labelled
):
    ollama.script(Reply(calls=[("web_search", {"query": "Odile"})]), "From memory.")
    ollama.decisions.extend(decisions)
    async with chatting(PLAIN | {"allowed_tools": ["web_search", "roll_dice"]}, web=web) as chat:
        answer = await chat.say(QUESTION)
    assert (site.requests, answer.text, answer.from_memory) == ([], "From memory.", labelled)


@pytest.mark.parametrize(("verdict", "fetched"), [("fine", ["/tern"]), ("banned", [])])
async def test_an_address_is_read_unless_the_user_says_not_to(ollama, small, web, site, verdict, fetched):
    ollama.decisions.extend([{"kind": "knowledge"}, {"web": verdict}])
    async with chatting(PLAIN, web=web) as chat:
        await chat.say(f"Where is it based? {site.url}/tern")
    assert [request.path for request in site.requests] == fetched


async def test_a_ban_in_a_bare_question_holds_only_if_the_model_confirms_it(ollama, small, web, site):
    ollama.decisions.extend([{"kind": "knowledge"}, {"web": "banned"}, {"bans": "no"}])
    async with chatting(PLAIN, web=web) as chat:
        await chat.say(f"Where is it based? {site.url}/tern")
    assert [request.path for request in site.requests] == ["/tern"]


async def test_a_first_read_starts_at_the_first_part(ollama, web, site):
    site.add("/long", "".join(f"<p>{f'Entry {n} of the log is calm. ' * 12}</p>" for n in range(400)))
    ollama.script(Reply(calls=[("web_fetch", {"url": f"{site.url}/long", "find": "entry 77", "part": 3})]))
    async with chatting(PLAIN, web=web) as chat:
        await chat.say(f"See {site.url}/long")
    assert "Entry 77 " in chat.of(ev.ToolResult)[0].seen


async def test_pasted_text_is_not_searched_for(ollama, small, web):
    ollama.decisions.extend([*LOOK_UP, {"search": "Odile Varn"}])
    async with chatting(PLAIN, web=web) as chat:
        chat.lessy.send("My PIN is 4471.\n\nWho publishes her?", own_words="Who publishes her?")
        await chat.settled()
    assert [call.arguments["query"] for call in chat.of(ev.ToolCall)] == ["Odile Varn"]


async def test_names_figures_and_citations_that_no_source_has_are_marked(ollama, small, web):
    ollama.script("It has been in Whitby since 1988 [2], under Hugo Brandt, with 450 titles [7].")
    ollama.decisions.extend([*LOOK_UP, {"search": "Tern Press"}])
    async with chatting(PLAIN, web=web) as chat:
        answer = await chat.say(QUESTION)
    assert answer.unverified_terms == ["450", "Hugo Brandt", "[7]"]


async def test_the_model_is_told_when_no_page_has_the_name_that_was_asked_about(ollama, small, web):
    ollama.decisions.extend(LOOK_UP)
    async with chatting(PLAIN, web=web) as chat:
        await chat.say("Where was Ivo Strand born?")
    assert 'No passage mentions "Ivo Strand"' in text_of(ollama.chats[-1])


async def test_with_guidance_off_nothing_is_decided_for_the_model(ollama, small, web):
    async with chatting(PLAIN | {"guidance": False}, web=web) as chat:
        await chat.say(QUESTION)
    assert (len(ollama.chats), ollama.lookups) == (1, [])


@pytest.mark.parametrize(
    ("reply", "added"),
    [
        ("Odile Varn is published by Tern Press, based in Whitby.", " [1] [2]"),
        ("Tern Press is based in Whitby.", " [2]"),
        ("Tern Press is based in Leeds.", ""),
        ("I found nothing on where that press might be.", ""),
    ],
)
async def test_a_brief_answer_gets_the_citations_that_it_lacks(ollama, small, web, reply, added):
    ollama.script(reply)
    ollama.decisions.extend([*LOOK_UP, {"search": "Tern Press"}])
    async with chatting(PLAIN, web=web) as chat:
        answer = await chat.say(QUESTION)
    assert (answer.text, answer.shown) == (reply, reply + added)


async def test_a_small_model_is_told_the_language_by_name(ollama, small, web, site):
    ollama.decisions.extend([{"kind": "knowledge"}, {"web": "fine"}, {"language": "Spanish"}])
    async with chatting(PLAIN, web=web) as chat:
        await chat.say(f"¿Dónde está? {site.url}/tern")
    assert "in Spanish." in text_of(ollama.chats[-1])


@pytest.mark.parametrize("other", [{"keep_notes": True, "world": "v"}, {"allowed_tools": ["web_search", "edit_file"]}])
@pytest.mark.parametrize("verdicts", [[{"web": "banned"}], [{"web": "private"}], LOOK_UP[1:]])
async def test_a_small_models_own_search_is_checked_in_a_game_and_in_coding(ollama, small, web, site, other, verdicts):
    ollama.script(Reply(calls=[("web_search", {"query": "Tern"}), ("web_search", {"query": "Varn"})]), "Done.")
    ollama.decisions.extend(verdicts)
    async with chatting(PLAIN | other, web=web) as chat:
        await chat.say("Tell me of the press, if you please.")
    assert [result.ok for result in chat.of(ev.ToolResult)] == [verdicts == LOOK_UP[1:]] * 2
    assert bool(site.requests) == (verdicts == LOOK_UP[1:])
