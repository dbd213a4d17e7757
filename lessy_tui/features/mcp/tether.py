"""Run as `python tether.py COMMAND...`: becomes COMMAND, whose process group then ends when Lessy does.

A server should exit when its input closes. This covers one that does not, even after Lessy was killed.
"""

import contextlib
import os
import signal
import sys
import time


def _runs(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True


def main() -> None:
    lessy, server = os.getppid(), os.getpid()
    # The SDK gives each server a process group. In any other group, the signal would hit bystanders.
    if os.getpgrp() == server and os.fork() == 0:
        os.closerange(0, 3)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        while _runs(lessy) and os.getppid() == server:
            time.sleep(0.25)
        for ending in (signal.SIGTERM, signal.SIGKILL):
            with contextlib.suppress(OSError):
                os.killpg(server, ending)
            time.sleep(0.5)
        os._exit(0)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the server would inherit that.
    try:
        os.execvp(sys.argv[1], sys.argv[1:])
    except OSError as error:
        sys.exit(f"{sys.argv[1]}: {error.strerror}")


if __name__ == "__main__":
    main()
