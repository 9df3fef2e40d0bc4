# A PostgreSQL for DATABASE_URL. See doc/storage.md.
services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: runledger
      POSTGRES_DB: runledger
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD to a password of your own}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --data-checksums
    ports:
      - 127.0.0.1:${POSTGRES_PORT:-5432}:5432
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=runledger]
      interval: 2s
      retries: 30

volumes:
  postgres:
