import asyncio
import io
import json
import sys
import wave

import miniaudio
import pytest

from lessy_tui.core import events as ev
from lessy_tui.errors import LessyError
from lessy_tui.features.speech import Speaker, player, speaker
from lessy_tui.features.speech.sentences import Sentences
from lessy_tui.settings.config import SpeechConfig
from lessy_tui.ui.voice import Voice

REPLY = """## The **deal**
Dr. Lee holds K♥ and ??[Hidden] now. Pi is 3.14, see [the page](https://a.test/x) or https://b.test/y
```python
print("One. Two.")
```
1. Use `read_file`!
So 5*6 is $5 \\times 6$ [1, 2].
| a | b |
|---|---|
Last"""
SPOKEN = [
    "The deal",
    "Dr. Lee holds king of hearts and a face-down card now.",
    "Pi is 3.14, see the page or",
    "Use read file!",
    "So 5 × 6 is 5 × 6.",
    "a, b",
    "Last",
]


def beep():
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 24000, 0, "NONE", ""))
        sound.writeframes(b"\0\0" * 1200)
    return file.getvalue()


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_sentences_skip_code_marks_and_hidden_cards(size):
    sentences = Sentences()
    spoken = [each for start in range(0, len(REPLY), size) for each in sentences.feed(REPLY[start : start + size])]
    assert spoken + sentences.flush() == SPOKEN


def test_the_player_plays_to_a_device_and_refuses_noise():
    assert player.play(beep(), [miniaudio.Backend.NULL]) == 0
    assert player.play(b"<html>", [miniaudio.Backend.NULL]) == player.NOT_AUDIO


async def test_it_speaks_while_the_reply_streams_and_silence_ends_that(site, monkeypatch):
    playing = asyncio.Queue()

    async def play(audio):
        playing.put_nowait(audio)
        await asyncio.Event().wait()

    monkeypatch.setattr(speaker, "_play", play)
    site.routes["/v1/audio/speech"] = lambda request: request.reply(json.loads(request.body)["input"])
    voice = Speaker(SpeechConfig(url=f"{site.url}/v1"), playing.put_nowait)
    voice.feed("First one. Second one. Third")
    assert await playing.get() == b"First one."
    voice.silence()
    voice.feed("Anew")
    voice.finish()
    assert await playing.get() == b"Anew"
    await voice.close()


@pytest.mark.parametrize("cause", ["no speech server", "does not answer", "no audio device"])
async def test_a_problem_is_said_once(site, dead_url, monkeypatch, cause):
    monkeypatch.setattr(speaker, "PLAYER", (sys.executable, "-S", "-c", f"raise SystemExit({player.NO_DEVICE})"))
    site.add("/v1/audio/speech", beep())
    problems = []
    voice = Speaker(
        SpeechConfig(url={"does not answer": dead_url, "no audio device": site.url}.get(cause)), problems.append
    )
    for _ in range(2):
        voice.feed("One thing. Another thing.")
        voice.finish()
        await voice._worker
    await voice.close()
    assert len(problems) == 1 and cause in problems[0]


def test_an_answer_is_spoken_once_and_a_delegated_one_never(monkeypatch):
    said = []
    monkeypatch.setattr(Speaker, "feed", lambda self, text: said.append(text))
    voice = Voice(SpeechConfig(), print)
    voice.toggle()
    voice.hear(ev.Answer("Scout", "For the module only.", depth=1))
    voice.hear(ev.Delta("Lessy", "Lima."))
    voice.hear(ev.ModelCall("Lessy", 0, "internal"))
    voice.hear(ev.Answer("Lessy", "Lima."))
    assert said == ["Lima."]


def test_without_the_extra_speech_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "miniaudio", None)
    with pytest.raises(LessyError, match=r"lessy-tui\[speech\].* pip install .*miniaudio"):
        Voice(SpeechConfig(), print).toggle()
