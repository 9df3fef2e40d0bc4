import type { Paperclip } from './paperclip.js';

const text = 'The quick brown fox jumps over the lazy dog. ';

/**
 * Fills Paperclip with finished issues in a few statements. Of each 20 events, two are a tool's call and its receipt,
 * and the rest are text. The envelope is spelled in canonical order, so that PostgreSQL can give its digest.
 */
export async function fillInBulk(paperclip: Paperclip, size: { issues: number; runsEach: number; eventsEach: number }) {
  const owners = [paperclip.company.id, paperclip.agent.id];
  await paperclip.sql(
    `INSERT INTO issues (id, company_id, assignee_agent_id, identifier, title, status, created_at, updated_at)
     SELECT gen_random_uuid(), $1, $2, 'BULK-' || n, 'Issue ' || n, 'done', at, at + interval '1 day'
     FROM generate_series(1, $3) n, LATERAL (SELECT timestamptz '2026-01-01' + n * interval '1 minute' AS at) moment`,
    ...owners,
    size.issues,
  );
  await paperclip.sql(
    `INSERT INTO heartbeat_runs (id, company_id, agent_id, native_issue_id, runner_instance_id, runtime_mode, status,
       created_at, finished_at, updated_at)
     SELECT gen_random_uuid(), $1, $2, issues.id, gen_random_uuid(), 'native', 'succeeded', at, at + interval '59 min', at + interval '59 min'
     FROM issues, generate_series(1, $3) n, LATERAL (SELECT created_at + n * interval '1 hour' AS at) moment
     WHERE identifier LIKE 'BULK-%'`,
    ...owners,
    size.runsEach,
  );
  await paperclip.sql(
    `INSERT INTO heartbeat_run_events (company_id, agent_id, run_id, seq, event_type, stream, level, payload,
       source_instance_id, source_event_id, source_seq, source_payload_sha256, created_at)
     SELECT $1, $2, run.id, n, type, 'system', 'info', ('{"prpEvent":' || envelope || '}')::jsonb,
       runner_instance_id, event_id, n, encode(sha256(convert_to(envelope, 'UTF8')), 'hex'), run.created_at + n * interval '1 ms'
     FROM heartbeat_runs run JOIN issues ON issues.id = native_issue_id AND identifier LIKE 'BULK-%', generate_series(1, $3) n,
       LATERAL (SELECT concat_ws(':', runner_instance_id, run.id, n) AS event_id,
         CASE n % 20 WHEN 1 THEN 'item.started' WHEN 2 THEN 'item.completed' ELSE 'item.delta' END AS type,
         CASE WHEN n % 20 IN (1, 2) THEN 'commandExecution' ELSE 'agentMessage' END AS kind) parts,
       LATERAL (SELECT format('{"emittedAt":"2026-01-01T00:00:00.000Z","eventType":"%s","itemId":"item-%s",'
         '"normalizedSessionId":"%s","payload":{"channel":"progress","kind":"%s","text":"%s"},"priority":2,"runId":"%s",'
         '"schema":"paperclip.prp.event.v1","schemaVersion":1,"sourceEventId":"%s","sourceInstanceId":"%s",'
         '"sourceKind":"runner","sourceSeq":%s,"turnId":"turn-1"}',
         type, (n - 1) / 20, run.id, kind, $4::text, run.id, event_id, runner_instance_id, n) AS envelope) spelled
     ORDER BY run.created_at, run.id, n`,
    ...owners,
    size.eventsEach,
    text,
  );
  await paperclip.sql('ANALYZE');
}
