import { afterEach } from '@jest/globals';
import { MemoryLog } from '@runledger/log';
import { appendEvents, createTask, Ledger, Rejection, startRun, type Caller } from '../index.js';

export const caller: Caller = { tenant: 'default', author: { kind: 'controller', id: 'token-1' } };

const opened: Ledger[] = [];
afterEach(() => Promise.all(opened.splice(0).map((ledger) => ledger.close())));

/** Two processes on one log, with a clock that moves only when it is told to. `open` gives a third, with no cache. */
export async function twoLedgers() {
  const log = new MemoryLog();
  const time = { ms: Date.parse('2027-01-01T00:00:00Z') };
  const open = async () => {
    opened.push(await Ledger.open(log, { clock: () => new Date(time.ms).toISOString() }));
    return opened.at(-1);
  };
  return { log, time, open, one: await open(), other: await open() };
}

export function accepted<Value>(answer: Value | Rejection): Value {
  if (answer instanceof Rejection) throw new Error(answer.detail);
  return answer;
}

export const start = (ledger: Ledger, taskId: string, id: string) =>
  startRun(ledger, caller, taskId, {
    id,
    agent: 'coder',
    controllerId: 'c1',
    sessionId: 's1',
    sourceInstanceId: 'runner',
    mode: 'native',
    placement: 'local',
    finalizer: 'ledger',
    toolContract: null,
  });

export const create = async (ledger: Ledger, id: string, more = {}) =>
  accepted(await createTask(ledger, caller, { id, title: id, assignee: 'coder', ...more }));

/** Task t1, with run r1. */
export async function running(ledger: Ledger) {
  await create(ledger, 't1');
  accepted(await start(ledger, 't1', 'r1'));
}

export const event = (sourceSeq: number, more = {}) => ({
  schema: 'paperclip.prp.event.v1',
  schemaVersion: 1,
  sourceEventId: `runner:r1:${sourceSeq}`,
  sourceSeq,
  sourceInstanceId: 'runner',
  sourceKind: 'runner',
  runId: 'r1',
  eventType: 'item.delta',
  priority: 1,
  emittedAt: '2027-01-01T00:00:00Z',
  payload: {},
  ...more,
});

/** The dispositions of the events, or the code of their refusal. */
export async function append(ledger: Ledger, ...events: object[]) {
  const answer = await appendEvents(ledger, caller, 'r1', events);
  return answer instanceof Rejection ? answer.code : answer.acks.map(({ disposition }) => disposition).join();
}
