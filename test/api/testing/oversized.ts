import type { RouteName } from '@runledger/protocol';
import { range, type Request } from '../../support/api.js';
import type { Run } from '../../support/runs.js';

const mebibyte = 1024 * 1024;
const nested = (depth: number) => '['.repeat(depth) + ']'.repeat(depth);
const list = (item: string, count: number) => `[${`${item},`.repeat(count - 1)}${item}]`;
const task = (more: object) => () => ({ body: { title: 'A task', ...more } });

export const withValue = (run: Run, seq: number, json: string) =>
  JSON.stringify(run.event(seq, { payload: { value: 'VALUE' } })).replace('"VALUE"', json);

/** The envelope and its payload are two of the levels. */
export const eventOfDepth = (run: Run, depth: number) => withValue(run, 1, nested(depth - 2));

export const eventOfBytes = (run: Run, seq: number, bytes: number) =>
  withValue(run, seq, `"${'x'.repeat(bytes - withValue(run, seq, '""').length)}"`);

/** Nearly 1 MiB of empty objects, which is the most memory that an event can take. */
export const denseEvent = (run: Run, seq: number) => withValue(run, seq, list('{}', 340_000));

const inventory = (run: Run, calls: string) =>
  JSON.stringify(
    run.fact(1, 'native.turn_inventory_reported', {
      driver: 'd',
      providerSessionId: 's',
      providerTurnId: 't',
      stateDigest: 'd',
      complete: true,
      calls: 'CALLS',
    }),
  ).replace('"CALLS"', calls);

/** Input past a limit, with the code and the figure that its refusal must give. */
export const oversized: [what: string, route: RouteName, code: string, limit: number, make: (run: Run) => Request][] = [
  [
    'an event one byte too large',
    'appendEvents',
    'event_too_large',
    mebibyte,
    (run) => ({ raw: eventOfBytes(run, 1, mebibyte + 1) }),
  ],
  [
    'an event of 2 million objects',
    'appendEvents',
    'event_too_large',
    mebibyte,
    (run) => ({ raw: withValue(run, 1, list('{}', 2_700_000)) }),
  ],
  [
    'an event that masking makes too large',
    'appendEvents',
    'event_too_large',
    mebibyte,
    (run) => ({ raw: withValue(run, 1, list('{"secret":"x"}', 60_000)) }),
  ],
  [
    'a request of 64 MiB',
    'appendEvents',
    'request_too_large',
    8 * mebibyte,
    () => ({ raw: Buffer.alloc(64 * mebibyte, ' ') }),
  ],
  [
    '2 million objects in 8 events',
    'appendEvents',
    'request_too_large',
    1_048_576,
    (run) => ({
      raw: range(8, 1)
        .map((seq) => denseEvent(run, seq))
        .join('\n'),
    }),
  ],
  [
    '1,001 events',
    'appendEvents',
    'too_many_events',
    1000,
    (run) => ({ body: range(1001, 1).map((seq) => run.event(seq)) }),
  ],
  ['an array of 2 million events', 'appendEvents', 'too_many_events', 1000, () => ({ raw: list('{}', 2_700_000) })],
  ['4 million lines', 'appendEvents', 'too_many_events', 1000, () => ({ raw: '1\n'.repeat(4_000_000) })],
  ['65 levels', 'appendEvents', 'json_too_deep', 64, (run) => ({ raw: eventOfDepth(run, 65) })],
  ['4 million levels', 'appendEvents', 'json_too_deep', 64, () => ({ raw: nested(4_000_000) })],
  [
    'an event id too long',
    'appendEvents',
    'native_event_schema_invalid',
    240,
    (run) => ({ body: run.event(1, { sourceEventId: 'x'.repeat(241) }) }),
  ],
  [
    'a fact with 40,000 calls',
    'reportFacts',
    'invalid_request',
    1000,
    (run) => ({ raw: inventory(run, list('{"id":"a","tool":"b"}', 40_000)) }),
  ],
  ['a task 4 million levels deep', 'createTask', 'json_too_deep', 64, () => ({ raw: nested(4_000_000) })],
  [
    '2 million dependencies',
    'createTask',
    'request_too_large',
    20_000,
    () => ({ raw: `{"blockedBy":${list('""', 2_700_000)}}` }),
  ],
  ['101 dependencies', 'createTask', 'invalid_request', 100, task({ blockedBy: range(101).map(String) })],
  ['101 criteria', 'createTask', 'invalid_request', 100, task({ criteria: range(101).map(String) })],
  ['a title too long', 'createTask', 'invalid_request', 500, task({ title: 'x'.repeat(501) })],
  [
    'a message too long',
    'sendMessage',
    'invalid_request',
    262_144,
    () => ({ body: { clientRequestId: 'm', body: 'x'.repeat(8_000_000) } }),
  ],
  ['an id too long in a path', 'getTask', 'invalid_request', 240, () => ({ params: { task: 'x'.repeat(5000) } })],
  ['a page too long', 'listRunEvents', 'invalid_request', 1000, () => ({ query: { limit: 1001 } })],
  ['a wait too long', 'heartbeat', 'invalid_request', 60_000, () => ({ body: { generation: 1, waitMs: 60_001 } })],
];
