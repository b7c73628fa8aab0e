# Needs a key in .env: see "Containers" in docs/deployment.md.
name: mctree

x-settings: &settings
  MCTREE_DATABASE_URL: postgresql://mctree@postgres/mctree
  PGPASSWORD: ${POSTGRES_PASSWORD:-mctree}
  MCTREE_BROKER_URL: redis://redis:6379/0

x-mctree: &mctree
  build: .
  init: true
  restart: unless-stopped
  environment: *settings
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: mctree
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-mctree}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that runs while the image initialises has only a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, mctree]
      interval: 5s
      retries: 12

  redis:
    image: redis:7
    restart: unless-stopped
    # Its messages only wake workers, so it need keep nothing.
    command: [redis-server, --save, "", --appendonly, "no"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
      retries: 12

  migrate:
    <<: *mctree
    command: [migrate]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  api:
    <<: *mctree
    command: [api, --host, 0.0.0.0, --port, "8000", --workers, "2"]
    environment:
      <<: *settings
      MCTREE_API_KEYS: ${MCTREE_API_KEYS:?put a long random key in .env, as docs/deployment.md shows}
      MCTREE_PREDICT_KEYS: ${MCTREE_PREDICT_KEYS:-}
    ports:
      - ${MCTREE_PORT:-8000}:8000
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/health/ready")
      interval: 10s
      start_period: 20s
    stop_grace_period: 30s  # requests get 10 s to end, and the processes 20 s

  worker:
    <<: *mctree
    command: [worker]
    stop_grace_period: 30s

volumes:
  database:
