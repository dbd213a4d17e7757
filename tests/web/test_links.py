import pytest

from lessy_tui.links import find_urls, url_key, without_tracking


@pytest.mark.parametrize(
    ("text", "urls"),
    [
        ("See https://a.example/x.", ["https://a.example/x"]),
        ("[one](https://a.example/x), `http://b.example/rss`", ["https://a.example/x", "http://b.example/rss"]),
        ("(https://a.example/Mill_(river))", ["https://a.example/Mill_(river)"]),
        ("[https://a.example/x](https://a.example/x)", ["https://a.example/x"]),
        ("**https://a.example/x**: https://a.example/y[1].", ["https://a.example/x", "https://a.example/y"]),
        ("见https://a.example/x。然后", ["https://a.example/x"]),
        ("http://[::1]:8080/a?b[]=1 or www.a.example", ["http://[::1]:8080/a?b[]=1", "www.a.example"]),
        ("starts with https:// or www.", []),
    ],
)
def test_find_urls(text, urls):
    assert find_urls(text) == urls


def test_the_same_address():
    same = ["https://www.A.example/caf%C3%A9/#top", "http://a.example:80/café", "a.example/café"]
    assert len({url_key(url) for url in same}) == 1


@pytest.mark.parametrize(
    "other",
    ["https://a.example/x?utm_source=secret", "https://secret@a.example/x", "https://a.example:81/x", "http://["],
)
def test_an_address_that_carries_more_is_another(other):
    assert url_key(other) != url_key("https://a.example/x")


def test_without_tracking():
    assert without_tracking("https://a.example/x?utm_source=rss&id=3#c") == "https://a.example/x?id=3#c"
    assert without_tracking("https://a.example/x?utm_medium=rss") == "https://a.example/x"
