import { createHash, randomUUID } from 'node:crypto';
import { canonicalJson } from '@runledger/protocol';
import pg from 'pg';

type Row = Record<string, unknown>;

export const digestOf = (value: unknown) => createHash('sha256').update(canonicalJson(value)).digest('hex');

/** As Paperclip writes a payload that holds a NUL. */
function encoded(payload: Row) {
  const json = JSON.stringify(payload);
  const lossy = json.replace(/\\(u0000|.)/g, (escape, what) => (what === 'u0000' ? '\\\\u0000' : escape));
  return lossy === json ? payload : { ...JSON.parse(lossy), $paperclipRunEventJsonV1: json };
}

export const doneResult = (more: Row = {}) => ({
  schema: 'paperclip.run_result.v1',
  reportedWorkDisposition: 'done',
  summary: 'The report is written.',
  completionClaim: {
    contractRevision: '1',
    objectiveSatisfied: true,
    criteria: [{ criterionId: 'objective', status: 'satisfied', evidenceRefs: [] }],
    remainingWork: [],
  },
  evidence: [],
  verification: [],
  attentionRequests: [],
  artifacts: [],
  ...more,
});

export const terminal = {
  schema: 'paperclip.prp.terminal.v1',
  turnTerminalState: 'completed',
  runTerminalState: 'succeeded',
  reportedWorkDisposition: 'done',
};

/** Writes rows as Paperclip would, into its real schema or a small one. A column that the schema lacks is left out. */
export class Paperclip {
  company!: Row;
  agent!: Row;
  private nowMs = Date.parse('2026-11-01T09:00:00Z');
  private readonly counters = new Map<string, number>();

  private constructor(
    readonly url: string,
    private readonly client: pg.Client,
    private readonly columns: Set<string>,
  ) {}

  static async open(url: string, schema = ''): Promise<Paperclip> {
    const client = new pg.Client({ connectionString: url });
    await client.connect();
    await client.query(schema);
    const { rows } = await client.query(
      "SELECT table_name || '.' || column_name AS name FROM information_schema.columns WHERE table_schema = 'public'",
    );
    const paperclip = new Paperclip(url, client, new Set(rows.map(({ name }) => name)));
    await paperclip.newCompany('Acme', 'PAP');
    return paperclip;
  }

  /** Each reading is a second later than the last. */
  now = () => new Date((this.nowMs += 1000)).toISOString();
  sql = async (text: string, ...values: unknown[]) => (await this.client.query(text, values)).rows;
  close = () => this.client.end();

  private next(counter: string) {
    this.counters.set(counter, (this.counters.get(counter) ?? 0) + 1);
    return this.counters.get(counter)!;
  }

  private known(table: string, row: Row): [names: string, json: string] {
    const names = Object.keys(row).filter((name) => row[name] !== undefined && this.columns.has(`${table}.${name}`));
    return [names.join(), JSON.stringify(row)];
  }

  async insert(table: string, given: Row): Promise<Row> {
    const at = this.now();
    const row = { id: randomUUID(), company_id: this.company?.id, created_at: at, updated_at: at, ...given };
    const [names, json] = this.known(table, row);
    if (names)
      await this.sql(
        `INSERT INTO ${table} (${names}) SELECT ${names} FROM json_populate_record(NULL::${table}, $1)`,
        json,
      );
    return row;
  }

  async update(table: string, row: Row, changes: Row) {
    const [names, json] = this.known(table, { updated_at: this.now(), ...changes });
    const key = table === 'native_run_finalizations' ? 'run_id' : 'id';
    const set = `(${names}) = (SELECT ${names} FROM json_populate_record(NULL::${table}, $1))`;
    await this.sql(`UPDATE ${table} SET ${set} WHERE ${key} = $2`, json, row[key]);
    return Object.assign(row, changes);
  }

  /** What is written afterwards belongs to it. */
  async newCompany(name: string, prefix: string) {
    this.company = await this.insert('companies', { name, issue_prefix: prefix });
    this.agent = await this.insert('agents', { name: `${name} coder` });
  }

  issue(identifier: string, more: Row = {}) {
    const defaults = { identifier, title: `Title of ${identifier}`, status: 'todo', assignee_agent_id: this.agent.id };
    return this.insert('issues', { ...defaults, ...more });
  }

  log(issue: Row, action: string, details: Row, actor = 'user') {
    const entity = { entity_type: 'issue', entity_id: issue.id };
    return this.insert('activity_log', { ...entity, action, details, actor_type: actor, actor_id: `${actor}-1` });
  }

  async setStatus(issue: Row, status: string, actor = 'user') {
    await this.log(issue, 'issue.updated', { status, _previous: { status: issue.status } }, actor);
    await this.update('issues', issue, { status });
  }

  comment = (issue: Row, body: string) =>
    this.insert('issue_comments', { issue_id: issue.id, author_type: 'user', author_user_id: 'user-1', body });

  legacyRun(issue: Row | null, more: Row = {}) {
    const context = { agent_id: this.agent.id, context_snapshot: issue && { issueId: issue.id } };
    return this.insert('heartbeat_runs', { ...context, runtime_mode: 'legacy', status: 'running', ...more });
  }

