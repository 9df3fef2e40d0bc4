import { identifier, textAt, valueAt } from '@runledger/ledger';
import { canonicalJson, isJsonObject, runStateSchema, type Checkpoint, type MirrorRunData } from '@runledger/protocol';
import { hasDigest } from '../digests.js';
import type { Directory } from '../source/directory.js';
import type { RunDossier } from '../source/dossiers.js';
import type { Source } from '../source/source.js';
import type { Row } from '../source/tables.js';
import { coordinatorDraft, finalizationOf } from './coordinator.js';
import { fitted, type RowDraft } from './draft.js';
import { asCode, asCount, asId, latest } from './values.js';

type Seen = MirrorRunData['mirror.run_seen'];
type Run = Row<'runs'>;

/** What the snapshot can show, and when it was taken. */
type Sight = Pick<Source, 'has' | 'takenAt'>;

/** Paperclip files many failures under these, and names the cause at the start of the message. */
const vagueCodes = new Set<string | null>([null, 'adapter_failed', 'setup_failed']);
const leadingCode = /^[a-z]+(?:_[a-z\d]+)+(?::[a-z_]+)?(?=$|[:;\s])/;

const modeOf = (run: Run): Seen['mode'] => (run.runtime_mode === 'native' ? 'native' : 'legacy');

/** A run's records other than its events, its creation first. */
export function runDrafts(dossier: RunDossier, names: Directory, sight: Sight): [RowDraft, ...RowDraft[]] {
  const { run, coordinator, results, contract } = dossier;
  const ids = Array.isArray(contract?.criteria) ? contract.criteria.map((item) => textAt(item, 'id')) : null;
  const criteria = ids?.map((id) => identifier(id ?? '')) ?? null;
  const created: RowDraft = {
    type: 'mirror.run_created',
    run: run.id,
    ref: `heartbeat_runs/${run.id}#created`,
    at: run.created_at,
    data: { agent: names.agent(run.agent_id), mode: modeOf(run), criteria },
    content: { invocation_source: run.invocation_source, retry_of_run_id: run.retry_of_run_id },
  };
  return [
    created,
    ...results.map((result) => resultDraft(run, result)),
    snapshot(dossier, names, sight),
    ...(coordinator ? [coordinatorDraft(dossier, coordinator, sight)] : []),
  ];
}

function snapshot(dossier: RunDossier, names: Directory, sight: Sight): RowDraft {
  const { run, coordinator } = dossier;
  const { state, dueAt } = stateOf(dossier);
  const hasFailed = state === 'failed' || state === 'timed_out' || state === 'interrupted';
  const lease = modeOf(run) === 'native' ? coordinator?.lease_expires_at : run.controller_lease_expires_at;
  const abandonedAt = state === 'running' && lease && lease < sight.takenAt ? lease : null;
  const hasEnded = state !== 'running' && state !== 'retry_scheduled';
  const started = valueAt(run.executionRecovery, 'providerWorkStarted');
  const data: Seen = {
    updatedAt: run.updated_at,
    agent: names.agent(run.agent_id),
    mode: modeOf(run),
    state,
    sourceStatus: asCode(run.status),
    dueAt,
    // An older coordinator counts its tries at finalization in the same column.
    attempts: Math.max(1, dossier.results.length > 0 ? 1 : (coordinator?.attempt ?? 1)),
    failure: hasFailed ? failureOf(dossier) : null,
    abandoned: abandonedAt !== null,
    process: processOf(run, sight),
    providerWorkStarted: typeof started === 'boolean' ? started : null,
    checkpoint: checkpointOf(run),
    controllerCheckpoint: dossier.hasControllerCheckpoint,
    unseen: hasUnseenProgress(run, sight),
    toolContract: typeof run.toolContract === 'string' ? asId(run.toolContract) : null,
    finalizes: coordinator !== undefined && finalizationOf(dossier, coordinator) !== null,
    billed: billOf(run.usage_json),
  };
  const isKnown = run.status === 'queued' || run.status === 'scheduled_retry';
  return {
    type: 'mirror.run_seen',
    run: run.id,
    ref: `heartbeat_runs/${run.id}`,
    at: (hasEnded ? run.finished_at : null) ?? latest(run.updated_at, abandonedAt),
    data,
    content: run,
    flags: isKnown || runStateSchema.safeParse(run.status).success ? undefined : ['unknown_status'],
  };
}

