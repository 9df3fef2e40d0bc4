import { indexScansOnly } from './records-table.js';

/** Triggers bind the owner too, and ENABLE ALWAYS makes them fire under any session_replication_role. */
export const appendOnly = String.raw`
  CREATE FUNCTION runledger.refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN
    RAISE EXCEPTION 'runledger.% is append-only: % is refused', TG_TABLE_NAME, TG_OP
      USING ERRCODE = 'integrity_constraint_violation';
  END $$;

  -- The earlier revisions that a content.erased record names, and null for any other record. PostgreSQL's JSON
  -- operators fail on an escaped NUL or lone surrogate anywhere, so such escapes are defused first.
  CREATE FUNCTION runledger.erased_revisions(header text, data text, revision bigint) RETURNS bigint[]
  LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
  DECLARE
    named jsonb;
  BEGIN
    IF replace(header, E'\\u', E'\\n')::json ->> 'type' IS DISTINCT FROM 'content.erased' THEN RETURN NULL; END IF;
    named := replace(data, E'\\u', E'\\n')::jsonb -> 'revisions';
    IF jsonb_typeof(named) IS DISTINCT FROM 'array' THEN RETURN NULL; END IF;
    RETURN ARRAY(SELECT item::bigint FROM jsonb_path_query(
      named, 'strict $[*] ? (@ > 0 && @ < $own && @ == @.floor())', jsonb_build_object('own', revision)) item);
  END $$;

  CREATE FUNCTION runledger.require_erasure_record() RETURNS trigger
  LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp ${indexScansOnly} AS $$
  BEGIN
    IF EXISTS (
      SELECT stream, revision FROM changed
      EXCEPT
      SELECT touched.stream, unnest(runledger.erased_revisions(later.header, later.data, later.revision))
      FROM (SELECT stream, min(revision) AS revision FROM changed GROUP BY stream) touched, LATERAL (
        SELECT r.header, r.data, r.revision FROM runledger.records r
        WHERE r.stream = touched.stream AND r.revision + 0 > touched.revision AND r.data IS NOT NULL
        ORDER BY r.revision + 0
      ) later
    ) THEN
      RAISE EXCEPTION 'runledger.records is append-only: no later content.erased record names this revision'
        USING ERRCODE = 'integrity_constraint_violation';
    END IF;
    RETURN NULL;
  END $$;

  CREATE TRIGGER never_changed BEFORE UPDATE OR DELETE OR TRUNCATE ON runledger.log
    EXECUTE FUNCTION runledger.refuse_change();
  CREATE TRIGGER never_removed BEFORE DELETE OR TRUNCATE ON runledger.records
    EXECUTE FUNCTION runledger.refuse_change();
  CREATE TRIGGER only_erased BEFORE UPDATE ON runledger.records FOR EACH ROW
    WHEN (NEW.content IS NOT NULL OR NEW.salt IS NOT NULL OR
      (NEW.position, NEW.stream, NEW.revision, NEW.format, NEW.hash, NEW.commitment, NEW.header, NEW.data)
      IS DISTINCT FROM
      (OLD.position, OLD.stream, OLD.revision, OLD.format, OLD.hash, OLD.commitment, OLD.header, OLD.data))
    EXECUTE FUNCTION runledger.refuse_change();
  CREATE TRIGGER erasure_recorded AFTER UPDATE ON runledger.records REFERENCING NEW TABLE AS changed
    EXECUTE FUNCTION runledger.require_erasure_record();

  ALTER TABLE runledger.log ENABLE ALWAYS TRIGGER never_changed;
  ALTER TABLE runledger.records ENABLE ALWAYS TRIGGER never_removed, ENABLE ALWAYS TRIGGER only_erased,
    ENABLE ALWAYS TRIGGER erasure_recorded;

  -- False when the record is not an erasure.
  CREATE FUNCTION runledger.erase(stream_name text, erasure_revision bigint) RETURNS boolean
  LANGUAGE plpgsql ${indexScansOnly} AS $$
  DECLARE
    named bigint[];
  BEGIN
    SELECT runledger.erased_revisions(header, data, revision) INTO named
    FROM runledger.read_revisions(stream_name, ARRAY[erasure_revision]);
    UPDATE runledger.records SET content = NULL, salt = NULL
    WHERE position = ANY (ARRAY(
      SELECT position FROM runledger.read_revisions(stream_name, named) WHERE content IS NOT NULL));
    RETURN named IS NOT NULL;
  END $$;`;
