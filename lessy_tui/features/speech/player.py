"""Plays the audio file on standard input.

It is a process of its own, since sound libraries write straight to the terminal, and a kill silences it at once.
"""

import sys
import threading
import time
from collections.abc import Generator, Sequence
from typing import Any

import miniaudio

NO_DEVICE, NOT_AUDIO = 3, 4
_BUFFER_MILLISECONDS = 60


def play(audio: bytes, backends: Sequence[Any]) -> int:
    """The exit status."""
    try:
        sound = miniaudio.decode(audio)
    except miniaudio.MiniaudioError:
        return NOT_AUDIO
    finished = threading.Event()

    def frames() -> Generator[Any, int]:
        place, wanted = 0, (yield b"")
        while place < len(sound.samples):
            start, place = place, place + wanted * sound.nchannels
            wanted = yield sound.samples[start:place]
        finished.set()

    try:
        with miniaudio.PlaybackDevice(buffersize_msec=_BUFFER_MILLISECONDS, backends=list(backends)) as device:
            next(stream := frames())
            device.start(stream)
            finished.wait(sound.duration + 2)
            time.sleep(3 * _BUFFER_MILLISECONDS / 1000)  # The device still holds the end.
    except miniaudio.MiniaudioError:
        return NO_DEVICE
    return 0


if __name__ == "__main__":
    sys.exit(play(sys.stdin.buffer.read(), [each for each in miniaudio.Backend if each.name not in ("NULL", "CUSTOM")]))
