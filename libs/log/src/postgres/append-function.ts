import { indexScansOnly } from './records-table.js';

/**
 * Commits a group of appends to distinct streams. The first three arrays have an element for each append, and the rest
 * one for each record, whose owner is its append and whose place is its number there, both from 1. It returns each
 * append's last position, or 0 for a conflict.
 */
export const appendFunction = `
  CREATE FUNCTION runledger.append(
    record_format smallint, stream_names text[], expected_revisions bigint[], record_counts bigint[],
    owners bigint[], places bigint[], hashes bytea[], commitments bytea[], salts bytea[],
    header_texts text[], data_texts text[], content_texts text[]
  ) RETURNS bigint[] LANGUAGE plpgsql ${indexScansOnly} AS $$
  DECLARE
    last_position bigint;
    streams uuid[];
    ends bigint[];
  BEGIN
    -- A reload of the server's settings can turn this off under a connection that is already open.
    IF current_setting('synchronous_commit') = 'off' THEN SET LOCAL synchronous_commit = on; END IF;

    -- The lock is held until this commit is visible, so positions follow commit order. Each statement below takes a
    -- new snapshot, and sees the previous holder's records. Unlike a counter row, a lock leaves no dead rows behind.
    LOCK TABLE runledger.log IN EXCLUSIVE MODE;
    last_position := coalesce((SELECT position FROM runledger.records ORDER BY position DESC LIMIT 1), 0);

    SELECT array_agg(stream), array_agg(end_position) INTO streams, ends FROM (
      SELECT asked.stream, CASE WHEN fits THEN
        last_position + sum(size) FILTER (WHERE fits) OVER (ROWS UNBOUNDED PRECEDING) ELSE 0 END AS end_position
      FROM (
        SELECT runledger.stream_key(name) AS stream, expected, size
        FROM unnest(stream_names, expected_revisions, record_counts) given (name, expected, size) OFFSET 0
      ) asked, LATERAL (
        SELECT expected = coalesce(max(r.revision), 0) AS fits FROM (
          SELECT revision FROM runledger.records WHERE stream = asked.stream ORDER BY revision DESC LIMIT 1
        ) r
      ) head
    ) judged;

    INSERT INTO runledger.records (position, stream, revision, format, hash, commitment, salt, header, data, content)
    SELECT ends[owner] - record_counts[owner] + place, streams[owner], expected_revisions[owner] + place,
      record_format, hash, commitment, salt, header, data, content
    FROM (
      SELECT unnest(owners) AS owner, unnest(places) AS place, unnest(hashes) AS hash,
        unnest(commitments) AS commitment, unnest(salts) AS salt, unnest(header_texts) AS header,
        unnest(data_texts) AS data, unnest(content_texts) AS content
    ) given
    WHERE ends[owner] > 0;

    RETURN ends;
  END $$;`;