function stateOf({ run, coordinator, results }: RunDossier): Pick<Seen, 'state' | 'dueAt'> {
  if (run.status === 'queued' || run.status === 'scheduled_retry')
    return { state: 'retry_scheduled', dueAt: run.scheduled_retry_at };
  // Until there is a result, it is the provider that a coordinator tries again.
  const triesAgain = coordinator?.phase === 'retryable_failure' && coordinator.result_id === null && !results[0];
  const dueAt = triesAgain && run.status !== 'cancelled' ? coordinator.next_attempt_at : null;
  if (dueAt !== null) return { state: 'retry_scheduled', dueAt };
  return { state: runStateSchema.safeParse(run.status).data ?? (run.finished_at ? 'interrupted' : 'running'), dueAt };
}

function failureOf({ run, coordinator }: RunDossier): Seen['failure'] {
  const named = leadingCode.exec(run.error ?? '')?.[0];
  const filed = run.error_code ?? coordinator?.failure_code ?? 'run_failed';
  const code = named !== undefined && (vagueCodes.has(run.error_code) || named.startsWith(filed)) ? named : filed;
  return { code: asCode(code), originalCode: asCode(filed) };
}

/** A native run's exit code is made up from its result, so only a legacy run's shows that a process ended. */
function processOf(run: Run, sight: Sight): Seen['process'] {
  const exited = run.exit_code !== null || run.signal !== null || run.error_code === 'process_lost';
  if (modeOf(run) === 'legacy' && exited) return 'exited';
  if (run.process_pid !== null || run.process_group_id !== null) return 'named';
  return sight.has('runs', 'process_pid') ? null : 'unknown';
}

function checkpointOf({ checkpoint: saved, driver_kind: driver }: Run): Checkpoint | null {
  const session = textAt(saved, 'providerSessionId') ?? textAt(saved, 'sessionId');
  if (session === null) return null;
  const cursor = valueAt(saved, 'cursor') ?? null;
  return {
    backend: asId(textAt(saved, 'backendKind') ?? 'unknown'),
    driver: asId(textAt(saved, 'driverKind') ?? driver ?? 'unknown'),
    providerSessionId: asId(session),
    cursor: cursor === null ? null : identifier(typeof cursor === 'string' ? cursor : JSON.stringify(cursor)),
  };
}

/** A pointer to a controller's files, a checkpoint that cannot be read as its own, or a place that the schema lacks. */
function hasUnseenProgress(run: Run, sight: Sight): boolean {
  const owner = textAt(run.checkpoint, 'identity', 'runId') ?? run.id;
  const isStrange = run.checkpoint !== null && (owner !== run.id || checkpointOf(run) === null);
  const seesAll = sight.has('runs', 'process_pid') && sight.has('runs', 'runner_profile_json') && sight.has('results');
  return modeOf(run) === 'native' && (run.controllerRecovery !== null || isStrange || !seesAll);
}

function billOf(usage: unknown): Seen['billed'] {
  if (!isJsonObject(usage)) return null;
  const { inputTokens, outputTokens, cachedInputTokens, costUsd, model } = usage;
  const cost = typeof costUsd === 'number' && asCount(costUsd) !== undefined ? costUsd : null;
  if ((asCount(inputTokens) ?? asCount(outputTokens) ?? cost) === null) return null;
  return {
    model: typeof model === 'string' ? identifier(model) : null,
    usage: {
      inputTokens: asCount(inputTokens) ?? 0,
      outputTokens: asCount(outputTokens) ?? 0,
      cacheReadTokens: asCount(cachedInputTokens) ?? 0,
      cacheWriteTokens: 0,
      costUsd: cost,
    },
  };
}

function resultDraft(run: Run, { result_json: payload, ...row }: Row<'results'>): RowDraft {
  const draft = fitted({
    type: 'mirror.result_saved',
    run: run.id,
    ref: `native_run_results/${row.id}`,
    at: row.created_at,
    data: { accepted: row.schema_status === 'accepted' },
    content: { ...row, eventType: 'run.result.accepted', payload },
  });
  const { canonical_sha256: digest, turn_id: turnId } = row;
  if (draft.flags || digest === null) return draft;
  const signed = { result: valueAt(payload, 'result'), terminal: valueAt(payload, 'terminal'), turnId };
  const isIntact = [signed, { ...signed, binding: bindingOf(run) }].some((it) => hasDigest(canonicalJson(it), digest));
  return isIntact ? draft : { ...draft, flags: ['digest_mismatch'] };
}

/** One of Paperclip's two writers hashes this along with the result. */
const bindingOf = (run: Run): object => ({
  companyId: run.company_id,
  issueId: run.native_issue_id,
  runId: run.id,
  agentId: run.agent_id,
  sessionId: run.native_session_id,
  completionContractId: run.completion_contract_id,
  completionContractSha256: run.completion_contract_sha256,
  sourceInstanceId: run.runner_instance_id,
  controlPlaneSourceInstanceId: `${run.runner_instance_id ?? ''}:control`,
});
