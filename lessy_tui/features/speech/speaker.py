"""Fetches the audio of the next sentence while the last one plays."""

import asyncio
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlsplit

from lessy_tui.errors import LessyError
from lessy_tui.features.speech.sentences import Sentences
from lessy_tui.settings.config import SpeechConfig
from lessy_tui.text import one_line

PLAYER = (sys.executable, "-P", "-m", "lessy_tui.features.speech.player")
_SECONDS = 60
_PLAYER_FAILURES = {
    3: "there is no audio device here, as is usual over SSH.",
    4: "the speech server's reply is not MP3 or WAV audio.",
}


class Speaker:
    """After a problem the rest of that reply is not spoken. Each problem is reported once."""

    def __init__(self, config: SpeechConfig, on_problem: Callable[[str], None]) -> None:
        self._config = config
        self._on_problem = on_problem
        self._sentences = Sentences()
        self._waiting: deque[str] = deque()
        self._more = asyncio.Event()
        self._worker: asyncio.Task[None] | None = None
        self._ending: set[asyncio.Task[None]] = set()
        self._reported: set[str] = set()
        self._in_reply = False
        self._given_up = False

    def feed(self, text: str) -> None:
        if not self._in_reply:
            self._in_reply, self._given_up = True, False
        self._say(self._sentences.feed(text))

    def finish(self) -> None:
        """The reply has ended."""
        self._say(self._sentences.flush())
        self._sentences, self._in_reply = Sentences(), False

    def silence(self) -> None:
        self._waiting.clear()
        self._sentences, self._in_reply = Sentences(), False
        if worker := self._worker:
            self._worker = None
            self._ending.add(worker)
            worker.add_done_callback(self._ending.discard)
            worker.cancel()

    async def close(self) -> None:
        self.silence()
        if self._ending:
            await asyncio.wait(self._ending)

    def _say(self, sentences: list[str]) -> None:
        if sentences and not self._given_up:
            self._waiting += sentences
            self._more.set()
            if self._worker is None or self._worker.done():
                self._worker = asyncio.create_task(self._speak())

    async def _speak(self) -> None:
        coming = asyncio.create_task(self._next_audio())
        try:
            while True:
                audio = await coming
                coming = asyncio.create_task(self._next_audio())
                await _play(audio)
        except (LessyError, OSError) as error:
            self._waiting.clear()
            self._given_up = True
            if (message := f"Lessy cannot speak: {error}") not in self._reported:
                self._reported.add(message)
                self._on_problem(message)
        finally:
            coming.cancel()
            coming.add_done_callback(lambda task: task.cancelled() or task.exception())

    async def _next_audio(self) -> bytes:
        while not self._waiting:
            self._more.clear()
            await self._more.wait()
        return await _synthesize(self._config, self._waiting.popleft())


async def _synthesize(config: SpeechConfig, sentence: str) -> bytes:
    import httpx

    if not config.url:
        raise LessyError("no speech server is set. Put its address under speech.url in config.yaml.")
    url = config.url.rstrip("/").removesuffix("/audio/speech").removesuffix("/v1") + "/v1/audio/speech"
    body = {"model": config.model, "voice": config.voice, "input": sentence, "response_format": "mp3"}
    try:
        secure = urlsplit(url).scheme == "https"  # Loading certificates takes time that plain HTTP can save.
        async with (
            asyncio.timeout(_SECONDS),
            httpx.AsyncClient(timeout=None, verify=secure, trust_env=secure) as client,
        ):
            response = await client.post(url, json=body)
    except (httpx.HTTPError, httpx.InvalidURL, ImportError, TimeoutError, ValueError) as error:
        raise LessyError("the speech server does not answer. Start it, or check speech.url in config.yaml.") from error
    if not response.is_success:
        raise LessyError(f"the speech server answered {response.status_code}. {one_line(response.text)}")
    return response.content


async def _play(audio: bytes) -> None:
    pipe, nowhere = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
    player = await asyncio.create_subprocess_exec(*PLAYER, stdin=pipe, stdout=nowhere, stderr=nowhere)
    try:
        await player.communicate(audio)
    finally:
        with suppress(ProcessLookupError):
            player.kill()
        status = await player.wait()
    if status:
        raise LessyError(_PLAYER_FAILURES.get(status, f"the audio player ended with status {status}."))
