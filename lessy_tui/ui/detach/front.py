"""The process that the shell waits for. It passes signals on to the app, and runs the user's editor for it."""

import os
import signal
import socket
import subprocess
import termios
from contextlib import suppress
from threading import Thread

from lessy_tui.ui.detach import registry
from lessy_tui.ui.detach.wire import (
    TERMINAL_VARIABLES,
    Finished,
    Join,
    Leave,
    Run,
    Signalled,
    Terminal,
    Welcome,
    receive,
    send,
)

PASSED_ON = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGWINCH)
# Turns off the mouse, focus, paste, resize and key reports, and brings back wrapping, the cursor and the main screen.
RESET = "\x1b[?1000l\x1b[?1003l\x1b[?1015l\x1b[?1006l\x1b[?1004l\x1b[?2004l\x1b[?2048l\x1b[<u\x1b[>4m"
RESET += "\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l"
KILLED = "Lessy was killed. What it had stored is safe: continue with `lessy -c`."


class Front:
    def __init__(self) -> None:
        self._modes = termios.tcgetattr(0)
        # This changes nothing, but it stops a background job until it is in the foreground and may have the terminal.
        termios.tcsetattr(0, termios.TCSANOW, self._modes)
        self._child: int | None = None
        self._editor: subprocess.Popen[bytes] | None = None

    def join(self, pid: int, session_id: str, module: str | None) -> bool:
        """Give the terminal to the app with this pid, if it is at work on the session."""
        if (connection := registry.connect(pid)) is None:
            return False
        variables = {name: os.environ[name] for name in TERMINAL_VARIABLES if name in os.environ}
        send(connection, Join(session_id, module, os.getcwd(), variables))
        if not isinstance(receive(connection)[0], Welcome):
            connection.close()
            return False
        send(connection, Terminal(), [0, 1, 2])
        connection.settimeout(None)
        self._connection = connection
        return True

    def fork(self) -> socket.socket | None:
        """Call it with no thread running and no database open. The new process gets its connection to the front."""
        self._connection, other_end = socket.socketpair()
        self._child = os.fork()
        if self._child:
            other_end.close()
            return None
        self._connection.close()
        os.setsid()  # Neither the app nor what it starts is now ended by the terminal's hang-up.
        return other_end

    def attend(self) -> Leave:
        """Wait until the app is done with this terminal."""
        before = {number: signal.signal(number, self._pass_on) for number in PASSED_ON}
        before[signal.SIGTSTP] = signal.signal(signal.SIGTSTP, self._stop_with_editor)
        try:
            while isinstance(message := receive(self._connection)[0], Run):
                self._run(message.command)
            if self._editor:
                self._editor.terminate()
            return self._ending(message if isinstance(message, Leave) else None)
        finally:
            self._connection.close()
            for number, handler in before.items():
                signal.signal(number, handler)

    def _ending(self, leave: Leave | None) -> Leave:
        if leave and (leave.goes_on or not self._child):
            return leave
        status = os.waitstatus_to_exitcode(os.waitpid(self._child, 0)[1]) if self._child else -signal.SIGKILL
        if leave or status >= 0:
            return leave or Leave(status)
        with suppress(termios.error, OSError):
            termios.tcsetattr(0, termios.TCSANOW, self._modes)
            os.write(2, RESET.encode())
        return Leave(128 - status, KILLED)

    def _pass_on(self, number: int, _frame: object) -> None:
        if not (self._editor and number in (signal.SIGINT, signal.SIGQUIT)):  # Those keys were for the editor.
            send(self._connection, Signalled(number))

    def _stop_with_editor(self, _number: int, _frame: object) -> None:
        """At any other time the app would go on reading the terminal, beside the shell."""
        if self._editor:
            os.kill(os.getpid(), signal.SIGSTOP)

    def _run(self, command: list[str]) -> None:
        def wait(editor: subprocess.Popen[bytes]) -> None:
            status = editor.wait()
            self._editor = None
            send(self._connection, Finished(f"exit status {status}" if status else ""))

        try:
            self._editor = subprocess.Popen(command)
        except OSError as error:
            send(self._connection, Finished(str(error)))
        else:
            Thread(target=wait, args=(self._editor,), daemon=True).start()
