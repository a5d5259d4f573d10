"""Telling, from the URL alone, that requesting a link would do something: log out, delete, buy.

A page about logging out has the same words in its URL, so a word counts only where it stands as a command.
"""

import re
from urllib.parse import unquote

_LEAVE = r"(?:log|sign)[-_]?(?:out|off)|abmelden|ausloggen|deconnexion|cerrar[-_]?sesion"
_CART = r"add[-_]?(?:to|2)[-_]?(?:cart|basket|bag|wish[-_]?list|compare|favou?rites?)"
_CHANGE = (
    r"delete|del|remove|destroy|trash|purge|revert|rollback|(?:un)?watch|(?:un)?subscribe|unfollow"
    r"|(?:up|down)?vote|(?:un|dis)like|(?:de)?activate|(?:un)?approve|revoke|cancel|toggle"
    r"|mark[-_]?(?:all[-_]?)?(?:as[-_]?)?(?:un)?read"
)
_THING = r"(?:[-_]?(?:item|post|page|user|account|comment|product|file|entry|record|topic|all|cookies|id))?"
_CHANGE_ONLY_WITH_ID = r"follow|like|flag|ban|(?:un)?lock|(?:un)?publish|enable|disable|hide"

_COMMAND_PARAMETER = re.compile(r"(?:\w*[-_])?(?:do|action|act|op|cmd|task|mode|method|func|route|a)")
_COMMAND = re.compile(
    rf"(?:.*[-_./:])?(?:{_LEAVE}|{_CART}|(?:cart|basket)[-_./]?add|buy[-_]?now|(?:{_CHANGE}){_THING})"
)
_ACTING_PARAMETER = re.compile(
    rf"{_LEAVE}|{_CART}|(?:delete|del|remove|destroy|unsubscribe|(?:un)?watch|(?:up|down)?vote){_THING}"
    r"|\w*nonce|sesskey|_?[cx]srf\w*|authenticity_token"  # a site guards only what acts with such a token
)
_PAGE_PARAMETER = re.compile(rf"(?:^|&)(?:page|p|view|title)=(?:special:user)?(?:{_LEAVE})(?:&|$)")

_SCRIPT = r"(?:\.(?:php|aspx?|jsp|cfm|cgi|pl|do|action))"
_LEAVING = rf"(?:(?:special:)?(?:user|customer|do)[-_]?)?(?:{_LEAVE})"
_LEAVING_PATH = re.compile(rf"/{_LEAVING}{_SCRIPT}?/?$")
_CART_PATH = re.compile(
    rf"/(?:{_CART}(?:by\w+)?|(?:cart|basket|wishlist)/(?:\w+/)?(?:add|remove|delete|clear|change|empty))"
    rf"{_SCRIPT}?(?:/|$)"
)
_CHANGING_PATH = re.compile(rf"/(?:{_CHANGE}){_THING}(?P<script>{_SCRIPT})?(?:/|$)")
_ID = r"(?:\d+|[0-9a-f-]{16,})"
_VERB = rf"(?:{_CHANGE}|{_CHANGE_ONLY_WITH_ID}){_THING}"
_PATH_WITH_ID = re.compile(rf"/(?!(?:19|20)\d\d/){_ID}/{_VERB}/?$|/{_VERB}/{_ID}/?$")
_ID_PARAMETER = re.compile(r"(?:^|&)(?:\w*id|item|key|token|hash|code|email|name|file|path)=[^&]")
_OWN_THINGS = re.compile(
    r"/(?:admin|accounts?|my[-_]?account|settings|profile)/(?:.*/)?(?:delete|destroy|remove|deactivate)/?$"
)
_WATCHING = re.compile(r"/(?:watch|subscribe)/|/(?:watch|subscribe)$")
_WRITING = re.compile(
    r"/(?:docs?|documentation|manual|guides?|reference|ref|help|support|faq|kb|learn|tutorials?|wiki|blog"
    r"|news|articles?|tags?|category|questions|commands?|functions?|methods?|endpoints?|api-reference"
    r"|latest|stable)/(?!special:)"
)
"""Folders that hold pages about things."""
_COMMAND_SEGMENT = re.compile(
    rf"/(?:{_LEAVING}|{_CART}|cart|basket|wishlist|{_CHANGE}|{_CHANGE_ONLY_WITH_ID})"
)
"""A quick first test: every path that acts has a segment that starts like this."""


def acts(url: str) -> bool:
    """Whether a request URL is a command rather than a page."""
    rest = unquote(url[url.index("/", 8) :]).lower()
    path, mark, query = rest.partition("?")
    if not mark and path.endswith(".html"):  # a file does nothing
        return False
    if query and _query_acts(query):
        return True
    return bool(_COMMAND_SEGMENT.search(path)) and _path_acts(path, query)


def _query_acts(query: str) -> bool:
    for pair in query.replace(";", "&").split("&"):
        name, _, value = pair.partition("=")
        if len(name) > 50 or len(value) > 200:
            continue
        if _ACTING_PARAMETER.fullmatch(name) and value not in ("0", "false"):
            return True
        # Opening a wiki's editor may lock the page.
        if _COMMAND_PARAMETER.fullmatch(name) and (value == "edit" or _COMMAND.fullmatch(value)):
            return True
    return bool(_PAGE_PARAMETER.search(query))


def _path_acts(path: str, query: str) -> bool:
    if _PATH_WITH_ID.search(path) and not _WATCHING.search(path):  # /watch/12 shows a video
        return not _WRITING.search(path) or "/delete" in path
    if _WRITING.search(path):
        return False
    if _LEAVING_PATH.search(path) or _CART_PATH.search(path) or _OWN_THINGS.search(path):
        return True
    changing = _CHANGING_PATH.search(path)
    if not changing or not query or _WATCHING.search(path):
        return False
    return bool(changing["script"] or _ID_PARAMETER.search(query))
