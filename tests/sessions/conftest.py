import pytest

from lessy_tui.sessions.store import Store


@pytest.fixture
def store():
    with Store() as opened:
        yield opened
