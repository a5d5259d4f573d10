"""Links that act, beside pages about the same things."""

import pytest

from crawler.urls.actions import acts
from tests.support.site import Reply, html, redirect

ACTING = """
    /doku.php?id=start&do=edit
    /logout /accounts/logout/ /users/sign_out /logout.php?next=/ /wp-login.php?action=logout&_wpnonce=1f
    /doku.php?id=start&do=logout&sectok=1f /index.php?title=Crabs&action=delete /w?title=Crabs&action=watch
    /index.php?title=Special:UserLogout /wiki/Special:UserLogout /ucp.php?mode=logout&sid=1 /?logout
    /shop/?add-to-cart=12 /cart/add?id=7 /cart/add/7 /checkout/cart/add/uenc/aHR0/product/7/
    /cart?remove_item=1f /index.php?route=account/logout /index.php?option=com_users&task=user.logout
    /admin/shop/item/3/delete/ /posts/12/delete /comments/delete/12 /delete.php?id=3 /unsubscribe?token=1f
    /vote?id=1&how=up /topic/9/like /course/view.php?id=2&hide=4&sesskey=1f /blog/12/delete /account/delete
"""
PAGES = """
    /docs/auth/logout /help/how-to-log-out /wiki/Logout /logout.html /sql-delete.html /commands/del/
    /tags/delete /api/delete /blog/2020/delete /search?q=logout /search?q=delete&action=search
    /doku.php?id=wiki:logout /index.php?title=Special:Log&type=delete /index.php?title=Crabs&action=history
    /watch?v=12 /watch/12 /subscribe /cart /about /checkout /layout /remove-background
    /how-to-delete-your-account /news/2024/vote /list?deleted=0 /questions/12/how-to-remove
    /reference/cart/add /products/12/reviews /?page=about /status?mode=readonly
"""


@pytest.mark.parametrize("path", ACTING.split())
def test_acting(path):
    assert acts(f"https://example.com{path}")


@pytest.mark.parametrize("path", PAGES.split())
def test_pages(path):
    assert not acts(f"https://logout.example.com{path}")


async def test_a_link_that_acts_is_requested_only_by_name(site, crawl):
    links = ["/w?do=logout", "/w?action=delete", "/w?action=watch", "/help/logout", "/bye", "/cart/add/1"]
    marked = (
        "<a data-method=delete href=/session>Leave</a><a href=/x onclick=\"return confirm('Delete?')\">X</a>"
    )
    marked += "<a data-method=delete href=/post>Delete</a><a href=/post>Show</a>"
    site["/"], site["/bye"], site.fallback = Reply(html(*links).body + marked), redirect("/logout"), html()
    crawled = await crawl(site.url(), site.url("/cart/add/1"), cookies=["session=1"])
    assert sorted(site.paths()) == ["/", "/bye", "/cart/add/1", "/help/logout", "/post"]
    assert crawled.status.skipped == {"action": 5}


async def test_an_include_filter_can_name_it(site, crawl):
    site["/"], site.fallback = html("/w?do=logout", "/w?action=watch"), html()
    assert (await crawl(site.url(), include_urls=["action=watch"])).final_paths == ["/", "/w?action=watch"]
