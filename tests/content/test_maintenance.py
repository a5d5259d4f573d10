import pytest

from crawler.content.maintenance import is_maintenance_notice


@pytest.mark.parametrize(
    "html",
    [
        "<title>Site Maintenance</title><h1>We&rsquo;ll be back soon!</h1><a href=/c>Contact us</a>",
        "<title>Shore Shop</title><h1 class=big>Down for scheduled maintenance</h1>",
        "<title>Maintenance</title><h1>Briefly unavailable for scheduled maintenance. Check back later.</h1>",
        "<title>Maintenance mode</title><p>Please try again in an hour.",
        "<title>Service Temporarily Unavailable</title>",
        "<meta charset=utf-8><h1>Site em manutenção</h1>",
        "<title>Wartungsarbeiten</title><p>Wir sind bald wieder da.",
    ],
)
def test_notices(html):
    assert is_maintenance_notice(html.encode())


@pytest.mark.parametrize(
    "html",
    [
        "<title>Maintenance</title><p>Oil the hinges once a year.",
        "<title>Blue teapot</title><h1>Temporarily unavailable</h1><p>12 euros",
        "<title>Feedback</title><p>We will be back soon with an answer.",
        "<title>When the site is down for maintenance</title><p>" + "Tell your users well ahead. " * 30,
        "<title>Putting a site in maintenance</title><pre>shop down</pre>",
        "<h1>Lifts under maintenance</h1>" + "<a href=/lift>A lift</a>" * 9,
    ],
)
def test_pages_that_only_mention_it(html):
    assert not is_maintenance_notice(html.encode())
