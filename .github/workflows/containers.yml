name: Containers

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # The log's contract and the end-to-end suites, against the official image.
  kurrentdb:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    services:
      kurrentdb:
        image: docker.kurrent.io/kurrent-lts/kurrentdb:26.0.3
        env:
          KURRENTDB_INSECURE: 'true'
          KURRENTDB_TELEMETRY_OPTOUT: 'true'
        ports: ['127.0.0.1:2113:2113']
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm
      - run: npm run test:eventstore
        env:
          EVENTSTORE_URL: esdb://127.0.0.1:2113?tls=false

  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        include:
          - { profile: '', url: '' }
          - { profile: kurrentdb, url: 'esdb://kurrentdb:2113?tls=false' }
          - { profile: kurrentdb-cluster, url: 'esdb://kurrentdb-1:2113,kurrentdb-2:2113,kurrentdb-3:2113?tls=false' }
    env:
      COMPOSE_PROFILES: ${{ matrix.profile }}
      EVENTSTORE_URL: ${{ matrix.url }}
    steps:
      - uses: actions/checkout@v4
      - name: Start, and record a run
        run: |
          echo "POSTGRES_PASSWORD=$(openssl rand -hex 16)" > .env
          docker compose up --build --wait
          docker compose exec -T api runledger ingest doc/examples/sample-run.ndjson
          docker compose exec -T api runledger task show sample-run --json | jq -e '.status == "done"'
      - name: Write with each node stopped in turn, so with the leader too
        if: matrix.profile == 'kurrentdb-cluster'
        run: |
          for node in kurrentdb-1 kurrentdb-2 kurrentdb-3; do
            docker compose stop "$node"
            docker compose exec -T api runledger task create 'A node is down' --id "without-$node"
            docker compose up --wait
            docker compose exec -T api runledger task show "without-$node"
          done
      - if: failure()
        run: docker compose logs --tail 200
