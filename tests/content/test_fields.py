"""Values by selector, from one page's HTML and through each interface."""

import json

import pytest

import crawler
from crawler.content.document import Document
from crawler.formats.render import render
from crawler.model.options import Options
from tests.support.crawling import QUICK, crawl_into
from tests.support.site import Reply, html

SITE = "https://shop.test"
SHOP = """<html lang=en><title>Shop</title><h1> Tide\n tables </h1>
<ul><li data-id=1><a href=/a>A</a><b>3</b><li data-id=2><a href=b>B</a></ul>"""
ROWS = [{"name": "A", "price": "3"}, {"name": "B", "price": None}]


def fields_of(page, fields, **options):
    return render(Document(page, f"{SITE}/list/"), Options(fields=fields, **options))["fields"]


@pytest.mark.parametrize(
    ("page", "selector", "value"),
    [
        (SHOP, "h1", "Tide tables"),
        (SHOP, "title", "Shop"),
        (SHOP, "html@lang", "en"),
        (SHOP, "h2", None),
        (SHOP, "h1@id", None),
        (SHOP, "li[data-id='2'] a @href", f"{SITE}/list/b"),
        ("<base href=/other/><img src=' i.png '>", "img@src", f"{SITE}/other/i.png"),
        ("<a href=mailto:a@b.test>Mail</a>", 'a[href="mailto:a@b.test"]', "Mail"),
        ("<a href=mailto:a@b.test>Mail</a>", "a[href*='@b']@href", "mailto:a@b.test"),
        ("<p class=@wide>Wide", r".\@wide", "Wide"),
        ("<input disabled class='a b'>", "input@disabled", ""),
        ("<input disabled class='a b'>", "input@class", "a b"),
        ("<div>a<p>b</p>c<br>d<i>e</i>&nbsp;f<script>x</script></div>", "div", "a b c de f"),
        ("<p>10<sup>2</sup> on the 1<sup>st</sup>", "p", "10^2 on the 1st"),
        ('<script id=data>{"a": 1}</script>', "#data", '{"a": 1}'),
        ("", "p", None),
    ],
)
def test_a_field_is_the_first_match(page, selector, value):
    assert fields_of(page, [f"value={selector}"]) == {"value": value}


def test_rows_give_one_object_a_match():
    fields = {"id": "@data-id", "all": "", "child": "> b", "own": "li@data-id", "outside": "h1"}
    assert fields_of(SHOP, fields, rows="li") == [
        {"id": "1", "all": "A3", "child": "3", "own": "1", "outside": None},
        {"id": "2", "all": "B", "child": None, "own": "2", "outside": None},
    ]
    assert fields_of(SHOP, fields, rows="tr") == []


def test_rows_that_repeat_the_page_many_times_are_refused():
    with pytest.raises(crawler.CrawlerError, match="over 32 MiB"):
        fields_of("<div>" * 40 + "x" * 2**20, {"text": ""}, rows="div")


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--field=price=.a["], "--field: '.a[' is not a CSS selector"),
        (["--field=a[href=x]"], "--field: write 'a[href=x]' as NAME=CSS or NAME=CSS@ATTRIBUTE"),
        (["--field=a=p", "--field=a=b"], "--field: two fields are named 'a'"),
        (["--field=a=@href"], "--field: 'a' needs a selector of its own, or --rows"),
        (["--field=a=p", "--rows=li)"], "--rows: 'li)' is not a CSS selector"),
        (["--rows=li"], "--rows needs --field, to say what to take from each row"),
        (["--format=fields"], "--format fields needs --field"),
    ],
)
def test_a_mistake_gets_one_line_before_any_request(site, cli, flags, complaint):
    assert cli.run("crawl", site.url(), *flags, status=2).stderr == f"crawler: {complaint}\n"
    assert site.hits == []


def test_scrape_prints_the_fields_of_flags_or_a_config_file(site, cli):
    site["/"] = Reply(SHOP)
    (cli.folder / "shop.toml").write_text('rows = "li"\n[field]\nname = "a"\nprice = "b"\n')
    for flags in (["--rows", "li", "--field", "name=a", "--field", "price=b"], ["--config", "shop.toml"]):
        record = json.loads(
            cli.run("scrape", site.url(), "--min-delay-seconds=0", "--render=http", *flags).stdout
        )
        assert record["fields"] == ROWS and "markdown" not in record


async def test_python_takes_a_dict(site):
    site["/"], site["/plain"] = Reply(SHOP), html()
    page = await crawler.scrape(site.url(), rows="li", fields={"name": "a", "price": "b"}, **QUICK)
    assert page.fields == ROWS
    assert (await crawler.scrape(site.url("/plain"), **QUICK)).fields is None


async def test_a_recrawl_reuses_records_only_while_the_fields_are_the_same(site, tmp_path):
    async def shop(hit):
        return Reply(SHOP, 304 if "if-none-match" in hit.headers else 200, {"ETag": '"1"'})

    site["/"] = shop
    earlier = {}
    for name, selector, value, conditional in [
        ("first", "title", "Shop", False),
        ("same", "title", "Shop", True),
        ("other", "h1", "Tide tables", False),
    ]:
        crawled = await crawl_into(
            tmp_path / name, site.url(), fields=[f"v={selector}"], max_depth=0, **earlier
        )
        assert crawled.pages["/"]["fields"] == {"v": value} and "html" in crawled.pages["/"]
        assert ("if-none-match" in site.hits[-1].headers) == conditional
        earlier = {"since": tmp_path / name}
