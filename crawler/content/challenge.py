"""Telling a bot check from the page that it stands in front of."""

import re
from collections.abc import Mapping

import turbohtml

from crawler.content.document import UNSEEN

_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated")
_STATUSES = frozenset({200, 202, 403, 503})
_MOST_BYTES, _TINY_BYTES = 512 * 1024, 4096
_SHORT_TEXT, _MOST_TEXT, _MOST_LINKS = 200, 1500, 12

# Found on interstitials only, unlike the sensors and widgets that the same vendors add to ordinary pages.
_MARKERS = re.compile(
    r"_cf_chl_opt|cf-browser-verification|/challenge-platform/[\w/]{0,20}orchestrate/"  # Cloudflare
    r"|captcha-delivery\.com/(?:[ci]\.js|captcha|interstitial)"  # DataDome
    r"|id=\"px-captcha|captcha\.px-cdn\.net|/captcha/captcha\.js\?a="  # HUMAN
    r"|_Incapsula_Resource\?(?:SWUDNSAI|CWUDNSAI)|reeseSkipExpirationCheck"  # Imperva
    r"|window\.gokuProps"  # AWS WAF
    r"|sec-if-cpt-container|/_sec/cp_challenge/|[?&]bm-verify="  # Akamai
    r"|/_fs-ch-\w+/assets/|id=\"anubis_challenge|sucuri_cloudproxy_js"  # Fastly, Anubis, Sucuri
    r"|/\.well-known/(?:ddos-guard/js-challenge|sgcaptcha)"  # DDoS-Guard, SiteGround
)
# These are on ordinary pages too, so they count only on a page with no text at all.
_SENSORS = re.compile(r"_Incapsula_Resource|KPSDK|/TSPD/|awswaf\.com")
_TITLES = re.compile(
    rb"\s*(?:(?P<telling>just a moment|checking your browser|pardon our interruption|client challenge"
    rb"|human verification|(?:ro)?bot (?:check|verification)|making sure you.{1,6}re not a bot"
    rb"|verif\w+ (?:that )?you are (?:a )?human|vercel security checkpoint|challenge validation)"
    # Error pages and articles have these titles too.
    rb"|one moment,? please|one more step|please wait|ddos-guard|security check|attention required"
    rb"|are you (?:a )?(?:robot|human)|robot or human|access to this page has been denied"
    rb")[^\w<]{0,20}(?:cloudflare\s*)?<",
    re.IGNORECASE,
)
_WORDING = re.compile(
    r"(?:checking|verif\w+) (?:your browser|if the site connection is secure)"
    r"|(?:verif|confirm|prov|mak)\w+ (?:sure )?(?:that )?you(?: a|.)re (?:a |not a )?(?:human|robot|bot)"
    r"|enable javascript and cookies to continue|complete the security check|press (?:&|and) hold"
    r"|think you were a bot|your request is being verified|are you a robot",
    re.IGNORECASE,
)


def is_challenge(status: int, headers: Mapping[str, str], body: bytes) -> bool:
    """Whether a response is a bot check. Header names are in lower case."""
    if status == 429:
        return False
    for name in _HEADERS:
        if name in headers and headers[name].lower() in ("challenge", "captcha"):
            return True
    if status not in _STATUSES or len(body) > _MOST_BYTES:
        return False
    title = body.find(b"<title")
    titled = _TITLES.match(body, body.find(b">", title) + 1) if title >= 0 else None
    suspect = bool(titled) or status != 200
    # Nearly every page leaves here: it is a 200 with an ordinary title, and not a bare script.
    if not suspect and title >= 0 and (len(body) > _TINY_BYTES or b"<script" not in body):
        return False
    return _is_interstitial(body.decode(errors="replace"), suspect, bool(titled and titled["telling"]))


def _is_interstitial(html: str, suspect: bool, telling_title: bool) -> bool:
    if not suspect and not _MARKERS.search(html) and not _SENSORS.search(html):
        return False
    tree = turbohtml.parse(html, positions=False)
    has_app = tree.select_one("body div, body a, body img")
    text = " ".join(tree.remove(UNSEEN).text.split())
    if len(text) > _MOST_TEXT or len(tree.select("a[href]")) > _MOST_LINKS:
        return False
    if _MARKERS.search(html) and not _MARKERS.search(text):  # a page that shows a marker is about it
        return True
    if not text and not has_app and _SENSORS.search(html):
        return True
    if telling_title and len(text) < _SHORT_TEXT and "<script" in html:
        return True
    return suspect and bool(_WORDING.search(text))
