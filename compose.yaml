# Put BOUNTY_URL, BOUNTY_SECRET_KEY and POSTGRES_PASSWORD in .env, with any other setting: see docs/operations.md.
x-bounty: &bounty
  build: .
  restart: unless-stopped
  env_file: .env
  environment:
    BOUNTY_SECRET_KEY: ${BOUNTY_SECRET_KEY:?set BOUNTY_SECRET_KEY in .env}
    DATABASE_URL: postgres://bounty:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}@postgres/bounty
    REDIS_URL: redis://redis:6379/0
  volumes:
    - data:/data
  stop_grace_period: 15s
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started

services:
  web:
    <<: *bounty
    command: [serve, --only, web, --host, 0.0.0.0]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 2m # The first start creates the tables.

  worker:
    <<: *bounty
    command: [serve, --only, worker, --no-scheduler]

  scheduler:
    <<: *bounty
    command: [serve, --only, scheduler]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: bounty
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, bounty]
      interval: 5s

  # It holds nothing that the database does not, so it keeps nothing on disk.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]

volumes:
  data:
  postgres:
