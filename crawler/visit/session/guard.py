"""Keeping a page's visit within its session: no request without one, and no wall stored as the page."""

import zlib

from crawler.content.document import Document
from crawler.fetch import cookies
from crawler.fetch.client import Fetched
from crawler.model.leases import Lease
from crawler.model.options import Options
from crawler.model.reports import CookiesSet, FiltersTried, Postponed, Redirected, SessionDoubted
from crawler.urls.parts import site_of
from crawler.visit.failure import Failure
from crawler.visit.session.jar import CookieJar
from crawler.visit.session.state import WHOLE_CRAWL, Session
from crawler.visit.session.walls import Wall, Walls, looks_like_login
from crawler.visit.visitor import Visit

_WAIT_SECONDS = 0.2
_MOST_DOUBTS = 8
"""A page that is refused this often, though each check finds it open, is given up."""
_SEEN = {"login": "the site asks for a login", "refusal": "the site refuses it"}


class SessionGuard:
    """Each method says whether the visit may go on. If not, it has put the entry back, or raises Failure."""

    def __init__(self, options: Options, jar: CookieJar) -> None:
        self._options, self._jar, self._walls = options, jar, Walls(options)
        given = options.secret_headers()
        self._given_cookies = cookies.names_in(given.get("cookie", ""))
        self._has_secret_headers = bool(given.keys() & {"cookie", "authorization"})
        self._is_on = options.sessions or bool(options.login_url or options.cookies_file)

    def admits(self, visit: Visit) -> bool:
        """Before the request: the session must be open, and not in doubt."""
        lease = visit.lease
        if not (lease.session or self._options.login_url):
            return True
        session, _, is_readable = self._jar.open(lease.session)
        if lease.notes.get("doubt") in session.confirmed.split():
            raise self._refusal(lease, lease.notes["wall"], lease.notes["wall_status"])
        if is_readable and not session.doubt and (session.is_open or not self._options.login_url):
            return True
        self._doubt(visit, session, refused_url="")
        visit.reports.append(Postponed(lease, notes=lease.notes, wait_seconds=_WAIT_SECONDS))
        return False

    def accepts_response(self, visit: Visit, fetched: Fetched) -> bool:
        """The response must not be a wall by its status or its redirect. Its cookies are kept."""
        if not self._is_on:
            return True
        if fetched.status < 300 or fetched.status == 304:
            self._keep_cookies(visit, fetched)
            return True
        is_seed, wall = visit.lease.depth == 0, None
        if not self._has_credentials(visit.lease):
            if is_seed and self._walls.of_status(fetched) == "login":
                raise self._refusal(visit.lease, "login", visit.status)
        elif fetched.location is None:
            wall = self._walls.of_status(fetched)
        elif fetched.target and not self._is_login_page(visit.lease.url):
            wall = self._walls.of_redirect(visit.url, fetched.target, is_seed=is_seed)
        return wall is None or self._meet(visit, wall)

    def accepts_page(self, visit: Visit, document: Document) -> bool:
        wall = self._walls.of_page(document) if self._is_on else None
        return wall is None or self._meet(visit, wall)

    def _is_login_page(self, url: str) -> bool:
        return looks_like_login(url) or (self._walls.is_login_url(url) and url != site_of(url).origin + "/")

    def _has_credentials(self, lease: Lease) -> bool:
        """Whether the user has given the means to get past this page's walls."""
        if login_url := self._options.login_url:
            return (
                lease.sends_credentials
                or lease.domain == site_of(login_url).domain
                or (bool(cookies.header(self._jar.open(lease.session).cookies, lease.url)))
            )
        return (self._has_secret_headers and lease.sends_credentials) or bool(
            cookies.header(self._jar.of_file(lease.url), lease.url)
        )

    def _name(self, lease: Lease) -> str:
        return WHOLE_CRAWL if self._options.login_url else lease.domain

    def _keep_cookies(self, visit: Visit, fetched: Fetched) -> None:
        """A seed's cookies join the session. Any other page may only replace those that were sent to it."""
        lease = visit.lease
        is_seed = lease.depth == 0
        if not (is_seed or lease.notes or fetched.sets_cookies):
            return
        has_credentials = (is_seed or not lease.session) and self._has_credentials(lease)
        if not (lease.session or has_credentials or (is_seed and self._options.depth_limit > 0)):
            return
        session, held, _ = self._jar.open(lease.session)
        changed = [cookie for cookie in self._jar.after(lease, fetched) if cookie not in held]
        if changed:
            sent = self._given_cookies | cookies.names_in(self._jar.header(lease, visit.url))
            changed = [each for each in changed if each.name in sent or (is_seed and each.value is not None)]
        if changed or (is_seed and has_credentials and not session.seed):
            visit.reports.append(
                CookiesSet(
                    lease,
                    name=self._name(lease),
                    round=session.round,
                    cookies=self._jar.for_session(changed),
                    seed=visit.url if is_seed else "",
                )
            )

    def _meet(self, visit: Visit, wall: Wall) -> bool:
        """Deal with a wall. Returns whether it is itself the page that was asked for."""
        lease = visit.lease
        if self._is_login_page(lease.url):
            if lease.depth == 0 and not self._has_credentials(lease):
                return True
            raise Failure("denied", "it is a login page", status=visit.status)
        session = self._jar.open(lease.session).session
        can_check = self._has_credentials(lease) and (self._options.login_url or session.seed)
        doubts = lease.notes.get("doubts", 0)
        visit.reports[:] = [report for report in visit.reports if not isinstance(report, CookiesSet)]
        if not can_check:
            raise self._refusal(lease, wall, visit.status)
        if doubts >= _MOST_DOUBTS:
            reason = f"{_SEEN[wall]}, in each of {doubts} sessions"
            raise Failure("login_required", reason, status=visit.status)
        # A 403 is no sign of a ban while the session is in doubt.
        visit.reports[:] = [report for report in visit.reports if isinstance(report, FiltersTried)]
        doubt = self._doubt(visit, session, refused_url=lease.url)
        notes = {"doubt": doubt, "doubts": doubts + 1, "wall": wall, "wall_status": visit.status}
        visit.reports.append(Redirected(lease, notes=notes, target="", domain=site_of(lease.url).domain))
        return False

    def _doubt(self, visit: Visit, session: Session, *, refused_url: str) -> str:
        """Ask for a check, unless another visit has in this round. Returns the doubt's id."""
        doubt = f"{session.round}-{zlib.crc32(refused_url.encode())}"
        url = self._options.login_url or session.seed or site_of(visit.url).origin + "/"
        visit.reports.append(
            SessionDoubted(
                visit.lease,
                name=self._name(visit.lease),
                round=session.round,
                doubt={"id": doubt, "url": refused_url},
                url=url,
                domain=site_of(url).domain,
                trusted_host=site_of(url).host if self._options.login_url else "",
            )
        )
        return doubt

    def _refusal(self, lease: Lease, wall: Wall, status: int | None) -> Failure:
        """The end of a page that stays behind its wall. `login_required` counts as a loss to the crawl."""
        has_credentials, is_seed = self._has_credentials(lease), lease.depth == 0
        if wall == "refusal" and status in (401, 403) and not (is_seed and self._options.login_url):
            return Failure("http_error", f"HTTP {status}", status=status)
        if not has_credentials:
            remedy = "give `login_url` and `login_fields`, or `cookies_file`"
            return Failure(
                "login_required" if is_seed else "denied", f"{_SEEN[wall]}: {remedy}", status=status
            )
        if self._options.login_url:
            reason = f"{_SEEN[wall]}, though the crawl has just logged in"
            return Failure("login_required" if is_seed else "denied", reason, status=status)
        return Failure("login_required", f"{_SEEN[wall]}: the cookies may have expired", status=status)
