import { expect, it, jest } from '@jest/globals';
import { LogUnavailableError } from '@runledger/log';
import fc from 'fast-check';
import { appendEvents, listRunEvents, Rejection, reportFacts, sendMessage } from '../index.js';
import { accepted, append, caller, event, running, twoLedgers } from '../testing/ledgers.js';

const sources = ['runner', 'runner:control'];

const sent = fc.record({
  source: fc.constantFrom(...sources),
  /** From the next number: 0 is next, 1 a gap, and less a resend. */
  offset: fc.constantFrom(0, 0, 0, 0, 0, 0, 1, -1, -3),
  id: fc.constantFrom('own', 'own', 'own', 'own', 'free', 'of the first', 'of a later'),
  eventType: fc.constantFrom('item.delta', 'item.delta', 'turn.started'),
  isExactResend: fc.boolean(),
});
const steps = fc.array(
  fc.record({
    via: fc.constantFrom('one', 'other', 'new'),
    between: fc.constantFrom(null, null, 'fact', 'message'),
    batch: fc.array(sent, { minLength: 1, maxLength: 3 }),
  }),
  { maxLength: 25, size: 'max' },
);

function toEvent(stored, { source, offset, id, eventType, isExactResend }) {
  const own = stored.filter(({ sourceInstanceId }) => sourceInstanceId === source);
  const seq = Math.max(1, own.length + 1 + offset);
  if (isExactResend && own[seq - 1]) return own[seq - 1];
  const ids = {
    own: `${source}:r1:${seq}`,
    free: `free-${seq}`,
    'of the first': 'runner:r1:1',
    'of a later': `${source}:r1:${seq + 2}`,
  };
  return event(seq, {
    sourceInstanceId: source,
    sourceKind: source === 'runner' ? 'runner' : 'control_plane',
    sourceEventId: ids[id],
    eventType,
  });
}

/** The deduplication table over a plain list. */
function judge(stored, candidate) {
  const own = stored.filter(({ sourceInstanceId }) => sourceInstanceId === candidate.sourceInstanceId);
  const kept = own[candidate.sourceSeq - 1];
  if (kept) return JSON.stringify(kept) === JSON.stringify(candidate) ? 'duplicate' : 'native_event_replay_conflict';
  if (candidate.sourceSeq > own.length + 1) return 'native_event_source_gap';
  return stored.some(({ sourceEventId }) => sourceEventId === candidate.sourceEventId)
    ? 'native_event_replay_conflict'
    : 'committed';
}

it('agrees with a plain list, whatever lies between the events and whichever process takes them', () =>
  fc.assert(
    fc.asyncProperty(steps, async (script) => {
      const ledgers = await twoLedgers();
      await running(ledgers.one);
      let stored = [];
      for (const [index, { via, between, batch }] of script.entries()) {
        const ledger = ledgers[via] ?? (await ledgers.open());
        const fact = {
          sourceInstanceId: `c${index}`,
          sourceSeq: 1,
          generation: 1,
          type: 'native.controller_released',
          data: {},
        };
        if (between === 'fact') accepted(await reportFacts(ledger, caller, 'r1', [fact]));
        if (between === 'message')
          accepted(await sendMessage(ledger, caller, 't1', { clientRequestId: `${index}`, body: 'Hi' }));

        const [next, events, verdicts] = [[...stored], [], []];
        for (const choice of batch) {
          events.push(toEvent(next, choice));
          verdicts.push(judge(next, events.at(-1)));
          if (verdicts.at(-1) === 'committed') next.push(events.at(-1));
        }
        const refusals = verdicts.filter((verdict) => verdict.startsWith('native'));
        expect(refusals.length > 0 ? refusals : [verdicts.join()]).toContain(await append(ledger, ...events));
        if (refusals.length === 0) stored = next;
      }
      const records = accepted(
        await listRunEvents(await ledgers.open(), 'default', 'r1', { afterSeq: 0, limit: 1000 }),
      );
      expect(records.flatMap(({ payload }) => payload.prpEvent ?? [])).toEqual(stored);
      expect(records.map(({ seq }) => seq)).toEqual(records.map((_, index) => index + 1));
    }),
    { numRuns: 60 },
  ));

it.each([
  ['was committed', true, 'duplicate'],
  ['was lost', false, 'committed'],
])('takes a resend once, after an append of unknown outcome that %s', async (_what, commits, disposition) => {
  const { log, one } = await twoLedgers();
  await running(one);
  const reallyAppend = log.append.bind(log);
  jest.spyOn(log, 'append').mockImplementationOnce(async (...request) => {
    if (commits) await reallyAppend(...request);
    throw new LogUnavailableError('The connection was cut');
  });
  const free = event(1, { sourceEventId: 'free' });
  await expect(append(one, free)).rejects.toThrow(LogUnavailableError);
  expect(await append(one, free, event(2))).toBe(`${disposition},committed`);
});

it('acknowledges no duplicate of an event that is still being committed', async () => {
  const { log, one } = await twoLedgers();
  await running(one);
  jest.spyOn(log, 'append').mockRejectedValueOnce(new LogUnavailableError('The connection was cut'));
  const [first, second] = await Promise.allSettled([append(one, event(1)), append(one, event(1))]);
  expect([first.status, second]).toEqual(['rejected', { status: 'fulfilled', value: 'committed' }]);
});

it('reads nothing to append to a long run, and no output to load it', async () => {
  const { log, one, open } = await twoLedgers();
  await running(one);
  await append(one, ...Array.from({ length: 1000 }, (_, index) => event(index + 1)));
  const fresh = await open();
  const [load, ...reads] = (['load', 'readOutlines', 'readStream', 'readRevisions'] as const).map((name) =>
    jest.spyOn(log, name),
  );
  expect(await append(one, event(1001))).toBe('committed');
  expect(load).not.toHaveBeenCalled();
  expect(await append(fresh, event(1002))).toBe('committed');
  expect((await load.mock.results.at(-1).value).records.length).toBeLessThan(10);
  for (const read of reads) expect(read).not.toHaveBeenCalled();
});

it('never lets recorded time go back', async () => {
  const { time, one } = await twoLedgers();
  await running(one);
  time.ms -= 60_000;
  await append(one, event(1));
  const records = accepted(await listRunEvents(one, 'default', 'r1', { afterSeq: 0, limit: 10 }));
  expect(records.map(({ createdAt }) => createdAt)).toEqual(['2027-01-01T00:00:00.000Z', '2027-01-01T00:00:00.000Z']);
});

it('refuses the writers of one task past a thousand', async () => {
  const { one } = await twoLedgers();
  await running(one);
  const answers = await Promise.all(
    Array.from({ length: 1002 }, (_, index) => appendEvents(one, caller, 'r1', [event(index + 1)])),
  );
  expect(answers.filter((answer) => answer instanceof Rejection)).toMatchObject([{ status: 429 }, { status: 429 }]);
});
