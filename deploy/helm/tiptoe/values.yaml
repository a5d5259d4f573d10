image:
  # Build deploy/Dockerfile, push it to your registry, and name it here with its tag.
  name: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# The name of a Secret whose keys become environment variables of every container. It must have
# CRAWLER_REDIS_URL, and may have others, such as OPENAI_API_KEY or CRAWLER_CDP_URL.
secret: tiptoe

# Added to every pod and container, for example for Redis's CA certificate.
volumes: []
volumeMounts: []

worker:
  # Each pod is one process, which uses up to one core.
  replicas: 2
  concurrency: 256
  resources:
    requests: {cpu: "1", memory: 512Mi}
  # Needs KEDA, and a Prometheus that scrapes the API. It takes the place of `replicas`.
  autoscaling:
    enabled: false
    prometheusUrl: ""
    minReplicas: 1
    maxReplicas: 16
    # One worker for this many URLs that running crawls have queued.
    urlsPerWorker: 20000

sink:
  storage: 100Gi
  storageClass: ""
  # More flags for `crawler sink`, such as --compress.
  args: []
  resources:
    requests: {cpu: 500m, memory: 512Mi}

api:
  port: 3002
  # More flags for `crawler serve`.
  args: []
  resources:
    requests: {cpu: 100m, memory: 256Mi}

# A ServiceMonitor and the alert rules. Needs the Prometheus Operator.
monitoring:
  enabled: false
  # The labels by which your Prometheus selects them.
  labels: {}
