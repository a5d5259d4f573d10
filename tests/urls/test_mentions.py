import pytest

from crawler.urls.mentions import may_mention
from crawler.urls.normalise import key, request_url

URL = "https://a.test/~me/caf%C3%A9/x-1?a=1&b=2"


@pytest.mark.parametrize(
    "spelling",
    [
        URL,
        "https://a.test/%7eme/caf%C3%A9/%78%2D1?a=1&b=2",
        "https://a.test/~me/caf%c3%a9/x-1?b=2&utm_source=z&a=1#top",
        "https://me@a.test/~me;jsessionid=5/caf%C3%A9/x-1?a=1&b=2",
    ],
)
def test_no_spelling_of_a_url_is_missed(spelling):
    asked = request_url(spelling, "normalise")
    assert key(asked, "normalise") == key(URL, "normalise")
    assert may_mention(URL, "normalise")(spelling.encode())
    assert may_mention(asked, "normalise")(URL.encode())


def test_other_urls_are_passed_over():
    assert not may_mention(URL, "normalise")(b"https://a.test/~me/caf%C3%A9/x-2?a=1&b=2")
