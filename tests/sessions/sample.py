"""A session with two modules, a lookup, a hidden card and a failure."""

import json

from lessy_tui.core import events as ev

SECRETS = ("9♠", "total 19", "my hole card")


def request(log, module, messages, *, rendered=True, secret=False, cuts=(), purpose="reply"):
    body = {"model": "small", "options": {"seed": 7}, "messages": [{"role": r, "content": c} for r, c in messages]}
    sent = log.append(
        ev.ModelRequest(
            module,
            "small",
            purpose,
            log.put_text(json.dumps(body)),
            4096,
            ev.Usage(60, 40, 120, 30, 0),
            list(cuts),
            url="http://127.0.0.1:11434",
            digest="abc123",
            options={"seed": 7},
            secret=secret,
        )
    )
    if rendered:
        log.append(ev.Rendered(sent.seq, log.put_text("".join(f"<|{r}|>\n{c}\n" for r, c in messages))))
    return sent.seq


def fill(log):
    log.append(ev.Swap("Lessy", "small"))
    log.append(ev.Step("research", 0, 2, "Lessy", "started", "tides"))
    asked = log.append(ev.User("When is high tide?", "Lessy", attachments=[ev.Attachment("notes.txt", "moon")]))
    chat = [("system", "You are Lessy, who reads tide tables with great care and quotes them exactly.")]
    chat.append(("user", asked.text))
    raw = '{"name": "web_fetch", "arguments": {"url": "https://example.org/tides",}}'
    log.append(ev.ModelCall("Lessy", request(log, "Lessy", chat), "calls", 251, None, 20, raw, preamble="Let me look."))
    arguments = {"url": "https://example.org/tides"}
    call = log.append(ev.ToolCall("Lessy", "web_fetch", arguments, raw, "repaired", "trailing comma"))
    page = ev.Source("Tide table", "https://example.org/tides", 3, "High tide is at 14:02.")
    whole, seen = "Harbour news.\nHigh tide is at 14:02.\nFerry fares.", "High tide is at 14:02."
    log.append(ev.ToolResult("Lessy", call.seq, "web_fetch", True, whole, seen, "Answer the user.", 9, 0.2, [page]))
    chat.append(("tool", seen))
    sent = request(log, "Lessy", chat, cuts=["web_fetch: kept 1 of 3 passages"])
    log.append(ev.ModelCall("Lessy", sent, "answer", 270, 251, 8, "At **14:02**.", seconds=1.5, tokens_per_second=40.0))
    answer = log.append(ev.Answer("Lessy", "At **14:02**.", sources=[page], unverified_urls=["https://example.org/x"]))
    log.append(ev.Pin(answer.seq))
    log.append(ev.Notice("Remembered: the user sails."))
    log.append(ev.Guidance("small", True, "three unusable replies"))
    log.append(ev.Compaction("Lessy", 3, 3, "The user asked about tides."))

    log.append(ev.Swap("Dealer", "small"))
    log.append(ev.User("Deal.", "Dealer", kind="query"))
    table = [("system", "You deal blackjack."), ("user", "Deal.")]
    log.append(ev.ModelCall("Dealer", request(log, "Dealer", table, rendered=False), "calls", 250, None, 12))
    call = log.append(ev.ToolCall("Dealer", "deck_of_cards", {"action": "draw"}, "{}", "ok"))
    drawn, state = "K♥ 9♠, total 19", {"deck": ["9♠"]}
    log.append(ev.ToolResult("Dealer", call.seq, "deck_of_cards", True, drawn, state=state, secret=True))
    sent = request(log, "Dealer", [*table, ("tool", drawn)], secret=True)
    log.append(ev.ModelCall("Dealer", sent, "calls", 262, None, 9, thinking="my hole card", secret=True))
    log.append(ev.ToolCall("Dealer", "pile", {"cards": "9♠"}, "pile(9♠)", "rejected", "no tool for 9♠", secret=True))
    sent = request(log, "Dealer", [*table, ("tool", drawn)], secret=True, purpose="retry")
    shown = "I show K♥ and 9♠[Hidden]."
    log.append(ev.ModelCall("Dealer", sent, "answer", 262, None, 9, shown, thinking="my hole card", secret=True))
    log.append(ev.Answer("Dealer", shown, "my hole card", secret=True, public="I show K♥ and ??[Hidden]."))
    log.append(ev.Compaction("Dealer", 3, 3, "The dealer has total 19.", secret=True))
    unanswered = log.append(ev.User("Hit", "Dealer"))
    log.append(ev.Error("The server is down.", "Hit", unanswered.seq))
    return log
