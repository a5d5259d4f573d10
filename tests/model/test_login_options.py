"""Cookie files as tools save them, and the options of a login."""

import json

import pytest

from crawler.errors import UsageError
from crawler.model.options import Options
from crawler.model.options.tags import Api

WANTED = [
    {"name": "sid", "value": "a b=", "domain": ".example.com", "path": "/", "secure": True},
    {"name": "empty", "value": "", "domain": "example.com", "path": "/wiki", "secure": False},
]
NETSCAPE = (
    "# Netscape HTTP Cookie File\n\n"
    "#HttpOnly_.example.com\tTRUE\t/\tTRUE\t4102444800\tsid\ta b=\n"
    "example.com\tFALSE\t/\tFALSE\t1000\told\tgone\n"
    "example.com\tFALSE\t/wiki\tFALSE\t0\tempty\t\n"
)
SAVED = {
    "curl": NETSCAPE,
    "notepad": "\ufeff" + NETSCAPE.replace("\n", "\r\n"),
    "pasted": NETSCAPE.partition("\n")[2].replace("\t", "    "),
    "wget": NETSCAPE.replace("example.com\t", "example.com:8080\t"),
    "python": NETSCAPE.replace("\t0\t", "\t\t"),
    "playwright": json.dumps({"cookies": [cookie | {"expires": -1} for cookie in WANTED], "origins": []}),
    "list": json.dumps(WANTED),
}


@pytest.mark.parametrize("tool", SAVED)
def test_a_cookies_file_is_read_however_it_was_saved(tmp_path, tool):
    (tmp_path / "cookies").write_bytes(SAVED[tool].encode())
    options = Options.parse({"cookies_file": tmp_path / "cookies"})
    assert options.cookies_file == {"cookies": WANTED}
    assert Options.from_stored(options.stored()) == options
    assert "a b=" not in repr(options) + json.dumps(options.public())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sid=hush", "line 1 of the file is not a cookie"),
        ('{"cookies": [{"name": "sid", "value": "hush"}]}', "needs a name, a value and a domain"),
        ('{"cookies": [hush', "not valid JSON"),
        ("example.com\tFALSE\t/\tFALSE\t1000\tsid\thush", "no cookie that has not expired"),
        ('[{"name": "a", "value": "hush\\r\\nX: 1", "domain": "a.com"}]', "control character"),
        ("a TRUE /" + " " * 19_000 + "hush", "line 1"),
    ],
    ids=range(6),
)
def test_a_bad_cookies_file_is_refused_unquoted(tmp_path, text, message):
    (tmp_path / "cookies").write_text(text)
    with pytest.raises(UsageError, match=message) as refusal:
        Options.parse({"cookies_file": tmp_path / "cookies"})
    assert "hush" not in str(refusal.value)


def test_a_login_field_reads_the_environment_once(monkeypatch):
    given = {"login_fields": ["user=ann", "password=env:CLUB_PASSWORD"]}
    with pytest.raises(UsageError, match="variable for 'password' is not set"):
        Options.parse(given)
    monkeypatch.setenv("CLUB_PASSWORD", "a=b")
    stored = Options.parse(given).stored()
    monkeypatch.delenv("CLUB_PASSWORD")
    assert Options.from_stored(stored).login_values() == {"user": "ann", "password": "a=b"}


def test_what_reads_a_file_or_the_environment_is_closed_to_the_api():
    assert not {"cookies_file", "login_url", "login_fields"} & Options.tags_of(Api).keys()
