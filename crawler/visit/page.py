"""A page's story, from claim to commit.

The claim loop (worker/claim_loop.py) has claimed a lease, and with it the domain's token. `take_step`
makes the lease's one request and ends in one of four ways, which the loop then commits:

- a page, or a file, to store;
- a redirect, which puts the entry back into the frontier for its next hop;
- a Failure that may pass, which puts the entry back for a later try (see `Visitor.run`);
- any other Failure, which becomes a discard.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from types import MappingProxyType
from typing import Any

import xxhash

from crawler import limits
from crawler.content import link_hints, web_page
from crawler.content.document import Document, refresh_target
from crawler.content.shell import is_challenge
from crawler.fetch.client import Fetched
from crawler.model.records import Record
from crawler.model.reports import Discarded, PageFetched
from crawler.plugins.protocols import ContentFilter, Enricher
from crawler.urls.normalise import canonical, key, request_url, resolve, twin_key
from crawler.urls.parts import site_of
from crawler.urls.traps import trap_reason
from crawler.visit import archive, records, recrawl, redirects
from crawler.visit.extract import Extractor
from crawler.visit.failure import Failure, status_failure
from crawler.visit.likeness import Likeness, content_key, digest_of_bytes
from crawler.visit.links import LinkQueuer
from crawler.visit.listing import ListingReader
from crawler.visit.page_robots import PageRobots
from crawler.visit.reading import BodyReader
from crawler.visit.render import Navigation, Renderer
from crawler.visit.request import Requester
from crawler.visit.robots_rules import RobotsRules
from crawler.visit.session.guard import SessionGuard
from crawler.visit.visitor import Visit, Visitor


@dataclass(frozen=True, kw_only=True)
class PageVisitor(Visitor):
    robots: RobotsRules
    page_robots: PageRobots
    session: SessionGuard
    requester: Requester
    reader: BodyReader
    listings: ListingReader
    renderer: Renderer
    links: LinkQueuer
    content_filters: Sequence[ContentFilter]
    extractor: Extractor
    enrichers: Sequence[Enricher]

    async def run(self, visit: Visit) -> None:
        visit.lease.keeps_order = not (self.options.separate_seeds and self.options.max_depth == 0)  # a batch
        verdict = visit.lease.verdict
        if verdict and verdict.outcome == "duplicate":  # known by now, so it needs no request
            self.discard_as_duplicate(visit, verdict.reason)
        else:
            await super().run(visit)

    async def take_step(self, visit: Visit) -> None:
        self._refuse_trap(visit)
        await self._note_sitemaps(visit)
        await self.robots.obey(visit)
        await self.links.prepare(visit)
        if not self.session.admits(visit):
            return
        conditions = recrawl.conditions(visit.lease, visit.url)
        request = partial(self.requester.request, visit, partial(self.listings.allowance, visit), conditions)
        fetched = await (visit.recording.response(request) if visit.recording else request())
        if not self.session.accepts_response(visit, fetched):
            return

        content_type = fetched.headers.get("content-type", "")
        if fetched.location is not None:
            await self._follow_redirect(visit, fetched, redirects.next_hop(visit, fetched, limits.REDIRECTS))
        elif recrawl.is_unchanged(visit.lease, fetched):
            self._keep_unchanged(visit)
        elif is_challenge(fetched.status, fetched.headers, fetched.body):
            challenge = web_page.read(fetched.body, content_type, visit.url)
            await self._render(visit, fetched, challenge, challenged=True)
        elif not 200 <= fetched.status < 300:
            raise status_failure(fetched)
        else:
            await self._take_body(visit, fetched)

    async def _take_body(self, visit: Visit, fetched: Fetched) -> None:
        self.listings.take(visit, fetched)
        document = await self.reader.read(visit, fetched)
        recrawl.refuse_if_moved(visit, fetched, document, self.links)
        if isinstance(document, Failure):
            self._keep_file(visit, fetched, document)
        elif self.renderer.is_needed(visit, document):
            await self._render(visit, fetched, document, challenged=False)
        else:
            await self._keep_page(visit, fetched, document, {})

    async def _keep_page(
        self, visit: Visit, fetched: Fetched, document: Document, extras: dict[str, Any]
    ) -> None:
        """`extras` are fields for the record, beyond those that every page has."""
        if not self.session.accepts_page(visit, document):
            return
        directives = self.page_robots.read(fetched, document)
        relations = link_hints.relations(document, fetched.headers.get("link", ""))
        nofollow = "nofollow" in directives or await self.links.is_external(visit)
        extras |= self._queue_links(visit, fetched, document, relations, nofollow=nofollow)
        if visit.lease.kind == "prefetch":  # the rest is for the page's own visit: see prefetch.py
            return
        self.page_robots.refuse_noindex(visit, directives)
        self._apply_filters(visit, document)
        if self.options.extract_model:
            extras |= await self.extractor.extract(visit, document)
        body = document.html.encode() if "rendered_with" in extras else fetched.body
        body_hash = xxhash.xxh3_128_hexdigest(body)
        options, lease = self.options, visit.lease
        fields = records.page_fields(options, lease, fetched, document, extras, body_hash=body_hash)
        self._enrich(fields, document)

        likeness = Likeness(options, fetched, document, relations.canonical)
        digest = likeness.digest(body_hash, needs_browser="needs_browser" in extras)
        fields |= records.fields_for_recrawl(options, lease, document, fields, digest)
        record, marks = records.record_of(options, lease, fetched, fields, document.outlinks)
        ending = self._end_as_page(visit, record, body_hash, marks, digest)
        ending.look = likeness.look()
        if digest and relations.canonical and not ending.is_wanted:
            ending.canonical = self.links.canonical_link(visit, relations.canonical)

    # Before the request

    def _refuse_trap(self, visit: Visit) -> None:
        if visit.lease.depth > 0 and not self.options.exhaustive and (reason := trap_reason(visit.url)):
            raise Failure("trap", reason)

    async def _note_sitemaps(self, visit: Visit) -> None:
        """A seed's sitemaps are those of its own site, and of the site where its redirects end."""
        if self.options.sitemaps and visit.lease.depth == 0:
            named = await self.robots.sitemaps(visit)
            usual = site_of(visit.url).origin + "/sitemap.xml"
            visit.sitemaps = list(dict.fromkeys([*visit.lease.notes.get("sitemaps", []), *named, usual]))

    # From the response to a document

    async def _follow_redirect(
        self, visit: Visit, fetched: Fetched, target: str, navigation: Navigation | None = None
    ) -> None:
        if visit.lease.depth > 0:  # a seed may go anywhere
            await self.links.check_redirect(visit, target)
        notes = dict(navigation.notes) if navigation else {}
        notes |= recrawl.notes_on_redirect(visit.lease, fetched)
        notes |= archive.notes_on_redirect(self.options, visit.lease, fetched)
        if visit.sitemaps and not visit.lease.target:  # not those of sites that it only passes through
            notes["sitemaps"] = visit.sitemaps
        query_mode = self.options.query
        is_plain_hop = visit.lease.depth > 0 and not (navigation or visit.lease.previous)
        may_be_spared = is_plain_hop and target == canonical(target, query_mode)  # as the frontier knows it
        redirects.follow(
            visit,
            fetched,
            target,
            self.requester.jar,
            script_cookies=navigation.set_cookies if navigation else (),
            more_notes=notes,
            url_hash=key(visit.lease.url, query_mode),
            target_hash=key(request_url(target, query_mode), query_mode) if may_be_spared else b"",
        )

    async def _render(self, visit: Visit, fetched: Fetched, document: Document, *, challenged: bool) -> None:
        result = await self.renderer.render(visit, fetched, document, challenged=challenged)
        if isinstance(result, Navigation):
            target = redirects.checked_hop(visit, result.url, limits.REDIRECTS)
            await self._follow_redirect(visit, fetched, target, result)
        elif result is None:
            await self._keep_page(visit, fetched, document, {"needs_browser": True})
        else:
            await self._keep_page(visit, fetched, result.document, result.fields)

    # From a document to a record

    def _queue_links(
        self,
        visit: Visit,
        fetched: Fetched,
        document: Document,
        relations: link_hints.Relations,
        *,
        nofollow: bool,
    ) -> dict[str, Any]:
        """Returns the record's marks for links that are not to be followed, which a recrawl obeys."""
        if len(document.base) * len(document.anchors) > limits.RESOLVED_LINK_BYTES:
            raise Failure("too_large", "its links are too many and too long", status=visit.status)
        others = list(relations.neighbours)
        if "refresh" in fetched.headers and (written := refresh_target(fetched.headers["refresh"])):
            others += filter(None, [resolve(written.partition("#")[0], visit.url)])
        if others:
            document.outlinks = list(dict.fromkeys(document.outlinks + others))
        action_links = self.links.queue_page_links(visit, document, nofollow=nofollow)
        if nofollow:
            return {"nofollow": True}
        self.links.queue_pagination(visit, document, relations.neighbours)
        return {"action_links": action_links} if action_links else {}

    def _apply_filters(self, visit: Visit, document: Document) -> None:
        if not self.content_filters:
            return
        from crawler.content.relevance import page_text

        text = page_text(document)
        for content_filter in self.content_filters:
            if reason := content_filter.reject(visit.url, document.title or "", text):
                raise Failure("filtered", str(reason), status=visit.status)

    def _enrich(self, fields: dict[str, Any], document: Document) -> None:
        for enricher in self.enrichers:
            added = enricher.enrich(MappingProxyType(fields), document.html)
            if taken := sorted(added.keys() & (fields.keys() | records.RESERVED_FIELDS)):
                raise ValueError(f"{type(enricher).__name__} may not set the record's own field {taken[0]!r}")
            fields.update(added)

    # The endings

    def _keep_unchanged(self, visit: Visit) -> None:
        """In a recrawl, the sink copies the page from the previous folder."""
        assert visit.lease.previous
        record = records.carried(self.options, visit.lease)
        body_hash = visit.lease.previous["body_hash"]
        digest = visit.lease.previous.get("content_key") or digest_of_bytes(body_hash)
        self._end_as_page(visit, record, body_hash, [], digest).is_wanted = True

    def _keep_file(self, visit: Visit, fetched: Fetched, unread: Failure) -> None:
        if not self.options.follow_binary:
            raise unread
        self.page_robots.refuse_noindex(visit, self.page_robots.read(fetched, None))
        extras = {"unreadable": unread.reason} if unread.outcome == "unreadable" else {}
        body_hash = xxhash.xxh3_128_hexdigest(fetched.body)
        record, marks = records.file_record(self.options, visit.lease, fetched, extras, body_hash=body_hash)
        self._end_as_page(visit, record, body_hash, marks, None)

    def _end_as_page(
        self, visit: Visit, record: Record, body_hash: str, marks: list[str], digest: str | None
    ) -> PageFetched:
        """`digest` is what pages with the same content share, if that is known."""
        lease, query_mode = visit.lease, self.options.query
        url_hash = key(lease.url, query_mode)
        stands_alone = lease.depth == 0 and self.options.separate_seeds
        final_url = request_url(visit.url, query_mode) if lease.target and not stands_alone else lease.url
        ending = PageFetched(
            lease,
            packed_record=record.pack(),
            url_hash=url_hash,
            final_url=canonical(final_url, query_mode),
            final_hash=key(final_url, query_mode) if lease.target else url_hash,
            twin_hash=b"",
            is_wanted=lease.depth == 0,
            marks=marks,
        )
        if digest and not self.options.keep_duplicates:
            ending.content_key = content_key(final_url, digest)
        may_have_twin = ending.is_wanted or lease.previous or not ending.content_key.startswith(b"c")
        if may_have_twin and not stands_alone:
            ending.twin_hash = twin_key(final_url, query_mode, body_hash.encode())
        self._finish_seed(visit)
        visit.reports.append(ending)
        return ending

    def give_up(self, visit: Visit, failure: Failure, *, duplicate_of: str | None = None) -> None:
        lease = visit.lease
        record, marks = records.discard_record(
            self.options,
            lease,
            failure.outcome,
            failure.reason,
            status=failure.status,
            attempts=visit.attempts,
            duplicate_of=duplicate_of,
        )
        recrawl.offer_earlier_target(visit, self.links)
        self._finish_seed(visit)
        visit.reports.append(
            Discarded(
                lease,
                packed_record=record.pack(),
                url_hash=key(lease.url, self.options.query),
                outcome=failure.outcome,
                reason=failure.reason,
                domain=site_of(lease.url).domain,
                marks=marks,
            )
        )

    def discard_as_duplicate(self, visit: Visit, original_url: str) -> None:
        """The frontier already has this page under another URL."""
        failure = Failure("duplicate", f"the same page as {original_url}", status=visit.status)
        self.give_up(visit, failure, duplicate_of=original_url)

    def _finish_seed(self, visit: Visit) -> None:
        """Where a seed's redirects end joins the scope, and only then can its sitemaps' URLs be judged."""
        if visit.lease.depth > 0:
            return
        if visit.lease.target:
            self.links.widen_scope(visit)
        self.links.queue_sitemaps(visit, visit.sitemaps or visit.lease.notes.get("sitemaps", []))
