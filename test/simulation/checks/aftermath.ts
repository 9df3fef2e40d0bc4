import { isDeepStrictEqual } from 'node:util';
import { Owners } from '@runledger/invariants';
import { Ledger, parseTaskStream, readTask, toEntry } from '@runledger/ledger';
import { tenant, type World } from '../world/world.js';

/** At no point in the log do runs of two tasks own the shared workspace. */
export function checkWorkspace(world: World): void {
  const sharers = new Set(world.scenario.tasks.filter(({ workspace }) => workspace).map(({ id }) => id));
  const owners = new Owners();
  for (const record of world.records) {
    if (!record.data?.basis || !sharers.has(parseTaskStream(record.header.stream)?.taskId ?? '')) continue;
    owners.read(toEntry(record));
    if (owners.runIds.size > 1)
      world.fail('workspace_exclusive', `${[...owners.runIds].join(' and ')} held it at once.`);
  }
}

/** Whatever was acknowledged is in the log where its sender was told, and nothing is there twice. */
export function checkAcknowledgements(world: World): void {
  const cursors = new Map<string, number | undefined>();
  for (const { header, data } of world.records) {
    const { run, source, stream } = header;
    const identity = source ? `${run?.id} ${source.instanceId} ${source.seq}` : data?.key && `${stream} ${data.key}`;
    if (typeof identity !== 'string') continue;
    if (cursors.has(identity)) world.fail('acknowledged_once', `${identity} is in the log twice.`);
    cursors.set(identity, run?.seq);
  }
  for (const { runId, instanceId, seq, cursor } of world.reality.acknowledgements) {
    const stored = cursors.get(`${runId} ${instanceId} ${seq}`);
    if (stored !== cursor)
      world.fail(
        'acknowledged_once',
        `${runId} ${instanceId} ${seq} was acknowledged at ${cursor}, and is at ${stored}.`,
      );
  }
}

/** Every message that was acknowledged was really read by an agent, or is still pending. */
export async function checkMessages(world: World): Promise<void> {
  for (const [id, { taskId, body }] of world.reality.messages) {
    if (world.reality.bodiesSeen.has(body)) continue;
    const { task } = await world.steady.reader.read(tenant, taskId);
    if (!task.pending.some(({ revision }) => id === `${taskId}:${revision}`))
      world.fail('messages_kept', `No agent saw ${body}, and it is no longer pending on ${taskId}.`);
  }
}

/** A process that has read nothing yet holds the same state, and gives the same view, as one that has been writing. */
export async function checkCaches(world: World): Promise<void> {
  const { name, ledger: warm } = world.dice.pick(world.apis);
  const cold = await Ledger.open(world.log, { clock: warm.clock });
  for (const { id } of world.scenario.tasks) {
    const [ours, theirs] = [await readTask(warm, tenant, id), await readTask(cold, tenant, id)];
    if (!isDeepStrictEqual(ours, theirs))
      world.fail('caches_agree', `${name} shows ${JSON.stringify(ours)}, and a new process ${JSON.stringify(theirs)}.`);
  }
}
