-- A sink starts a session on a crawl. That fences off any checkpoint still on its way from an earlier
-- session, which would otherwise trim records that this one is about to cut from the files.
--
-- Arguments: the crawl, and the new session's id.
-- Returns: nil if there is no such crawl, or { its id, options, checkpoint, --since folder }.
-- uses: crawl
-- flags: allow-oom

local crawl = load_crawl(take())
if not crawl then return nil end
call('SET', crawl.prefix .. 'sink', take())
return {
  crawl.settings.id, call('GET', crawl.prefix .. 'options'), call('GET', crawl.prefix .. 'checkpoint') or '',
  crawl.settings.since or '', crawl.settings.plugins or '',
}
