// Calls a server through @mendable/firecrawl-js, whose folder FIRECRAWL_JS names, and prints what came back.
const { Firecrawl } = require(process.env.FIRECRAWL_JS);

const [apiUrl, url] = process.argv.slice(2);
const client = new Firecrawl({ apiKey: "unused", apiUrl });

async function v1() {
  const { id } = await client.v1.asyncCrawlUrl(url);
  const job = await client.v1.monitorJobStatus(id, client.v1.prepareHeaders(), 1);
  return {
    title: (await client.v1.scrapeUrl(url)).metadata.title,
    crawled: job.data.length,
    checked: (await client.v1.checkCrawlStatus(id, true)).data.length,
    batch: (await client.v1.batchScrapeUrls([url])).data.length,
    mapped: (await client.v1.mapUrl(url)).links.length,
  };
}

async function v2() {
  const job = await client.crawl(url, { crawlEntireDomain: true, pollInterval: 1 });
  const slow = await client.startCrawl(url, { crawlEntireDomain: true, delay: 1 });
  const active = await client.getActiveCrawls();
  await client.cancelCrawl(slow.id);
  return {
    title: (await client.scrape(url)).metadata.title,
    crawled: job.data.length,
    checked: (await client.getCrawlStatus(job.id)).data.length,
    batch: (await client.batchScrape([url], { pollInterval: 1 })).data.length,
    mapped: (await client.map(url)).links.length,
    credits: (await client.getCreditUsage()).remainingCredits,
    isListed: active.crawls.some((crawl) => crawl.id === slow.id),
  };
}

(async () => console.log(JSON.stringify({ v1: await v1(), v2: await v2() })))();
