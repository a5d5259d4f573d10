# Prometheus alert rules for the API's /metrics, scraped as the job `tiptoe`.
groups:
  - name: tiptoe
    rules:
      - alert: TiptoeCrawlsStalled
        expr: crawler_frontier_urls > 0 unless sum without (worker) (increase(crawler_commits_total[10m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Running crawls have URLs queued, and no worker is finishing any
          description: "`crawler status` says what each crawl is waiting for."
      - alert: TiptoeSinkLagging
        expr: crawler_unwritten_bytes > 128 * 1024 * 1024 or (crawler_unwritten_bytes > 0 and crawler_sinks == 0)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Results are waiting in Redis for the sink
          description: A crawl pauses at 256 MiB. Look at the sink's log and its disk.
      - alert: TiptoeRedisMemoryHigh
        expr: crawler_redis_memory_bytes / (crawler_redis_max_memory_bytes > 0) > 0.85
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Redis uses over 85% of its maxmemory
          description: Crawls pause at the limit. Raise it, or delete finished crawls.
      - alert: TiptoeUpgradeUnfinished
        expr: crawler_older_processes > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A process of an older release is still running
          description: "`crawler status` names it."
      - alert: TiptoeUnavailable
        expr: crawler_redis_writable == 0 or up{job="tiptoe"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The API is down, or Redis is away, full or read-only
          description: The API's /health or its log says which.
