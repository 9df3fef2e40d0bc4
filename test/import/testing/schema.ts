const id = 'id uuid PRIMARY KEY, company_id uuid NOT NULL';
const created = 'created_at timestamptz NOT NULL DEFAULT now()';
const times = `${created}, updated_at timestamptz NOT NULL DEFAULT now()`;

/** As much of Paperclip's schema as it had before its native runner. */
export const oldSchema = `
  CREATE TABLE companies (id uuid PRIMARY KEY, name text NOT NULL, issue_prefix text);
  CREATE TABLE agents (${id}, name text NOT NULL, ${created});
  CREATE TABLE issues (${id}, identifier text, title text NOT NULL, description text, parent_id uuid, status text NOT NULL,
    assignee_agent_id uuid, assignee_user_id text, hidden_at timestamptz, started_at timestamptz, ${times});
  CREATE TABLE issue_comments (${id}, issue_id uuid NOT NULL, author_agent_id uuid, author_user_id text, body text NOT NULL, ${times});
  CREATE TABLE activity_log (${id}, actor_type text NOT NULL, actor_id text NOT NULL, action text NOT NULL,
    entity_type text NOT NULL, entity_id text NOT NULL, run_id uuid, details jsonb, ${created});
  CREATE TABLE heartbeat_runs (${id}, agent_id uuid NOT NULL, status text NOT NULL, invocation_source text, error text,
    error_code text, exit_code integer, signal text, usage_json jsonb, result_json jsonb, context_snapshot jsonb,
    session_id_before text, session_id_after text, started_at timestamptz, finished_at timestamptz, ${times});
  CREATE TABLE heartbeat_run_events (id bigserial PRIMARY KEY, company_id uuid NOT NULL, run_id uuid NOT NULL, agent_id uuid NOT NULL,
    seq integer NOT NULL, event_type text NOT NULL, stream text, level text, message text, payload jsonb, ${created});
  CREATE INDEX ON heartbeat_run_events (run_id, seq);
  CREATE INDEX ON issue_comments (issue_id);
  CREATE INDEX ON activity_log (entity_type, entity_id);`;

const add = (table: string, columns: string) => `ALTER TABLE ${table} ADD ${columns.split(', ').join(', ADD ')};`;

/** Every table and column that the import reads of Paperclip 2026.916.1. */
export const schema = `${oldSchema}
  ${add('issues', 'status_version bigint, execution_run_id uuid, unblock_descriptor jsonb')}
  ${add('issue_comments', 'author_type text, created_by_run_id uuid, deleted_at timestamptz')}
  ${add('heartbeat_runs', 'runtime_mode text, native_issue_id uuid, native_session_id uuid, runner_instance_id uuid')}
  ${add('heartbeat_runs', 'driver_kind text, completion_contract_id uuid, completion_contract_sha256 text, native_phase text')}
  ${add('heartbeat_runs', 'runner_profile_json jsonb, process_pid integer, process_group_id integer, process_started_at timestamptz')}
  ${add('heartbeat_runs', 'controller_lease_expires_at timestamptz, retry_of_run_id uuid, scheduled_retry_at timestamptz, scheduled_retry_reason text')}
  ${add('heartbeat_run_events', 'source_instance_id text, source_event_id text, source_seq bigint, source_payload_sha256 text')}
  ALTER TABLE heartbeat_run_events ALTER seq TYPE bigint;
  CREATE TABLE issue_relations (${id}, issue_id uuid, related_issue_id uuid, type text);
  CREATE TABLE issue_thread_interactions (${id}, issue_id uuid, kind text, status text);
  CREATE TABLE completion_contracts (${id}, contract_json jsonb);
  CREATE TABLE status_decisions (${id}, issue_id uuid, run_id uuid, policy_version text, from_status text, to_status text,
    reason_code text, decision_json jsonb, application_state text, ${created});
  CREATE TABLE issue_recovery_actions (${id}, source_issue_id uuid, kind text, status text, owner_type text, cause text,
    evidence jsonb, next_action text, outcome text, ${times});
  CREATE TABLE native_run_results (${id}, run_id uuid, turn_id text, schema_status text, rejection_code text, result_json jsonb,
    canonical_sha256 text, ${created});
  CREATE INDEX ON native_run_results (run_id);
  CREATE TABLE native_run_finalizations (run_id uuid PRIMARY KEY, phase text, attempt integer, lease_owner text,
    lease_expires_at timestamptz, controller_pid integer, controller_generation integer, recovery_state text, recovery_history jsonb,
    result_id uuid, failure_code text, failure_detail jsonb, next_attempt_at timestamptz, ${times});`;

/** What later releases add. */
export const laterSchema = `${schema}
  ${add('native_run_finalizations', 'finalization_failure_count integer')}
  ${add('issues', 'added_some_day text')}
  CREATE TABLE native_runner_checkpoints (run_id uuid, part text);`;
