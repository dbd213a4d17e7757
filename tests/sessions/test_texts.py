import json
import random

from hypothesis import given, settings
from hypothesis import strategies as st

from lessy_tui.sessions.delta import difference, rebuild

BLOCKS = [random.Random(seed).randbytes(size) for seed, size in enumerate([1, 30, 64, 65, 200, 900])] + [b"a" * 300]


def prose(chance, words):
    return " ".join(f"{chance.getrandbits(24):x}é" for _ in range(words))


def stored_bytes(store):
    with store._database.reading() as connection:
        return connection.execute("SELECT sum(length(pieces)) FROM texts").fetchone()[0]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.lists(st.sampled_from(BLOCKS), max_size=12).map(b"".join), min_size=1, max_size=6))
def test_any_chain_of_differences_rebuilds_its_text(versions):
    chain, base = [], b""
    for text in versions:
        chain.insert(0, difference(text, base))
        assert rebuild(chain) == text
        base = text


def test_storage_grows_with_the_conversation_across_swaps_compactions_and_resumes(store):
    chance = random.Random(2)
    manuals = [prose(chance, 150) for _ in range(3)]
    log, history, written, said = store.create(), [], {}, 0
    for turn in range(450):
        history.append(prose(chance, 40))
        said += len(history[-1].encode())
        if len(history) > 120:
            history[:60] = [prose(chance, 40)]
        if turn % 25 == 0:
            log = store.resume(log.id)
        manual = manuals[turn // 7 % 3]
        body = json.dumps({"seed": turn, "messages": [{"content": text} for text in [manual, *history]]})
        for text in (body, "<|start|>" + "<|end|>\n<|start|>".join([manual, *history])):
            written[log.put_text(text)] = text
    assert stored_bytes(store) < 5 * said < sum(map(len, written.values())) / 30
    assert all(log.get_text(text_id) == written[text_id] for text_id in [*written][::9])


def test_odd_texts_come_back_exactly(store):
    log = store.create()
    for text in ["", "", "\ud800\x00", "a" * 100_000, "a" * 99_999 + "b", "汉" * 5000, "x" + "汉" * 5000]:
        assert log.get_text(log.put_text(text)) == text
