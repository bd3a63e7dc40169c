# POSTGRES_PASSWORD=letters-and-digits docker compose -f examples/service/compose.yaml up --build
name: nestflow

x-nestflow: &nestflow
  build: {context: ../.., dockerfile: examples/service/Dockerfile}
  init: true
  restart: unless-stopped
  environment:
    NESTFLOW_DATABASE_URL: postgres://nestflow:${POSTGRES_PASSWORD:?}@postgres/nestflow
    NESTFLOW_BROKER_URL: redis://redis/0
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_started}

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: nestflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, nestflow]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]

  migrate:
    <<: *nestflow
    command: [migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *nestflow
    command: [web, --host, 0.0.0.0]
    ports: ["127.0.0.1:8000:8000"]
    volumes: [web:/var/lib/nestflow]

  scheduler:
    <<: *nestflow
    command: [scheduler]

  # Stopping this container ends the commands in it.
  agent:
    <<: *nestflow
    command: [agent, --name, compose]
    volumes: [agent:/var/lib/nestflow]

volumes: {postgres: {}, web: {}, agent: {}}
