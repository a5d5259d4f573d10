import pytest

from crawler.wording import for_api, for_command_line


@pytest.mark.parametrize(
    ("message", "command_line", "api"),
    [
        ("raise `max_pages`.", "raise --max-pages.", "raise maxPages."),
        ("the site's (`include_paths`)", "the site's (--include-path)", "the site's (includePaths)"),
        ("(--follow-binary keeps it)", "(--follow-binary keeps it)", "(followBinary keeps it)"),
    ],
)
def test_each_interface_spells_options_its_own_way(message, command_line, api):
    assert (for_command_line(message), for_api(message)) == (command_line, api)


@pytest.mark.parametrize(
    "text",
    [
        "it redirects to https://example.com/?a=(`max_pages`)(--max-pages)",
        "it is 'text/plain; `scope` --scope'",
        'it said "don\'t `scope`"',
        "run `crawler why`, or `export`",
    ],
)
def test_urls_quoted_text_and_other_words_are_kept(text):
    assert for_command_line(text) == for_api(text) == text