  async run(issue: Row, more: Row = {}) {
    const contract = await this.insert('completion_contracts', {
      ...{ schema_version: '1', policy_version: '1', risk: 'low', completion_authority: 'agent_claim_policy' },
      ...{
        incomplete_criteria_policy: 'preserve_non_terminal',
        created_by_actor_type: 'system',
        created_by_actor_id: 'test',
      },
      issue_id: issue.id,
      revision: this.next(issue.id),
      canonical_sha256: randomUUID(),
      contract_json: { revision: '1', criteria: [{ id: 'objective', requirement: 'Do it.' }] },
    });
    const native = { runtime_mode: 'native', native_issue_id: issue.id, driver_kind: 'codex_app_server' };
    const bound = { completion_contract_id: contract.id, completion_contract_sha256: contract.canonical_sha256 };
    const ids = { native_session_id: randomUUID(), runner_instance_id: randomUUID() };
    return this.legacyRun(issue, { ...native, ...bound, ...ids, ...more });
  }

  end = (run: Row, status: string, more: Row = {}) =>
    this.update('heartbeat_runs', run, { status, finished_at: this.now(), ...more });

  envelope(run: Row, eventType: string, payload: Row, more: Row = {}) {
    const sourceInstanceId = run.runner_instance_id + (more.sourceKind === 'control_plane' ? ':control' : '');
    const sourceSeq = more.sourceSeq ?? this.next(sourceInstanceId);
    return {
      ...{ schema: 'paperclip.prp.event.v1', schemaVersion: 1, sourceKind: 'runner', priority: 1, turnId: 'turn-1' },
      ...{ sourceInstanceId, sourceSeq, sourceEventId: `${sourceInstanceId}:${run.id}:${sourceSeq}` },
      ...{ runId: run.id, normalizedSessionId: run.native_session_id, emittedAt: this.now(), eventType, payload },
      ...more,
    };
  }

  /** A row of the run's log. With no more than a type, it is one that the server wrote. */
  logged(run: Row, type: string, more: Row = {}) {
    const place = { id: undefined, run_id: run.id, agent_id: run.agent_id, seq: this.next(run.id) };
    return this.insert('heartbeat_run_events', {
      ...place,
      event_type: type,
      stream: 'system',
      level: 'info',
      ...more,
    });
  }

  async event(
    run: Row,
    type: string,
    payload: Row = {},
    more: Row = {},
    columns: (digest: string) => Row = () => ({}),
  ) {
    const event = this.envelope(run, type, payload, more);
    await this.logged(run, type, {
      payload: encoded({ prpEvent: event }),
      source_instance_id: event.sourceInstanceId,
      source_event_id: event.sourceEventId,
      source_seq: event.sourceSeq,
      source_payload_sha256: digestOf(event),
      ...columns(digestOf(event)),
    });
    return event;
  }

  checkpoint(run: Row, cursor: string | null, more: Row = {}) {
    const session = { backendKind: 'runner', driverKind: 'codex_app_server', providerSessionId: 'thread-1', ...more };
    const sessionCheckpoint = { ...session, sessionId: run.native_session_id, identity: { runId: run.id }, cursor };
    const profile = { sessionCheckpoint, nativeToolContractFingerprint: 'tools-1', environment: 'never imported' };
    return this.update('heartbeat_runs', run, { runner_profile_json: profile });
  }

  result(run: Row, more: Row = {}) {
    const saved = { result: doneResult(), terminal };
    return this.insert('native_run_results', {
      ...{ issue_id: run.native_issue_id, run_id: run.id, completion_contract_id: run.completion_contract_id },
      ...{ schema_status: 'accepted', server_fingerprint: randomUUID(), result_json: saved },
      canonical_sha256: `sha256:${digestOf({ ...saved, turnId: null })}`,
      ...more,
    });
  }

  coordinator = (run: Row, phase: string, more: Row = {}) =>
    this.insert('native_run_finalizations', {
      run_id: run.id,
      issue_id: run.native_issue_id,
      phase,
      attempt: 1,
      ...more,
    });

  /** Runs a turn to its saved result. */
  async work(run: Row) {
    await this.logged(run, 'native.process_start_requested');
    await this.event(run, 'session.started', { providerSessionId: 'thread-1' });
    await this.event(run, 'turn.started', { status: 'inProgress' });
    await this.event(
      run,
      'item.completed',
      { kind: 'agentMessage', channel: 'final', text: 'Done.' },
      { itemId: 'answer' },
    );
    await this.event(run, 'run.result.accepted', { result: doneResult() }, { sourceKind: 'control_plane' });
    await this.event(run, 'run.terminal', terminal, { sourceKind: 'control_plane' });
    await this.checkpoint(run, '3');
    return this.result(run);
  }

  /** Paperclip's arbiter gives the issue a status. */
  async decide(issue: Row, run: Row, result: Row, to: string, reason: string) {
    const of = { issue_id: issue.id, run_id: run.id, policy_version: '1' };
    const assessment = await this.insert('work_assessments', {
      ...{
        ...of,
        contract_id: run.completion_contract_id,
        result_id: result.id,
        assessment_json: {},
        input_digest: randomUUID(),
      },
      ...{
        trigger_kind: 'native_result',
        trigger_actor_company_id: this.company.id,
        prior_issue_status: issue.status,
        prior_status_version: 0,
      },
    });
    await this.insert('status_decisions', {
      ...{
        ...of,
        assessment_id: assessment.id,
        decision_version: this.next(`decisions ${issue.id}`),
        decision_json: {},
      },
      ...{
        from_status: issue.status,
        to_status: to,
        reason_code: reason,
        decision_digest: randomUUID(),
        application_state: 'applied',
      },
    });
    const details = { source: 'native_status_decision', fromStatus: issue.status, toStatus: to, reasonCode: reason };
    await this.log(issue, 'issue.updated', details, 'system');
    await this.update('issues', issue, { status: to });
  }
}
