"""python pagerank.py DIR: the ten highest-ranked pages of a crawl. Needs DuckDB."""

import sys

import duckdb

db = duckdb.connect()
db.execute(
    "CREATE TABLE graph AS FROM read_json(?, union_by_name = true)", [f"{sys.argv[1]}/link_graph*.jsonl*"]
)
db.execute(
    "CREATE TABLE discard AS FROM read_json(?, columns = {url: VARCHAR, duplicate_of: VARCHAR})",
    [f"{sys.argv[1]}/discarded*.jsonl*"],
)
db.execute("""
    CREATE TABLE edge AS
    WITH link AS (SELECT url, unnest(outlinks) AS href FROM graph),
         alias AS (SELECT url, unnest([url, final_url]) AS href FROM graph
                   UNION SELECT duplicate_of, url FROM discard WHERE duplicate_of IN (SELECT url FROM graph))
    SELECT DISTINCT link.url AS source, alias.url AS target FROM link JOIN alias USING (href)
    WHERE link.url <> alias.url;
    CREATE TABLE degree AS SELECT source, count(*) AS links FROM edge GROUP BY source;
    CREATE TABLE page AS SELECT url, 1 / count(*) OVER () AS rank FROM graph;
""")
for _ in range(30):
    db.execute("""
        CREATE OR REPLACE TABLE page AS
        WITH flow AS (
            SELECT target AS url, sum(0.85 * rank / links) AS inflow
            FROM edge JOIN degree USING (source) JOIN page ON url = source GROUP BY target)
        SELECT url, coalesce(inflow, 0) + (1 - sum(inflow) OVER ()) / count(*) OVER () AS rank
        FROM page LEFT JOIN flow USING (url)
    """)
for url, rank in db.sql("FROM page ORDER BY rank DESC LIMIT 10").fetchall():
    print(f"{rank:.4f} {url}")
