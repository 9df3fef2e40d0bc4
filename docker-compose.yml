# Runledger and PostgreSQL, with KurrentDB as an option. See doc/docker.md.
name: runledger

# KurrentDB runs without TLS, and so without users. That is why none of its ports is published.
x-kurrentdb: &kurrentdb
  image: docker.kurrent.io/kurrent-lts/kurrentdb:26.0.3
  restart: unless-stopped

x-kurrentdb-settings: &settings
  KURRENTDB_INSECURE: 'true'
  KURRENTDB_TELEMETRY_OPTOUT: 'true'

x-cluster-settings: &cluster
  <<: *settings
  KURRENTDB_CLUSTER_SIZE: 3
  KURRENTDB_DISCOVER_VIA_DNS: 'false'

x-if-chosen: &if-chosen
  condition: service_healthy
  required: false

services:
  api:
    build: .
    restart: unless-stopped
    init: true
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    stop_grace_period: 30s
    environment:
      DATABASE_URL: postgresql://runledger@postgres/runledger
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD to a password of your own}
      EVENTSTORE_URL: ${EVENTSTORE_URL:-}
    ports:
      - 127.0.0.1:${RUNLEDGER_PORT:-7433}:7433
    volumes:
      - api:/data
    depends_on:
      postgres: { condition: service_healthy }
      kurrentdb: *if-chosen
      kurrentdb-1: *if-chosen
      kurrentdb-2: *if-chosen
      kurrentdb-3: *if-chosen

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: runledger
      POSTGRES_DB: runledger
      POSTGRES_PASSWORD: *password
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --data-checksums
    ports:
      - 127.0.0.1:${POSTGRES_PORT:-5432}:5432
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=runledger]
      interval: 2s
      retries: 30

  kurrentdb:
    <<: *kurrentdb
    profiles: [kurrentdb]
    environment: *settings
    volumes:
      - kurrentdb:/var/lib/kurrentdb

  kurrentdb-1:
    <<: *kurrentdb
    profiles: [kurrentdb-cluster]
    environment:
      <<: *cluster
      KURRENTDB_NODE_HOST_ADVERTISE_AS: kurrentdb-1
      KURRENTDB_REPLICATION_HOST_ADVERTISE_AS: kurrentdb-1
      KURRENTDB_GOSSIP_SEED: kurrentdb-2:2113,kurrentdb-3:2113
    volumes:
      - kurrentdb-1:/var/lib/kurrentdb

  kurrentdb-2:
    <<: *kurrentdb
    profiles: [kurrentdb-cluster]
    environment:
      <<: *cluster
      KURRENTDB_NODE_HOST_ADVERTISE_AS: kurrentdb-2
      KURRENTDB_REPLICATION_HOST_ADVERTISE_AS: kurrentdb-2
      KURRENTDB_GOSSIP_SEED: kurrentdb-1:2113,kurrentdb-3:2113
    volumes:
      - kurrentdb-2:/var/lib/kurrentdb

  kurrentdb-3:
    <<: *kurrentdb
    profiles: [kurrentdb-cluster]
    environment:
      <<: *cluster
      KURRENTDB_NODE_HOST_ADVERTISE_AS: kurrentdb-3
      KURRENTDB_REPLICATION_HOST_ADVERTISE_AS: kurrentdb-3
      KURRENTDB_GOSSIP_SEED: kurrentdb-1:2113,kurrentdb-2:2113
    volumes:
      - kurrentdb-3:/var/lib/kurrentdb

volumes:
  api:
  postgres:
  kurrentdb:
  kurrentdb-1:
  kurrentdb-2:
  kurrentdb-3:
