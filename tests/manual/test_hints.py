"""What the commands say to a newcomer who takes a wrong turn."""

from tests.support.site import html


def test_a_finished_crawl_points_to_refresh_which_says_that_nothing_changed(cli, site):
    site["/"] = html()
    crawl = ["crawl", site.url(), "-o", "out", "--min-delay-seconds", 0, "--workers", 1]
    assert "crawler refresh" not in cli.run(*crawl).stderr
    assert "`crawler refresh out` checks its pages for changes" in cli.run(*crawl).stderr
    assert "  changes: none\n" in cli.run("refresh", "out", "--workers", 1).stderr


def test_a_question_without_quotes_is_explained(cli):
    said = cli.run("search", "out", "rotate", "a", "key", status=2).stderr
    assert said == "crawler: too many arguments: 'a key'; put quotes around a value that has spaces\n"
