"""What a module may see of earlier turns, in this session and in stored ones."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from lessy_tui.core import events as ev
from lessy_tui.core.history import History, Turn, visibility
from lessy_tui.core.log import StorageError
from lessy_tui.features.memory.worlds import World, state_key
from lessy_tui.retrieval import words
from lessy_tui.sessions.store import Store
from lessy_tui.text import one_line

MOST_SESSIONS = 300  # Read for one search.
MOST_CHARACTERS = 600_000
MOST_SEARCH_WORDS = 12


@dataclass(frozen=True)
class Said:
    session: str
    at: float
    speaker: str
    text: str
    outside: bool  # It holds outside text, or was written with some in the prompt.
    secret: bool = False

    @property
    def day(self) -> str:
        day = date.fromtimestamp(self.at)
        return f"{day.day} {day:%B %Y}"


def in_this_session(history: History, viewer: ev.User) -> Iterator[Said]:
    outside = False
    for turn, seen in history.visible(viewer):
        user, own = turn.user, turn.user.module == viewer.module
        outside = outside or turn.has_outside_text
        yield Said("", user.at, "the user", user.text, user.untrusted)
        for file in user.attachments:
            yield Said("", user.at, one_line(file.name), file.text, True)
        for result in turn.results if seen == "scratch" else ():
            # A draw shows a card before it is marked, so masking cannot make it safe for another module.
            if result.ok and not result.echo and (own or not result.secret):
                yield Said("", result.at, result.name, result.text, result.untrusted, result.secret)
        if answer := turn.answer:
            text = answer.text if own else answer.shown
            yield Said("", answer.at, user.module, text, outside, text != answer.shown)


def in_stored_sessions(start: ev.Event, viewer: ev.User, world: World | None, query: str) -> list[Said]:
    """Messages and answers. If there are too many to read, those of the sessions that best match `query`."""
    assert isinstance(start, ev.SessionStart)
    if viewer.depth or viewer.memory == "private":
        return []
    found: list[Said] = []
    size = 0
    with Store() as store:
        ids = [each.id for each in store.list()]
        # What stands in the other branches of this session did not happen here.
        versions = store.versions(start.id).values() if start.id in ids else ()
        branches = {start.id, start.parent}.union(*versions)
        ids = [each for each in ids if each not in branches]
        if world:
            played = set(world.session_ids())
            ids = [each for each in ids if each in played]
        for session_id in _best_first(store, ids, query)[:MOST_SESSIONS]:
            try:
                history = History(store.read(session_id).events)
            except StorageError:  # One damaged session does not hide the rest.
                continue
            said = list(_conversation(session_id, history, viewer, world))
            found += said
            size += sum(len(each.text) for each in said)
            if size > MOST_CHARACTERS:
                break
    return found


def _best_first(store: Store, ids: list[str], query: str) -> list[str]:
    scores: Counter[str] = Counter()
    stems = {word: stem for word in words.words(query) if (stem := words.stem(word))}
    for word, stem in list(stems.items())[:MOST_SEARCH_WORDS]:
        holders = store.search(_shared_start(word, stem), limit=None)
        weight = words.rarity(len(holders), max(len(holders), len(ids)))
        scores.update(dict.fromkeys((each.id for each in holders), round(1000 * weight)))
    return sorted(ids, key=lambda each: -scores[each])


def _shared_start(word: str, stem: str) -> str:
    """The store finds words by their start, and a stem is not always one: `family` gives `famili`."""
    stem = stem[: max(4, len(stem) - 1)]
    while not word.startswith(stem):
        stem = stem[:-1]
    return stem or word


def _conversation(session_id: str, history: History, viewer: ev.User, world: World | None) -> Iterator[Said]:
    outside = False
    for turn in history.turns:
        user = turn.user
        outside = outside or turn.has_outside_text or bool(history.references.get(user.module))
        if not _may_see(history, turn, viewer, world):
            continue
        if text := user.text if user.kind == "typed" else user.input:
            yield Said(session_id, user.at, "the user", text, user.untrusted or bool(user.part))
        if turn.answer:
            yield Said(session_id, turn.answer.at, user.module, turn.answer.shown, outside)


def _may_see(history: History, turn: Turn, viewer: ev.User, world: World | None) -> bool:
    played_in = str(history.state.get(state_key(turn.user.module)) or "")
    if played_in.casefold() != (world.name.casefold() if world else ""):
        return False
    return turn.user.memory != "private" and visibility(viewer, turn.user) != "nothing"
