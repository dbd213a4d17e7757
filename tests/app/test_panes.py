import threading

from lessy_tui.core.events import Answer, Gauge, ToolCall, Usage, User
from lessy_tui.sessions.store import Store
from tests.support.scripted import Model, Reply

POET = "name: Poet\nkey: f9\naccent: '#ff8800'\nsystem_prompt: Rhyme.\nallowed_tools: [roll_dice, deck_of_cards]\n"
RELAY = "- {name: Gather, query: '{input}'}\n- {name: Write, query: Write it up.}\n"


async def test_a_turn_reaches_all_four_panes(sit, ollama, write):
    write("modules/poet.yaml", POET)
    release = threading.Event()
    ollama.script(Reply(calls=[("roll_dice", {"notation": "2d6"})]), Reply("The dice have spoken.", hold=release))
    async with sit() as seat:
        seat.press("f9")
        seat.enter("roll")
        await seat.sees("● Poet", "→ roll_dice", "✓ roll_dice", "2d6", "running", "The dice have")
        assert seat.main.prompt.styles.border_top[1].hex == "#FF8800"
        release.set()
        await seat.sees("answered", "tok/s", "/ 32,768")
        assert "running" not in seat.screen
        assert seat.main.gauge.gauge.usage.results > 0


async def test_a_swap_during_a_reply_is_pending_and_escape_keeps_what_came(sit, ollama, write):
    write("modules/poet.yaml", POET)
    ollama.script(Reply("So far so good", hold=threading.Event()))
    async with sit() as seat:
        seat.enter("go")
        await seat.sees("So far so")
        seat.press("f9")
        await seat.sees("● Lessy", "◉ Poet  next")
        seat.press("escape")
        await seat.sees("● Poet", "So far so good")
        assert seat.events(Answer)[0].incomplete == "stopped"


async def test_a_pipeline_shows_its_progress(sit, ollama, write):
    write("modules/relay.yaml", RELAY)
    release = threading.Event()
    ollama.script("Gathered.", Reply("Written.", hold=release))
    async with sit() as seat:
        seat.enter("/module relay on owls")
        await seat.sees("step 2/2", "✓ Gather", "▶ Write")
        release.set()
        await seat.sees("● Write", "done")
        assert "on owls" in seat.events(User)[0].text


async def test_modules_reload_on_save_and_a_broken_one_gives_its_cause(sit, write):
    async with sit() as seat:
        path = write("modules/new.yaml", "name: Fresh\nsystem_promt: Hi\n")
        await seat.sees("✗ new.yaml", "system_promt")
        await seat.notice("system_prompt")
        path.write_text("name: '[/bold]Fresh'\n")
        await seat.until(lambda: "[/bold]Fresh" in seat.screen and "✗" not in seat.screen)


async def test_an_accent_or_a_key_that_cannot_work_is_pointed_out(sit, write):
    write("modules/odd.yaml", "name: Odd\naccent: blurple\nkey: ctrl+n\n")
    async with sit(size=(200, 50)) as seat:
        await seat.sees("`blurple`", "a command has the key ctrl+n")


async def test_the_gauge_alerts_at_seventy_percent_without_colour(sit, monkeypatch):
    async with sit() as seat:
        await seat.ask("hi")
        apply = seat.main.apply
        monkeypatch.setattr(seat.main, "apply", lambda signal: None)  # The session's own gauge could come between.
        apply(Gauge(Usage(history=699), 1000))
        await seat.sees("69%")
        assert "▲" not in seat.screen
        apply(Gauge(Usage(history=700), 1000))
        await seat.sees("▲ 70% full", "╔")


async def test_a_small_terminal_folds_the_panes_and_opens_them_by_key(sit):
    async with sit(size=(80, 24)) as seat:
        await seat.ask("hi")
        await seat.sees("● Lessy", "tok/s", "answered")
        assert "Modules" not in seat.screen
        seat.press("ctrl+t")
        await seat.sees("Modules", "Tokens", "Trace")
        seat.press("escape")
        await seat.until(lambda: "Modules" not in seat.screen)
        await seat.pilot.resize_terminal(140, 40)
        await seat.sees("Modules", "answered")


async def test_the_inspector_opens_from_the_trace_and_by_one_key(sit, write):
    write("config.yaml", "persona: Speak like a lighthouse.\n")
    write("modules/plain.yaml", "name: Plain\n")
    async with sit("Plain") as seat:
        await seat.ask("hi")
        for keys in (["f12"], ["ctrl+t", "up", "enter", "2"]):
            seat.press(*keys)
            await seat.sees("Speak like a lighthouse.")
            seat.press("escape")
            await seat.closed_dialog()


async def test_drawn_cards_stay_out_of_the_trace(sit, ollama, write):
    write("modules/poet.yaml", POET)
    ollama.script(Reply(calls=[("deck_of_cards", {"action": "draw", "count": 4})]), "Dealt.")
    async with sit("Poet") as seat:
        await seat.ask("deal")
        await seat.sees("✓ deck_of_cards")
        assert seat.events(ToolCall)[0].verdict == "ok"
        assert not set("♠♥♦♣") & set(seat.screen)


async def test_five_hundred_modules_can_be_reached_in_the_switcher(sit, write):
    for number in range(500):
        write(f"modules/m{number:03}.yaml", f"name: Module {number:03}\n")
    async with sit() as seat:
        await seat.sees("more", "Trace")
        seat.enter("/module module 499")
        await seat.sees("● Module 499")
        seat.press("ctrl+o", "up", "enter")
        await seat.sees("● Module 498")


async def test_a_click_swaps_the_module_or_inspects_a_call_and_typing_goes_on(sit):
    async with sit() as seat:
        await seat.ask("hi")
        await seat.sees("answered")
        await seat.pilot.click(seat.main.switcher, offset=(5, 2))
        await seat.sees(f"● {seat.session.catalog.entries[1].name}")
        await seat.pilot.click(seat.main.trace, offset=(5, 3))
        await seat.sees("Overview")
        seat.press("escape")
        await seat.closed_dialog()
        assert seat.main.focused is seat.main.prompt


async def test_markup_and_escapes_stay_text_in_notices(sit):
    async with sit(notifications=True) as seat:
        seat.app.notify("[/bold] \x1b[31m[@click=app.quit]x", title="[/]", markup=True)
        await seat.sees("[/bold] [@click=app.quit]x", "[/]")


async def test_a_spill_to_the_cpu_is_reported_after_the_first_reply(sit, ollama):
    ollama.models[ollama.model] = Model(gpu_share=0.6)
    async with sit() as seat:
        await seat.ask("hi")
        await seat.notice("40% of the model has spilled")


async def test_the_app_closes_when_another_lessy_takes_the_session(sit):
    async with sit() as seat:
        await seat.ask("hi")
        with Store() as other:
            other.resume(None)
            await seat.until(lambda: seat.app.return_code == 0)
    assert seat.app.last_words
