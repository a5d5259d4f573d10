# The cluster on one host: docker compose up --build --scale worker=4
# Set REDIS_PASSWORD in .env (letters and digits: it becomes part of a URL). See docs/operations.md.
name: tiptoe

x-tiptoe: &tiptoe
  image: tiptoe-crawler
  pull_policy: never
  init: true
  restart: unless-stopped
  stop_grace_period: 20s
  environment: &environment
    CRAWLER_REDIS_URL: redis://:${REDIS_PASSWORD:-}@redis:6379
  depends_on:
    redis:
      condition: service_healthy

x-healthcheck: &healthcheck
  interval: 30s
  timeout: 10s
  retries: 3
  start_period: 15s

services:
  redis:
    image: redis:7.4
    entrypoint: [sh, /etc/redis/repair-redis, docker-entrypoint.sh]
    command: [redis-server, /etc/redis/redis.conf, --requirepass, "${REDIS_PASSWORD:-}"]
    restart: unless-stopped
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:-}
    ports:
      - 127.0.0.1:${REDIS_PORT:-6379}:6379
    volumes:
      - ./deploy/redis.conf:/etc/redis/redis.conf:ro
      - ./deploy/repair-redis:/etc/redis/repair-redis:ro
      - redis:/data
    healthcheck:
      <<: *healthcheck
      test: [CMD-SHELL, redis-cli ping 2>/dev/null | grep -q PONG]
      interval: 5s
      start_period: 10m

  worker:
    <<: *tiptoe
    # Only this service builds the image that all three run: builds of one tag at once would collide.
    build:
      context: .
      dockerfile: deploy/Dockerfile
    pull_policy: build
    command: [crawler, worker]
    networks: [default, browser]
    environment:
      <<: *environment
      CRAWLER_CDP_URL:
      OPENAI_API_KEY:
      OPENAI_BASE_URL:
      OTEL_EXPORTER_OTLP_ENDPOINT:
    healthcheck:
      <<: *healthcheck
      test: [CMD, python, -m, workers.health, worker]

  sink:
    <<: *tiptoe
    command: [crawler, sink, -o, /data]
    volumes:
      - output:/data
    healthcheck:
      <<: *healthcheck
      test: [CMD, python, -m, workers.health, sink]

  api:
    <<: *tiptoe
    command: [crawler, serve, -o, /data, --host, 0.0.0.0, --port, "3002"]
    ports:
      - 127.0.0.1:${API_PORT:-3002}:3002
    volumes:
      - output:/data:ro
    healthcheck:
      <<: *healthcheck
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:3002/health')"]

  # Chromium cannot start its own sandbox in a container, so the container is the sandbox: it has no
  # secrets and no way out. Workers make its requests for it.
  browser:
    profiles: [browser]
    build:
      context: deploy
      dockerfile: Dockerfile.browser
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    networks: [browser]
    command: [run-browser]

networks:
  browser:
    internal: true

volumes:
  redis:
  output:
