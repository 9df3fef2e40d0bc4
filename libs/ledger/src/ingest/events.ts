import { findRun, type RunState } from '@runledger/domain';
import { maskerVersion, type Author, type ResponseOf } from '@runledger/protocol';
import type { Caller, RunnerBinding } from '../access/caller.js';
import type { Ledger } from '../ledger.js';
import { refusedBy, Rejection, type Answer } from '../rejection.js';
import { revisionOf } from '../streams/snapshot.js';
import { hasFreeId, joinsSpan, lastSourceSeq, newestSpanOf, type Source } from '../streams/spans.js';
import type { Transaction } from '../streams/transaction.js';
import type { IdGuard } from './event-ids.js';
import { maskEvent, prepareAll, prepareEvent, type PreparedEvent } from './prepare.js';
import { replayConflict, sequence, type Kept, type Sourced } from './sequence.js';

export async function appendEvents(
  ledger: Ledger,
  { tenant, author, runner }: Caller,
  runId: string,
  values: readonly unknown[],
): Promise<Answer<ResponseOf<'appendEvents'>>> {
  if (runner && runner.runId !== runId)
    return new Rejection(403, 'forbidden', "A runner's token writes only to its own run.");
  const taskId = runner?.taskId ?? (await ledger.runIds.taskOf(tenant, runId));
  if (taskId === undefined) return refusedBy('run_not_found');
  const events = prepareAll(values, prepareEvent);
  if (events instanceof Rejection) return events;

  const answer = await ledger.writer.transact(tenant, taskId, async (transaction) => {
    if (transaction.task.mirror) return refusedBy('task_is_mirror');
    const run = findRun(transaction.task, runId);
    if (!run) return refusedBy('run_not_found');
    const bound = prepareAll(events, (prepared) => bind(run, runner, prepared));
    if (bound instanceof Rejection) return bound;

    const freeIds =
      newestSpanOf(transaction.spans, runId)?.freeIds === true || bound.some(({ source }) => hasFreeId(runId, source));
    const ids = freeIds ? await ledger.eventIds.guard(transaction.base, runId, run.started.revision) : undefined;
    const items = bound.map(({ prepared, source }) => new SourcedEvent(transaction, author, ids, prepared, source));
    const sequenced = await sequence(ledger.log, transaction, runId, items);
    return sequenced instanceof Rejection
      ? sequenced
      : { acks: sequenced.acks, transaction, ids, source: bound.at(-1)?.source };
  });
  if (answer instanceof Rejection) return answer;

  const { acks, transaction, ids, source } = answer;
  ids?.committed(revisionOf(transaction.base), transaction.revision);
  return { acks, highestContiguousSourceSeq: source ? lastSourceSeq(transaction.spans, runId, source) : 0 };
}

/** A run binds one source of each kind in each attempt. An earlier attempt's source may still deliver late events. */
function bind(
  run: RunState,
  runner: RunnerBinding | undefined,
  prepared: PreparedEvent,
): Answer<{ prepared: PreparedEvent; source: Source }> {
  const {
    runId,
    sourceKind: kind,
    sourceInstanceId: instanceId,
    sourceEventId: eventId,
    sourceSeq: seq,
    normalizedSessionId,
  } = prepared.event;
  if (runner && kind !== 'runner')
    return new Rejection(403, 'forbidden', "A runner's token writes only events of sourceKind runner.");
  if (runId !== run.id) return mismatch('runId', runId);
  const isOfSource = ({ attempt, sourceInstanceId }: RunState['bindings'][number]): boolean =>
    instanceId === (kind === 'runner' ? sourceInstanceId : `${sourceInstanceId}:control`) &&
    attempt === (runner?.attempt ?? attempt);
  const binding = run.bindings.findLast(
    (bound) => isOfSource(bound) && bound.sessionId === (normalizedSessionId ?? bound.sessionId),
  );
  if (!binding) {
    return run.bindings.some(isOfSource)
      ? mismatch('normalizedSessionId', normalizedSessionId)
      : mismatch('sourceInstanceId', instanceId);
  }
  return { prepared, source: { attempt: binding.attempt, eventId, instanceId, kind, seq } };
}

const mismatch = (field: string, value: string | undefined): Rejection =>
  new Rejection(
    409,
    'native_event_binding_mismatch',
    `The run is not bound to ${field} ${JSON.stringify(value)}. Send the one that it was started with.`,
  );

class SourcedEvent implements Sourced {
  constructor(
    private readonly transaction: Transaction,
    private readonly author: Author,
    private readonly ids: IdGuard | undefined,
    private readonly prepared: PreparedEvent,
    readonly source: Source,
  ) {}

  get opensAnywhere(): boolean {
    return this.prepared.event.eventType === 'run.attached';
  }

  /** Once the content is erased, the event id alone is compared. */
  isSameAs({ header, content }: Kept): boolean {
    if (header.source?.eventId !== this.source.eventId) return false;
    const resent =
      header.masker === maskerVersion ? this.prepared.content : maskEvent(this.prepared.event, header.masker).json;
    return content === null || content.text === resent;
  }

  write(): ReturnType<Sourced['write']> {
    const { transaction, author, source } = this;
    const { event, content, observation } = this.prepared;
    const { runId, eventType: type, sourceEventId } = event;
    if (this.ids && !this.ids.claim(sourceEventId))
      return replayConflict(`sourceEventId ${JSON.stringify(sourceEventId)}`);
    if (observation === null && joinsSpan(transaction.spans, runId, source)) {
      transaction.addOutput(author, runId, type, source, content);
      return undefined;
    }
    const data = observation ?? { signal: 'output' };
    return transaction.submit(
      { type: 'runner.event', author, runId, attempt: source.attempt, data },
      { type, source, content },
    );
  }
}
