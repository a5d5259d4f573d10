"""Telling a *wall*, which a site shows in place of a page that the visitor may not see, from a page.

A page is never a wall merely for having a login box, or for being about logging in.
"""

import copy
import re
from typing import Literal
from urllib.parse import parse_qsl, unquote

from crawler.content import web_page
from crawler.content.document import Document
from crawler.content.shell import is_challenge
from crawler.fetch.client import Fetched
from crawler.model.options import Options
from crawler.urls.parts import path_of, site_of
from crawler.visit.session.form import LoginForm, login_forms

Wall = Literal["login", "refusal"]
"""A login form or a redirect to one; or only a word that the visitor may not come in."""

_LOG_IN = (
    r"(?:log|sign)[ -]?(?:in|on)|anmeld(?:en|ung)|einloggen|connexion|se connecter|iniciar sesi[oó]n|acceder"
    r"|accedi|entrar|inloggen|logga in|zaloguj(?: się)?|logowanie|войти|вход|ログイン|登录|登入|로그인"
)
_DENIED = (
    r"(?:permission|access) (?:denied|restricted)|(?:login|sign[ -]in|authentication|authorization) required"
    r"|(?:40[13] )?(?:forbidden|unauthori[sz]ed)|not (?:authori[sz]ed|logged in)|permission error"
    r"|(?:your )?session (?:has )?(?:expired|timed out)|zugang verweigert|zugriff verweigert|accès refusé"
    r"|autorisation refusée|(?:acceso|permiso) denegado|accesso negato|acesso negado|доступ запрещ[её]н"
)
# Each is a whole heading, or a whole part of a title such as "Log in | Shop".
_START, _END = r"(?:^|[|:·•–—›»-] )", r"[.!]?(?:$| ?[|:·•–—‹«\[(]| - )"
_LOGIN_HEADING = re.compile(rf"{_START}(?:please |user |member )?(?:{_LOG_IN})(?: to .*| page)?{_END}")
_DENIED_HEADING = re.compile(rf"{_START}(?:{_DENIED}){_END}")
_TURNED_AWAY = re.compile(
    r"you (?:do not|don.t) have (?:\w+ ){0,2}(?:permission|rights|access)|forgot to log ?in"
    r"|please (?:log|sign)|you (?:must|need to|have to) (?:be )?(?:log|sign)"
    r"|you are not (?:allowed|authori|logged|signed)"
    r"|(?:log|sign) ?in (?:again|first|to (?:continue|see|view|read))"
)
_BAD_LOGIN = re.compile(
    r"(?:invalid|incorrect|wrong|bad) (?:\w+ ){0,3}(?:password|credentials|login)|log ?in (?:has )?failed"
    r"|(?:password|credentials) (?:\w+ ){0,2}(?:invalid|incorrect|wrong)|authentication failed"
)
_LOGIN_PATH = re.compile(r"[/:_-](?:log[_-]?(?:in|on)|sign[_-]?in|userlogin|authorize)(?:\.\w+|/)?$", re.I)
_LOGIN_QUERY = re.compile(r"[?&](?:do|action|act|title)=(?:\w+(?::|%3A)user)?(?:login|signin)(?:&|$)", re.I)
_NOT_OWN_TEXT = "head, script, style, noscript, form, a, nav, header, footer, aside, h1"
_WALL_CHARACTERS, _BARE_CHARACTERS = 1000, 30
_HEADINGS, _HEADING_CHARACTERS = 3, 200


def looks_like_login(url: str) -> bool:
    return bool(_LOGIN_PATH.search(path_of(url)) or _LOGIN_QUERY.search(url))


def says_login_failed(document: Document) -> bool:
    """Whether the answer to a login form is a short note that the password was wrong."""
    text = _own_text(document)
    return len(text) < _WALL_CHARACTERS and any(map(_BAD_LOGIN.search, [text, *_headings(document)]))


def read_page(fetched: Fetched) -> Document:
    return web_page.read(fetched.body, fetched.headers.get("content-type", ""), fetched.url)


class Walls:
    """Knows one crawl's walls. The crawl's own login form is one wherever it turns up."""

    def __init__(self, options: Options) -> None:
        self._login_url, self._field_names = options.login_url, set(options.login_values())

    def is_login_url(self, url: str) -> bool:
        """Whether it is `login_url`, whatever is added to its query."""
        login = self._login_url
        if not login or (site_of(url).host, path_of(url)) != (site_of(login).host, path_of(login)):
            return False
        if path_of(login) == "/" or _LOGIN_QUERY.search(login):  # the path is that of other pages too
            return url == login or bool(_LOGIN_QUERY.search(url))
        return looks_like_login(login) or set(_parameters(login)) <= set(_parameters(url))

    def of_redirect(self, url: str, target: str, *, is_seed: bool) -> Wall | None:
        """A seed may pass through a single sign-on service and come back, so its redirects are followed."""
        if self.is_login_url(target) and path_of(target) != "/":
            return "login"
        leads_back = path_of(url) in unquote(target.partition("?")[2])
        is_near_root = path_of(target).strip("/").count("/") <= 1
        is_renamed = looks_like_login(url) or path_of(target).startswith(path_of(url))
        if is_seed or not looks_like_login(target):
            return None
        return "login" if leads_back or (is_near_root and not is_renamed) else None

    def of_status(self, fetched: Fetched) -> Wall | None:
        if fetched.status not in (401, 403) or is_challenge(fetched.status, fetched.headers, fetched.body):
            return None
        return "login" if login_forms(read_page(fetched)) else "refusal"

    def of_page(self, document: Document) -> Wall | None:
        """Most pages are cleared by their headings and their lack of a password field."""
        if document.converted_from:
            return None
        forms, headings = login_forms(document), _headings(document)
        is_denial = any(map(_DENIED_HEADING.search, headings))
        if not (forms or is_denial):
            return None
        if any(self._is_ours(form) and form.action and self.is_login_url(form.action) for form in forms):
            return "login"
        is_announced = (
            is_denial or any(map(_LOGIN_HEADING.search, headings)) or looks_like_login(document.url)
        )
        if not (is_announced or any(map(self._is_ours, forms))):
            return None
        text = _own_text(document)
        if len(text) >= _WALL_CHARACTERS:
            return None
        if forms:
            return "login"
        return "refusal" if len(text) < _BARE_CHARACTERS or _TURNED_AWAY.search(text) else None

    def _is_ours(self, form: LoginForm) -> bool:
        return form.password_name in self._field_names and self._field_names.issubset(form.names)


def _parameters(url: str) -> list[tuple[str, str]]:
    return parse_qsl(url.partition("?")[2], keep_blank_values=True)


def _headings(document: Document) -> list[str]:
    texts = [document.title or "", *(heading.text for heading in document.tree.select("h1")[:_HEADINGS])]
    return [" ".join(text[:_HEADING_CHARACTERS].lower().split()) for text in texts]


def _own_text(document: Document) -> str:
    """What the page says outside its menus, links, forms and main heading, in lower case."""
    tree = copy.deepcopy(document.tree)
    tree.remove(_NOT_OWN_TEXT)
    return " ".join(tree.text.lower().split())
