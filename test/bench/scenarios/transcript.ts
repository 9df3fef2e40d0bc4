import { appendEvents, createTask, Ledger, Rejection, startRun } from '@runledger/ledger';
import { PostgresLog } from '@runledger/log';
import { createPool } from '@runledger/postgres';
import { routes } from '@runledger/protocol';
import { Transcripts } from '@runledger/transcript';

const caller = { tenant: 'default', author: { kind: 'controller', id: 'bench' } } as const;
const eventsPerItem = 20;
const batch = 1000;

function accepted<Value>(answer: Value | Rejection): Value {
  if (answer instanceof Rejection) throw new Error(answer.detail);
  return answer;
}

/** Messages of 19 deltas and a completion. */
function event(seq: number) {
  const text = 'The quick brown fox jumps over the lazy dog. ';
  const completes = seq % eventsPerItem === 0;
  return {
    schema: 'paperclip.prp.event.v1',
    schemaVersion: 1,
    sourceEventId: `runner:run:${seq}`,
    sourceSeq: seq,
    sourceInstanceId: 'runner',
    sourceKind: 'runner',
    runId: 'run',
    normalizedSessionId: 'session',
    turnId: 'turn',
    itemId: `item-${Math.ceil(seq / eventsPerItem)}`,
    eventType: completes ? 'item.completed' : 'item.delta',
    priority: 2,
    emittedAt: '2027-01-01T00:00:00.000Z',
    payload: { kind: 'agentMessage', channel: 'progress', text: completes ? text.repeat(eventsPerItem - 1) : text },
  };
}

/** Reads the transcript of one run of 100,000 events, without HTTP. */
export async function run({ databaseUrl, scale }: { databaseUrl: string; scale: number }) {
  const events = Math.max(1, Math.round((100_000 * scale) / batch)) * batch;
  const pool = createPool({ connectionString: databaseUrl }, () => {});
  const log = await PostgresLog.open(pool);
  const ledger = await Ledger.open(log);
  try {
    const claim = { id: 'run', agent: 'a', controllerId: 'c', sessionId: 'session', sourceInstanceId: 'runner' };
    accepted(
      await createTask(ledger, caller, routes.createTask.body.parse({ id: 'task', title: 'Bench', assignee: 'a' })),
    );
    accepted(await startRun(ledger, caller, 'task', routes.startRun.body.parse(claim)));
    const append = async (after: number, length: number) =>
      accepted(
        await appendEvents(
          ledger,
          caller,
          'run',
          Array.from({ length }, (_, at) => event(after + at + 1)),
        ),
      );
    for (let sent = 0; sent < events; sent += batch) await append(sent, batch);

    const transcripts = new Transcripts(ledger);
    let throughSeq = 0;
    const time = async (query: object) => {
      const startedAt = performance.now();
      const page = accepted(await transcripts.read('default', 'run', routes.getTranscript.query.parse(query)));
      if (page.items.length === 0) throw new Error('The page is empty.');
      throughSeq = page.throughSeq;
      return performance.now() - startedAt;
    };
    const rows = [
      { name: 'first page, no index', value: await time({ quick: 'true' }), unit: 'ms' },
      { name: 'last page, no index', value: await time({ quick: 'true', order: 'desc' }), unit: 'ms' },
    ];
    transcripts.drop();
    rows.push({ name: 'rebuild', value: (1000 * events) / (await time({ limit: 1 })), unit: 'records/s' });
    rows.push({ name: 'first page, indexed', value: await time({}), unit: 'ms' });
    rows.push({ name: 'last page, indexed', value: await time({ order: 'desc' }), unit: 'ms' });
    await append(events, 100);
    rows.push({ name: 'refresh after 100 events', value: await time({ changedAfter: throughSeq }), unit: 'ms' });
    return rows.map((row) => ({ ...row, name: `transcript: ${row.name}` }));
  } finally {
    await ledger.close();
    await log.close();
    await pool.end();
  }
}
