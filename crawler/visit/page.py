"""The page path: one lease in, one outcome out."""

import xxhash

from crawler import limits
from crawler.content.decode import decode, is_html
from crawler.content.document import Document, refresh_target
from crawler.content.shell import is_challenge, is_shell
from crawler.fetch.client import UNWANTED_BODY, Fetched
from crawler.model import reports
from crawler.model.leases import Lease
from crawler.model.records import Record
from crawler.urls.normalise import canonical, key, request_url, resolve, twin_key
from crawler.urls.parts import site_of
from crawler.urls.traps import trap_reason
from crawler.visit import records as recording
from crawler.visit import render
from crawler.visit.base import Failure, Visit, status_failure
from crawler.visit.crawl import Crawl
from crawler.visit.links import KnownLinks, is_nofollow, link_reports, new_links
from crawler.visit.sitefiles import named_sitemaps, sitemap_link


class PageVisit(Visit):
    def __init__(self, crawl: Crawl, lease: Lease, known: KnownLinks) -> None:
        super().__init__(crawl, lease)
        self._known = known
        self._key = key(lease.url, self.options.query)
        self._status: int | None = None
        self._sitemaps: list[str] = lease.notes.get("sitemaps", [])

    async def step(self) -> None:
        lease = self.lease
        if lease.depth > 0 and (reason := trap_reason(self.url)):
            raise Failure("trap", reason)
        if self.options.sitemaps and lease.depth == 0:
            own = [*await named_sitemaps(self), site_of(self.url).origin + "/sitemap.xml"]
            self._sitemaps = list(dict.fromkeys(self._sitemaps + own))
        await self.obey_robots()
        conditions = recording.conditions(lease, self.url)
        fetched = await self.request(self._allowance, conditions)
        self._status = status = fetched.status
        if fetched.location is not None:
            await self._follow(self.redirect_target(fetched, limits.REDIRECTS), fetched)
        elif status == 304 and conditions and lease.previous:
            self._store(recording.carried(lease), lease.previous["body_hash"], [])
        elif is_challenge(status, fetched.headers, fetched.body):
            await self._read_page(fetched, challenged=True)
        elif not 200 <= status < 300:
            raise status_failure(fetched)
        elif is_html(fetched.headers.get("content-type", ""), fetched.body):
            await self._read_page(fetched, challenged=False)
        elif self.options.follow_binary:
            body_hash = xxhash.xxh3_128_hexdigest(fetched.body)
            record, marks = recording.file(self.crawl, lease, fetched, body_hash)
            self._store(record, body_hash, marks)
        else:
            kind = fetched.headers.get("content-type", "of no stated type")[:100]
            raise Failure("not_html", f"it is {kind} (--follow-binary keeps such files)", status=status)

    def _allowance(self, fetched: Fetched) -> tuple[int, bool]:
        """A body that will not be kept is not downloaded. One of unknown type may turn out to be HTML."""
        wanted = self.options.follow_binary or is_html(fetched.headers.get("content-type", ""), b"<html>")
        if wanted and 200 <= fetched.status < 300:
            return self.options.max_body_bytes, True
        return UNWANTED_BODY

    def _end_seed(self) -> None:
        """Where a seed's redirects end joins the scope, and only then can its sitemaps' URLs be judged."""
        lease = self.lease
        if lease.depth == 0 and lease.target and self.options.scope != "any":
            self.reports.append(
                reports.SeedRedirected(lease, site_of(self.url).scope_key(self.options.scope))
            )
        if self._sitemaps:
            self.reports += link_reports(lease, [sitemap_link(url, nesting=0) for url in self._sitemaps])

    async def _check_hop(self, target: str, status: int) -> None:
        rule = self.crawl.rules.skip(target)
        if not await self.crawl.in_scope(target, self.url) or rule == "path":
            why = "--include-path or --exclude-path leaves out" if rule == "path" else "is out of scope"
            raise Failure("redirect_out_of_scope", f"it redirects to {target}, which {why}", status=status)
        if rule == "binary":
            raise Failure("not_html", f"it redirects to {target}, which is not HTML", status=status)

    async def _follow(
        self, target: str, fetched: Fetched, rendering: render.Navigation | None = None
    ) -> None:
        if self.lease.depth > 0:  # a seed may go anywhere
            await self._check_hop(target, fetched.status)
        set_cookies, notes = (rendering.set_cookies, rendering.notes) if rendering else ((), {})
        if self._sitemaps and not self.lease.target:  # the seed's own site, but none that it passes through
            notes = notes | {"sitemaps": self._sitemaps}
        self.hop(target, fetched, set_cookies=set_cookies, notes=notes, key=self._key)

    async def _read_page(self, fetched: Fetched, *, challenged: bool) -> None:
        content_type = fetched.headers.get("content-type", "")
        html, encoding = decode(fetched.body, content_type)
        document = Document(html, self.url, encoding, xhtml="xhtml" in content_type)
        extras: dict[str, object] = {}
        mode = self.options.render
        if (
            challenged
            or mode == "browser"
            or "rendered" in self.lease.notes
            or (mode == "auto" and is_shell(document))
        ):
            result = await render.render(self, fetched, document, challenged=challenged)
            if isinstance(result, render.Navigation):
                target = request_url(result.url, "keep")
                self.count_hop(target, limits.REDIRECTS, fetched.status)
                return await self._follow(target, fetched, result)
            extras = {"needs_browser": True} if result is None else {"rendered_with": "browser"}
            document = result or document
        if len(document.base) * len(document.anchors) > limits.RESOLVED_LINK_BYTES:
            raise Failure("too_large", "its links are too many and too long", status=fetched.status)
        self._queue_links(document, fetched, extras)
        self._filter(document)
        if self.options.extract_model:
            extras |= await self._extract(document)
        content = document.html.encode() if "rendered_with" in extras else fetched.body
        body_hash = xxhash.xxh3_128_hexdigest(content)
        record, marks = recording.page(self.crawl, self.lease, fetched, document, body_hash, extras)
        return self._store(record, body_hash, marks)

    def _queue_links(self, document: Document, fetched: Fetched, extras: dict[str, object]) -> None:
        refresh = "refresh" in fetched.headers and refresh_target(fetched.headers["refresh"])
        if refresh and (url := resolve(refresh.partition("#")[0], self.url)) and url not in document.outlinks:
            document.outlinks.append(url)
        if nofollow := is_nofollow(document, fetched, self.crawl.robot_names):
            extras["nofollow"] = True
        links = new_links(self.crawl, self.lease, self._known.of(self.lease), document, nofollow=nofollow)
        self.reports += link_reports(self.lease, links)

    def _filter(self, document: Document) -> None:
        if self.crawl.content_filter:
            from crawler.content.relevance import page_text

            if reason := self.crawl.content_filter.reject(
                self.url, document.title or "", page_text(document)
            ):
                raise Failure("filtered", str(reason), status=self._status)

    async def _extract(self, document: Document) -> dict[str, object]:
        self.crawl.services.tell(reports.SlotReleased(self.lease))
        return await self.crawl.services.jobs.extract(self.lease, self.options, document)

    def _store(self, record: Record, body_hash: str, marks: list[str]) -> None:
        mode = self.options.query
        final_url = request_url(self.url, mode) if self.lease.target else self.url
        final_key = key(final_url, mode) if self.lease.target else self._key
        twin = twin_key(final_url, mode, body_hash.encode())
        self._end_seed()
        self.reports.append(
            reports.PageFetched(
                self.lease,
                packed_record=record.pack(),
                url_hash=self._key,
                final_url=canonical(final_url, mode),
                final_hash=final_key,
                twin_hash=twin,
                marks=marks,
            )
        )

    def give_up(self, failure: Failure, duplicate_of: str | None = None) -> None:
        record, marks = recording.discard(self.lease, failure, self.attempts, duplicate_of)
        self._end_seed()
        self.reports.append(
            reports.Discarded(
                self.lease,
                packed_record=record.pack(),
                url_hash=self._key,
                outcome=failure.outcome,
                reason=failure.reason,
                domain=site_of(self.lease.url).domain,
                marks=marks,
            )
        )

    def is_duplicate_of(self, original: str) -> None:
        """The frontier refused the page, and left the lease open for this."""
        self.reports = []
        self.give_up(Failure("duplicate", f"the same page as {original}", status=self._status), original)
