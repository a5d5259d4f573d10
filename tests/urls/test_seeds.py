import io
import sys
import tracemalloc
from pathlib import Path

import pytest

from crawler.errors import UsageError
from crawler.urls.seeds import parse_seed, read_seeds

BOTH = ["https://a.com/", "https://b.org/"]


@pytest.fixture
def read(tmp_path):
    def read(content, name="seeds.txt"):
        path, bad = tmp_path / name, []
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_seeds(path, lambda number, message: bad.append(number))), bad

    return read


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("example.com", "https://example.com/"),
        ("\ufeff Example.COM.\xa0", "https://example.com./"),
        ("example.com:8080/x", "https://example.com:8080/x"),
        ("example.com:80", "http://example.com/"),
        ("//example.com/@a?u=http://b.org", "https://example.com/@a?u=http://b.org"),
        ("HTTP://example.com/a b", "http://example.com/a%20b"),
        ("localhost:8000", "http://localhost:8000/"),
        ("localhost:443", "https://localhost/"),
        ("127.0.0.1:8000/x", "http://127.0.0.1:8000/x"),
        ("[::1]:8000", "http://[::1]:8000/"),
        ("2001:db8::1", "https://[2001:db8::1]/"),
        ("bücher.de/ü", "https://xn--bcher-kva.de/%C3%BC"),
        ("intranet", "https://intranet/"),
    ],
)
def test_parse_seed(text, url):
    assert parse_seed(text) == url


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no host"),
        ("/docs", "no host"),
        ("./docs", "not valid"),
        ("ftp://example.com/", "only http"),
        ("htps://example.com/", "only http"),
        ("mailto:ann", "only http"),
        ("https//example.com", "colon"),
        ("https://https://example.com", "colon"),
        ("ann@example.com", "e-mail"),
        ("exa mple.com", "space"),
        ("https://a.com/ https://b.org/", "more than one"),
        ("a.com,b.org", "not valid"),
        ("*.example.com", "not valid"),
        ("example.com:99999", "not valid"),
        ("https://", "not valid"),
        ("3.14", "number"),
        ("seeds.txt", "`seeds_file`"),
        ("example.com/" + "a" * 8192, "longer than"),
        ("example.com/" + "é" * 2000, "longer than"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_seed_is_named_with_its_cause(text, cause):
    with pytest.raises(UsageError, match=cause) as caught:
        parse_seed(text)
    assert f"'{text[:50]}" in str(caught.value)
    assert len(str(caught.value)) < 250


def test_a_refusal_cannot_steer_a_terminal():
    with pytest.raises(UsageError, match="control character") as caught:
        parse_seed("a.com/\x1b[2J\nb")
    assert str(caught.value).isprintable()


@pytest.mark.parametrize("scheme", ["https://", "", "ftp://"])
@pytest.mark.parametrize(
    "login", ["ann:hunter2", ":hunter2", "ann:x/hunter2", "ann:a@hunter2#", "a:hunter2 \x01"]
)
def test_passwords_are_refused_unseen(scheme, login):
    with pytest.raises(UsageError) as caught:
        parse_seed(f"{scheme}{login}@example.com/")
    assert "hunter2" not in str(caught.value)
    assert "example.com" in str(caught.value)
    if scheme != "ftp://" and login.isprintable():
        assert "`headers` 'Authorization: " in str(caught.value)


@pytest.mark.parametrize(
    "content",
    [
        "a.com\nb.org",
        "# sites, mostly\n\n  a.com  # first\n \n#c.net\nhttps://b.org\n",
        "url\na.com\nb.org",
        "Sites to crawl, March\n\na.com\nb.org",
        '"a.com"\n"https://b.org/"',
        "1,a.com\n2,b.org",
        "#N/A,a.com\n#2,c.net\n#DIV/0!,b.org",
        "a.com,1\nb.org,2",
        "a.com,\nb.org,\n,\n",
        "https://a.com/,1\nhttps://b.org/,2",
        "https://a.com/\tA\nhttps://b.org/",
        "a.com,A\nb.org\n",
        "sep=;\nname;site\nA, Inc.;a.com\nB;b.org",
        "Export of a.com links;;\n;;\nrank;share;site\n1;0,5;a.com\n2;1.25;b.org\n;;",
        "page.url,hits\na.com,1\nb.org,2",
        "mail,price,day,file,site\nx@c.net,1.5,01.02.2024,r.pdf,a.com\ny@c.net,2.5,2024-01-02,README.md,b.org",
        "person,ip,site\nann.lee,10.0.0.1,a.com\nbo.ek,10.0.0.2,b.org",
        "host,url\nc.net,https://a.com\nd.net,https://b.org",
        "logo,url\nhttps://c.net/a.png,https://a.com\nhttps://c.net/b.png,https://b.org",
        "Referrer,Website\nhttps://c.net/,https://a.com\nhttps://d.net/,https://b.org",
        'note,site\n"one, ""two""\n\n# three\nc.net",a.com\n5" disk, "b.org"',
        'note,site\n"never closed,a.com\nplain,b.org',
        "1 | a.com\n2 | b.org",
    ],
)
def test_layouts(read, content):
    assert read(content) == (BOTH, [])


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings_and_line_ends(read, encoding, newline):
    content = newline.join(["Café\ta.com", "x\tno good", "", "Thé\tb.org", ""])
    assert read(content.encode(encoding)) == (BOTH, [2])


@pytest.mark.parametrize(
    "urls",
    [
        ["https://a.com/x,y"],
        ["https://a.com/map/@1.5,2.5,9z", "https://a.com/map/@3.5,4.5,9z"],
        ["https://a.com/x;v=1", "https://a.com/;v=2"],
        ["https://a.com/?ids=1,2", "https://a.com/", "https://a.com/a;b"],
        ["https://a.com/?sites=c.net,d.net", "https://a.com/?sites=e.net,f.net"],
        ["https://a.com/?u=1,https://c.net/", "https://a.com/"],
        ["https://a.com/7,1,title.html", "https://a.com/7,2,other.html"],
    ],
)
@pytest.mark.parametrize("heading", ["", "url\n", "Sites, March\nurl\n"])
def test_delimiters_inside_listed_urls_survive(read, urls, heading):
    assert read(heading + "\n".join(urls)) == (urls, [])


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("url,hits\nhttps://a.com/x,1\nhttps://a.com/y,2", "seeds.txt"),
        ("https://a.com/x,The title\nhttps://a.com/y,Other", "seeds.txt"),
        ("https://a.com/x,1\nhttps://a.com/y,2", "seeds.csv"),
    ],
)
def test_a_first_column_is_cut_off(read, content, name):
    assert read(content, name) == (["https://a.com/x", "https://a.com/y"], [])


