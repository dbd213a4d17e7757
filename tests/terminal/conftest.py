import pytest


@pytest.fixture
def terminal():
    pytest.importorskip("termios")
    from tests.support.terminal import Terminal

    opened = []

    def open_terminal(argv, **options):
        opened.append(Terminal(argv, **options))
        return opened[-1]

    yield open_terminal
    for each in opened:
        each.close()
