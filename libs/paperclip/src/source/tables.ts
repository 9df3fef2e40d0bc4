import { z } from 'zod';

/**
 * What is read of one of Paperclip's tables. A column that may be null may also be missing, as in an older schema.
 * `parts` takes single members out of JSON columns, whose other members may hold prompts, output or credentials.
 */
export interface Table<Row extends z.ZodObject = z.ZodObject> {
  name: string;
  row: Row;
  parts?: Record<string, [column: string, key: string]>;
  optional?: true;
}

const table = <Shape extends z.ZodRawShape>(
  name: string,
  shape: Shape,
  more: Pick<Table, 'parts' | 'optional'> = {},
): Table<z.ZodObject<Shape>> => ({ name, row: z.object(shape), ...more });

const text = z.string();
const maybeText = text.nullable();
const maybeNumber = z.number().nullable();
const json = z.unknown();
const optional = true;
const times = { created_at: text, updated_at: text };

const runColumns = {
  id: text,
  company_id: text,
  agent_id: text,
  status: text,
  runtime_mode: maybeText,
  native_issue_id: maybeText,
  native_session_id: maybeText,
  runner_instance_id: maybeText,
  driver_kind: maybeText,
  completion_contract_id: maybeText,
  completion_contract_sha256: maybeText,
  native_phase: maybeText,
  invocation_source: maybeText,
  error: maybeText,
  error_code: maybeText,
  exit_code: maybeNumber,
  signal: maybeText,
  usage_json: json,
  session_id_before: maybeText,
  session_id_after: maybeText,
  process_pid: maybeNumber,
  process_group_id: maybeNumber,
  process_started_at: maybeText,
  controller_lease_expires_at: maybeText,
  retry_of_run_id: maybeText,
  scheduled_retry_at: maybeText,
  scheduled_retry_reason: maybeText,
  started_at: maybeText,
  finished_at: maybeText,
  ...times,
};

export const tables = {
  companies: table('companies', { id: text, name: text, issue_prefix: maybeText }),
  agents: table('agents', { id: text, name: text, created_at: maybeText }),
  issues: table('issues', {
    id: text,
    company_id: text,
    identifier: maybeText,
    title: text,
    description: maybeText,
    parent_id: maybeText,
    status: text,
    status_version: maybeNumber,
    assignee_agent_id: maybeText,
    assignee_user_id: maybeText,
    execution_run_id: maybeText,
    unblock_descriptor: json,
    hidden_at: maybeText,
    started_at: maybeText,
    ...times,
  }),
  comments: table('issue_comments', {
    id: text,
    issue_id: text,
    author_agent_id: maybeText,
    author_user_id: maybeText,
    author_type: maybeText,
    created_by_run_id: maybeText,
    body: text,
    deleted_at: maybeText,
    created_at: text,
    updated_at: maybeText,
  }),
  relations: table('issue_relations', { issue_id: text, related_issue_id: text, type: text }, { optional }),
  activity: table('activity_log', {
    id: text,
    actor_type: text,
    actor_id: text,
    action: text,
    entity_type: text,
    entity_id: text,
    run_id: maybeText,
    details: json,
    created_at: text,
  }),
  decisions: table(
    'status_decisions',
    {
      id: text,
      issue_id: text,
      run_id: text,
      policy_version: maybeText,
      from_status: text,
      to_status: text,
      reason_code: text,
      decision_json: json,
      application_state: maybeText,
      created_at: text,
    },
    { optional },
  ),
  cards: table(
    'issue_recovery_actions',
    {
      id: text,
      source_issue_id: text,
      kind: text,
      status: text,
      owner_type: text,
      cause: text,
      evidence: json,
      next_action: maybeText,
      outcome: maybeText,
      ...times,
    },
    { optional },
  ),
  interactions: table('issue_thread_interactions', { issue_id: text, kind: text, status: text }, { optional }),
  runs: table(
    'heartbeat_runs',
    { ...runColumns, checkpoint: json, toolContract: json, controllerRecovery: json, executionRecovery: json },
    {
      parts: {
        checkpoint: ['runner_profile_json', 'sessionCheckpoint'],
        toolContract: ['runner_profile_json', 'nativeToolContractFingerprint'],
        controllerRecovery: ['runner_profile_json', 'nativeControllerRecovery'],
        executionRecovery: ['result_json', 'executionRecovery'],
      },
    },
  ),
  events: table('heartbeat_run_events', {
    id: z.number(),
    run_id: text,
    seq: z.number(),
    event_type: text,
    stream: maybeText,
    level: maybeText,
    message: maybeText,
    payload: json,
    source_instance_id: maybeText,
    source_event_id: maybeText,
    source_seq: maybeNumber,
    source_payload_sha256: maybeText,
    created_at: text,
  }),
  coordinators: table(
    'native_run_finalizations',
    {
      run_id: text,
      phase: text,
      attempt: maybeNumber,
      finalization_failure_count: maybeNumber,
      lease_owner: maybeText,
      lease_expires_at: maybeText,
      controller_pid: maybeNumber,
      controller_generation: maybeNumber,
      recovery_state: maybeText,
      recovery_history: json,
      result_id: maybeText,
      failure_code: maybeText,
      failure_detail: json,
      next_attempt_at: maybeText,
      ...times,
    },
    { optional },
  ),
  results: table(
    'native_run_results',
    {
      id: text,
      run_id: text,
      turn_id: maybeText,
      schema_status: text,
      rejection_code: maybeText,
      result_json: json,
      canonical_sha256: maybeText,
      created_at: text,
    },
    { optional },
  ),
  contracts: table(
    'completion_contracts',
    { id: text, criteria: json },
    { optional, parts: { criteria: ['contract_json', 'criteria'] } },
  ),
  controllerCheckpoints: table('native_runner_checkpoints', { run_id: text }, { optional }),
};

export type TableName = keyof typeof tables;
export type Row<Name extends TableName> = z.infer<(typeof tables)[Name]['row']>;

/** Newer than the release that the import is checked against, so to lack them is not to be old. */
export const laterAdditions: ReadonlySet<string> = new Set([
  'native_runner_checkpoints',
  'native_run_finalizations.finalization_failure_count',
]);
