export const recordsTable = `
  -- A uuid is PostgreSQL's only plain 16-byte type.
  CREATE FUNCTION runledger.stream_key(name text) RETURNS uuid LANGUAGE sql STABLE PARALLEL SAFE
    RETURN encode(substr(sha256(convert_to(name, 'UTF8')), 1, 16), 'hex')::uuid;

  CREATE TABLE runledger.records (
    position bigint PRIMARY KEY,
    stream uuid NOT NULL,
    revision bigint NOT NULL,
    format smallint NOT NULL,
    hash bytea NOT NULL,
    commitment bytea,
    salt bytea,
    header text NOT NULL,
    data text,
    content text,
    UNIQUE (stream, revision)
  );

  -- "+ 0" or "- 0" gives these indexes an order that no other has. Otherwise a plan made while every record had data could
  -- settle on a full index, and wade through plain output from then on.
  CREATE INDEX records_data_by_stream ON runledger.records (stream, (revision + 0)) WHERE data IS NOT NULL;
  CREATE INDEX records_data_by_position ON runledger.records ((position + 0)) WHERE data IS NOT NULL;
  CREATE INDEX records_first_by_position ON runledger.records ((position - 0)) WHERE revision = 1;

  -- Appends take turns, so the default method's slow compression of one large record would hold up all the others.
  DO $$ BEGIN
    ALTER TABLE runledger.records ALTER content SET COMPRESSION lz4;
  EXCEPTION WHEN feature_not_supported THEN NULL;
  END $$;`;

/**
 * A function's plans are kept for the life of a connection, and may have been made when the table was empty. These
 * settings leave the planner one choice: the index that already has the rows in the order asked for.
 */
export const indexScansOnly = `
  SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off
  SET enable_sort = off SET jit = off SET max_parallel_workers_per_gather = 0`;
