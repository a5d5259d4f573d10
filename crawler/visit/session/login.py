"""Visiting a `login` entry, which checks a session while its domain's pages wait.

Each step is one request on one lease, so it keeps the domain's pace like any other:

- `open` asks for the login page. If that shows no form, the session is still good;
- `submit` sends the form, and `land` follows the redirects that come after it;
- `retry` asks for the page that was refused, to learn whether it is refused in a good session too.

A crawl with no `login_url` has only `revisit`, which asks whether the seed still answers.
"""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from crawler import limits
from crawler.fetch import cookies
from crawler.fetch.client import Allowance, Fetched
from crawler.model.reports import Redirected, SessionChecked
from crawler.urls.parts import site_of
from crawler.visit import redirects
from crawler.visit.failure import Failure, is_retryable, status_failure
from crawler.visit.request import Requester
from crawler.visit.session.form import LoginForm, best_form
from crawler.visit.session.state import WHOLE_CRAWL, Session
from crawler.visit.session.walls import Walls, read_page, says_login_failed
from crawler.visit.visitor import Visit, Visitor

_PAGE = Allowance(2 * limits.MIB, whole=False)
_PAST_CACHES = {"cache-control": "no-store, no-cache"}
_CONFIRMED_KEPT = 64
_FUTILE_LOGINS = 3


class LoginFailed(Failure):
    """Trying again would not help: the user must change an option."""

    def __init__(self, reason: str) -> None:
        super().__init__("login_required", reason)


@dataclass(frozen=True, kw_only=True)
class LoginVisitor(Visitor):
    requester: Requester

    def most_retries(self, visit: Visit, failure: Failure) -> int:
        """A site may count each form that it is sent towards locking the account."""
        return min(self.options.max_retries, 1) if self._step(visit) == "submit" else self.options.max_retries

    async def take_step(self, visit: Visit) -> None:
        lease, step = visit.lease, self._step(visit)
        login_url = self.options.login_url
        if step == "submit":
            await self._submit(visit)
            return
        if login_url and step == "open" and not lease.target and lease.url != login_url:
            self._start_again(visit)  # the option has been changed since the entry was queued
            return
        fetched = await self._request(visit, {})
        if step in ("retry", "revisit"):
            self._judge_page(visit, fetched)
        elif fetched.location is not None:
            self._hop(visit, fetched, redirects.next_hop(visit, fetched, limits.REDIRECTS), step)
        elif step == "open":
            self._fill_in(visit, fetched)
        else:
            self._judge_login(visit, fetched)

    def give_up(self, visit: Visit, failure: Failure) -> None:
        if isinstance(failure, LoginFailed):
            self._stop(visit, "failed", failure.reason)
        elif self._step(visit) in ("retry", "revisit"):  # the page's own visit will meet the same failure
            self._end(visit, None, is_confirmed=False)
        else:
            self._stop(visit, "incomplete", f"the login at {self._login_page} failed: {failure.reason}")

    def _step(self, visit: Visit) -> str:
        return str(visit.lease.notes.get("step", "open" if self.options.login_url else "revisit"))

    @property
    def _login_page(self) -> str:
        """For messages, without a query that might hold a secret."""
        return (self.options.login_url or "").partition("?")[0]

    def _session(self, visit: Visit) -> Session:
        return self.requester.jar.open(visit.lease.session).session

    async def _request(self, visit: Visit, headers: Mapping[str, str], body: bytes | None = None) -> Fetched:
        fetched = await self.requester.request(visit, lambda head: _PAGE, {**_PAST_CACHES, **headers}, body)
        if fetched.status in (401, 403):
            visit.reports.clear()  # it is about the session, and no sign of a ban
        if is_retryable(fetched.status):
            raise status_failure(fetched)
        return fetched

    def _hop(self, visit: Visit, fetched: Fetched, target: str, step: str, **notes: Any) -> None:
        redirects.follow(visit, fetched, target, self.requester.jar, more_notes={"step": step, **notes})

    def _start_again(self, visit: Visit) -> None:
        url = self.options.login_url or ""
        visit.reports.append(Redirected(visit.lease, notes={}, target=url, domain=site_of(url).domain))

    # Logging in

    def _fill_in(self, visit: Visit, fetched: Fetched) -> None:
        given = self.options.login_values()
        form = best_form(read_page(fetched), given)
        if form is None:
            had_cookies = self._session(visit).is_open or self.options.cookies or self.options.cookies_file
            if not (had_cookies and (fetched.status < 300 or visit.lease.target)):
                raise LoginFailed(
                    f"there is no login form at {self._login_page} (HTTP {fetched.status}): "
                    "check `login_url`. If scripts draw the form, log in by hand and give `cookies_file`"
                )
            self._go_on(visit, fetched)
            return
        if not form.action:
            raise LoginFailed(
                f"the form at {self._login_page} is not sent by POST: "
                "log in with a browser and give `cookies_file`"
            )
        if form.password_name not in given:
            names = ", ".join(dict.fromkeys(form.names))
            raise LoginFailed(
                f"`login_fields` has no {form.password_name!r}. The form's fields are {names:.300}"
            )
        self._check_destination(form.action)
        sealed = self.requester.jar.seal([visit.url, tuple(form)])
        self._hop(visit, fetched, form.action, "submit", form=sealed)

    def _check_destination(self, url: str) -> None:
        """The password goes only to the domain and port of `login_url`, and no less securely."""
        login_url = self.options.login_url or ""
        site, named = site_of(url), site_of(login_url)
        scheme_and_port = site.origin.replace(site.host, "", 1)
        if site.domain != named.domain or scheme_and_port not in (
            named.origin.replace(named.host, "", 1),
            "https://",
        ):
            raise LoginFailed(
                f"the login form would send the password to {site.origin}, which is another site: "
                "if you trust it, give its login page as `login_url`"
            )

    async def _submit(self, visit: Visit) -> None:
        unsealed = self.requester.jar.unseal(visit.lease.notes["form"])
        if unsealed is None:  # another run read the form
            self._start_again(visit)
            return
        page_url, form = unsealed[0], LoginForm(*unsealed[1])
        headers = {
            "content-type": "application/x-www-form-urlencoded",
            "origin": site_of(page_url).origin,
            "referer": page_url,
        }
        fetched = await self._request(visit, headers, form.body(self.options.login_values()))
        if fetched.location is None:
            self._judge_login(visit, fetched)
            return
        target = redirects.next_hop(visit, fetched, limits.REDIRECTS)
        is_sent_again = fetched.status in (307, 308)
        if is_sent_again:
            self._check_destination(target)
        self._hop(visit, fetched, target, "submit" if is_sent_again else "land")

    def _judge_login(self, visit: Visit, fetched: Fetched) -> None:
        """A site may well land a user on a page that is missing, or that is not for that user."""
        page, given = read_page(fetched), self.options.login_values()
        form = best_form(page, given)
        is_asked_again = form is not None and form.password_name in given
        is_error = fetched.status >= 400 and self._step(visit) == "submit"
        if is_asked_again or is_error or says_login_failed(page):
            status = f" (HTTP {fetched.status})" if is_error else ""
            raise LoginFailed(f"the login at {self._login_page} was refused{status}: check `login_fields`")
        self._go_on(visit, fetched)

    def _go_on(self, visit: Visit, fetched: Fetched) -> None:
        """The crawl is logged in."""
        if refused_url := self._session(visit).doubt.get("url"):
            self._hop(visit, fetched, refused_url, "retry")
        else:
            self._end(visit, fetched, is_confirmed=False)

    # Looking at a page

    def _judge_page(self, visit: Visit, fetched: Fetched) -> None:
        walls, step = Walls(self.options), self._step(visit)
        if fetched.location is None:
            is_page = fetched.status < 300
            wall = walls.of_page(read_page(fetched)) if is_page else walls.of_status(fetched)
        else:
            target = redirects.next_hop(visit, fetched, limits.REDIRECTS)
            wall = walls.of_redirect(visit.url, target, is_seed=False)
            is_in_session = step == "retry" or site_of(target).domain == visit.lease.domain
            if is_in_session and not wall:
                self._hop(visit, fetched, target, step)
                return
        session = self._session(visit)
        if step == "retry":
            if wall and not session.seed and len(session.confirmed.split()) + 1 >= _FUTILE_LOGINS:
                raise LoginFailed(f"the login at {self._login_page} opens no seed: check `login_fields`")
            self._end(visit, fetched, is_confirmed=bool(wall))
        elif wall and session.doubt.get("url"):
            reason = f"{visit.lease.url} no longer accepts the session: give new cookies, or `login_url`"
            self._stop(visit, "incomplete", reason)
        else:
            self._end(visit, fetched, is_confirmed=True)

    # The endings

    def _end(self, visit: Visit, fetched: Fetched | None, *, is_confirmed: bool) -> None:
        """Begin the session's next round. `is_confirmed` says that the doubt's page stays refused."""
        lease, jar = visit.lease, self.requester.jar
        session, held, _ = jar.open(lease.session)
        new = jar.after(lease, fetched) if fetched else jar.of_chain(lease.notes)
        confirmed = session.confirmed.split()
        if is_confirmed and session.doubt.get("url"):
            confirmed.append(session.doubt["id"])
        after = dataclasses.replace(
            session,
            round=session.round + 1,
            is_open=bool(self.options.login_url),
            doubt={},
            confirmed=" ".join(confirmed[-_CONFIRMED_KEPT:]),
            cookies=jar.for_session(cookies.newest(held + new)[-cookies.MOST_COOKIES :]),
        )
        visit.reports.append(SessionChecked(lease, name=self._name(visit), row=after.row()))

    def _stop(self, visit: Visit, how: str, reason: str) -> None:
        """Stop the crawl with its frontier whole. Its next run begins a new session."""
        session = self._session(visit)
        after = Session(round=session.round + 1, seed=session.seed)
        visit.reports.append(
            SessionChecked(visit.lease, name=self._name(visit), row=after.row(), stop=how, reason=reason)
        )

    def _name(self, visit: Visit) -> str:
        return WHOLE_CRAWL if self.options.login_url else site_of(visit.lease.url).domain
