"""Lets the app's work outlive its terminal.

`lessy` is two processes. The front is the one that the shell waits for. It starts the app in a session of its own and
passes signals on. The app reads and writes the terminal itself, so nothing is relayed. To detach, the app lets go of
the terminal and tells the front to exit. To join, a new front hands its terminal over through a Unix socket.
"""