def test_bad_lines_are_numbered_and_the_rest_go_on(read):
    content = b"htp://c.net\n\na.com\nword\nc.net/caf\xe9\nc.net/" + b"x" * 500_000 + b"\nb.org"
    assert read(content) == (BOTH, [1, 4, 5, 6])
    assert read('site,note\na.com,"two\nlines"\n,empty\nb.org,x') == (BOTH, [4])
    assert read("nothing\nof use") == ([], [1, 2])
    assert read("") == ([], [])


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("a.com\r\nb.org".encode("utf-16"))))
    assert list(read_seeds(Path("-"), pytest.fail)) == BOTH


def test_files_that_cannot_be_read(read, tmp_path):
    with pytest.raises(UsageError, match=r"absent\.txt: No such file"):
        list(read_seeds(tmp_path / "absent.txt", pytest.fail))
    with pytest.raises(UsageError, match="is a folder"):
        list(read_seeds(tmp_path, pytest.fail))
    with pytest.raises(UsageError, match="save it as CSV"):
        read(b"PK\x03\x04" + bytes(100), "sites.xlsx")


def test_a_long_file_is_streamed(tmp_path):
    path = tmp_path / "top.csv"
    path.write_text("".join(f"{n},site{n}.com,{'x' * 400}\n" for n in range(20_000)))
    next(read_seeds(path, pytest.fail))  # loads the suffix list
    tracemalloc.start()
    try:
        count = sum(1 for _ in read_seeds(path, pytest.fail))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == 20_000
    assert peak < path.stat().st_size / 4
