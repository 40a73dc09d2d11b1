# Two nodes with PostgreSQL, on one machine. It takes the same files as compose.yaml, and two variables:
# POSTGRES_PASSWORD (letters and digits, since it goes into a URL) and COUNTERSIGN_ADMIN_TOKEN.
name: countersign-cluster

x-node: &node
  extends: { file: compose.yaml, service: gateway }
  depends_on: { postgres: { condition: service_healthy } }

x-shared: &shared
  COUNTERSIGN_ADMIN_TOKEN: ${COUNTERSIGN_ADMIN_TOKEN:?set it to a long random text}
  COUNTERSIGN_DATABASE_URL: postgres://countersign:${POSTGRES_PASSWORD:?set it to a long random text}@postgres/countersign

services:
  one:
    <<: *node
    environment: { <<: *shared, COUNTERSIGN_NODE_URL: "http://one:8787" }
  two:
    <<: *node
    environment: { <<: *shared, COUNTERSIGN_NODE_URL: "http://two:8787" }
    # It runs the image that the first one builds.
    build: !reset null
    pull_policy: never
    ports: !override ["127.0.0.1:8788:8787"]
  postgres:
    image: postgres:17-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: countersign
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, countersign]
      interval: 2s
      retries: 30

volumes:
  state:
  database:
