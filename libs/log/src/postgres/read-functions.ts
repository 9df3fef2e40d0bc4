import { indexScansOnly } from './records-table.js';

/** octet_length reads a size without fetching the value, so content past `max_bytes` is never touched. */
function pageWithinBytes(order: string, condition: string): string {
  return `
    SELECT position, stream, revision, format, hash, commitment, salt, header, data, content FROM (
      SELECT *, row_number() OVER so_far AS n, sum(coalesce(octet_length(content), 0)) OVER so_far AS bytes
      FROM runledger.records WHERE ${condition}
      WINDOW so_far AS (ORDER BY ${order} ROWS UNBOUNDED PRECEDING)
      ORDER BY ${order} LIMIT max_records
    ) page WHERE n = 1 OR bytes <= max_bytes`;
}

const reads = `LANGUAGE plpgsql STABLE ${indexScansOnly}`;

/** `order` is the expression of the partial index that has just these rows. */
function outlinesWhere(name: string, order: string, condition: string): string {
  return `
  CREATE FUNCTION runledger.${name}(after_position bigint, through_position bigint, max_records bigint)
  RETURNS TABLE ("position" bigint, format smallint, header text, data text) ${reads} AS $$
  BEGIN
    RETURN QUERY SELECT r.position, r.format, r.header, r.data FROM runledger.records r
    WHERE ${order} > after_position AND ${order} <= through_position AND ${condition}
    ORDER BY ${order} LIMIT max_records;
  END $$;`;
}

export const readFunctions = `
  CREATE FUNCTION runledger.last_position() RETURNS bigint ${reads} AS $$
  BEGIN
    RETURN coalesce((SELECT position FROM runledger.records ORDER BY position DESC LIMIT 1), 0);
  END $$;

  -- For each request, the stream's head and then its records with data. Only a head has a hash.
  CREATE FUNCTION runledger.load(stream_names text[], after_revisions bigint[])
  RETURNS TABLE (request integer, "position" bigint, format smallint, header text, data text, hash bytea) ${reads} AS $$
  BEGIN
    RETURN QUERY
    SELECT asked.n::integer, loaded.*
    FROM unnest(stream_names, after_revisions) WITH ORDINALITY asked (name, revision, n), LATERAL (
      (SELECT r.position, r.format, r.header, NULL::text, r.hash FROM runledger.records r
       WHERE r.stream = runledger.stream_key(asked.name) ORDER BY r.revision DESC LIMIT 1)
      UNION ALL
      (SELECT r.position, r.format, r.header, r.data, NULL::bytea FROM runledger.records r
       WHERE r.stream = runledger.stream_key(asked.name) AND r.revision + 0 > asked.revision AND r.data IS NOT NULL
       ORDER BY r.revision + 0)
    ) loaded;
  END $$;

  CREATE FUNCTION runledger.read_stream(
    stream_name text, after_revision bigint, through_revision bigint, max_records bigint, max_bytes bigint
  ) RETURNS SETOF runledger.records ${reads} AS $$
  DECLARE
    wanted uuid := runledger.stream_key(stream_name);
  BEGIN
    RETURN QUERY
    ${pageWithinBytes('revision', 'stream = wanted AND revision > after_revision AND revision <= through_revision')};
  END $$;

  CREATE FUNCTION runledger.read_revisions(stream_name text, revisions bigint[])
  RETURNS SETOF runledger.records ${reads} AS $$
  DECLARE
    wanted uuid := runledger.stream_key(stream_name);
  BEGIN
    RETURN QUERY SELECT one.* FROM unnest(revisions) asked, LATERAL (
      SELECT * FROM runledger.records WHERE stream = wanted AND revision = asked LIMIT 1
    ) one;
  END $$;

  CREATE FUNCTION runledger.read_all(
    after_position bigint, through_position bigint, max_records bigint, max_bytes bigint
  ) RETURNS SETOF runledger.records ${reads} AS $$
  BEGIN
    RETURN QUERY ${pageWithinBytes('position', 'position > after_position AND position <= through_position')};
  END $$;

  CREATE FUNCTION runledger.read_growth(after_position bigint, through_position bigint)
  RETURNS TABLE (
    "position" bigint, format smallint, header text, data text, hash bytea, from_revision bigint, from_hash bytea
  ) ${reads} AS $$
  BEGIN
    RETURN QUERY SELECT head.position, head.format, head.header, NULL::text, head.hash, grown.before, (
      SELECT r.hash FROM runledger.records r WHERE r.stream = grown.stream AND r.revision = grown.before
    ) FROM (
      SELECT r.stream, min(r.revision) - 1 AS before, max(r.position) AS last FROM runledger.records r
      WHERE r.position > after_position AND r.position <= through_position GROUP BY r.stream
    ) grown, LATERAL (
      SELECT r.position, r.format, r.header, r.hash FROM runledger.records r WHERE r.position = grown.last LIMIT 1
    ) head;
  END $$;

  ${outlinesWhere('read_all_data', 'r.position + 0', 'r.data IS NOT NULL')}
  ${outlinesWhere('read_first_records', 'r.position - 0', 'r.revision = 1')}`;
