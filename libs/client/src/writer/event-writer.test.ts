import { describe, expect, it } from '@jest/globals';
import { canonicalJson, checkPrpEvent, limits } from '@runledger/protocol';
import { drop, gate, mockServer, refuse, until } from '../testing/mock-server.js';

const binding = { runId: 'r1', sessionId: 's1', sourceInstanceId: 'runner' };
const megabyte = { text: 'x'.repeat(1_000_000) };

async function setUp(handler: Parameters<typeof mockServer>[0] = () => ({}), options = {}) {
  const { ledger, seen } = await mockServer(handler, options);
  const batches = () => seen.map(({ body }) => JSON.parse(body));
  const numbers = () => batches().map((batch) => batch.map(({ sourceSeq }) => sourceSeq));
  return { ledger, seen, batches, numbers, writer: await ledger.openWriter(binding) };
}

describe('delivery', () => {
  it('sends a numbered envelope, as it was when written', async () => {
    const { writer, batches, seen } = await setUp();
    const payload = { text: 'a\0\ud800' };
    writer.write('item.delta', payload, { turnId: 't', itemId: 'i', priority: 2, emittedAt: new Date(0) });
    payload.text = 'changed';
    await writer.flush();

    expect(seen[0].url).toBe('/v1/runs/r1/events');
    expect(batches().flat()).toEqual([
      {
        schema: 'paperclip.prp.event.v1',
        schemaVersion: 1,
        sourceEventId: 'runner:r1:1',
        sourceSeq: 1,
        sourceInstanceId: 'runner',
        sourceKind: 'runner',
        runId: 'r1',
        normalizedSessionId: 's1',
        turnId: 't',
        itemId: 'i',
        eventType: 'item.delta',
        priority: 2,
        emittedAt: '1970-01-01T00:00:00.000Z',
        payload: { text: 'a\0\ud800' },
      },
    ]);
  });

  it('sends at once when idle, and then what gathered meanwhile', async () => {
    const { opened, open } = gate();
    const { writer, seen, numbers } = await setUp(() => opened.then(() => ({})));
    writer.write('a');
    await until(() => seen.length === 1);
    for (const type of ['b', 'c', 'd']) await writer.write(type);
    open();
    await writer.flush();
    expect([numbers(), writer.pending]).toEqual([[[1], [2, 3, 4]], 0]);
  });

  it('keeps each request within the limits of count and of bytes', async () => {
    const { writer, batches } = await setUp();
    for (let count = 0; count < 2001; count++) writer.write('a');
    for (let count = 0; count < 10; count++) writer.write('a', { text: '€'.repeat(333_333) });
    await writer.flush();
    expect(batches().map((batch) => batch.length)).toEqual([1000, 1000, 3, 2, 2, 2, 2]);
  });

  it('resends the same bytes after a lost reply', async () => {
    const { writer, seen, numbers } = await setUp((_, response, count) => {
      if (count > 1) return {};
      writer.write('b');
      return drop(response);
    });
    writer.write('a');
    await writer.flush();
    await writer.flush();
    expect(numbers()).toEqual([[1], [1], [2]]);
    expect(seen[1].body).toBe(seen[0].body);
  });

  it('ends a flush once its own events are in, while others keep coming', async () => {
    const { writer } = await setUp((_, __, count) => (count === 1 ? (writer.write('b'), {}) : undefined), {
      retryMs: 0,
    });
    writer.write('a');
    await writer.flush();
    expect(writer.pending).toBe(1);
  });

  it('keeps its events through an outage that outlasts the retries', async () => {
    const { writer, numbers } = await setUp((_, response, count) => (count === 1 ? drop(response) : {}), {
      retryMs: 0,
    });
    writer.write('a');
    await expect(writer.flush()).rejects.toMatchObject({ code: 'server_unreachable' });
    writer.write('b');
    await writer.flush();
    expect(numbers()).toEqual([[1], [1, 2]]);
  });

  it('stops for good on a refusal, and says so on every later call', async () => {
    const { writer, seen } = await setUp((_, response, count) =>
      count === 1 ? {} : refuse(response, 409, 'mismatch'),
    );
    writer.write('a');
    await writer.flush();
    // The last of these return a promise for room, which is dropped and then rejected.
    for (let count = 0; count < 10; count++) writer.write('b', megabyte);

    const message = 'It is mismatch. The writer has stopped with 1 events acknowledged and 10 not.';
    await expect(writer.flush()).rejects.toMatchObject({ code: 'mismatch', message });
    expect(() => writer.write('c')).toThrow(message);
    await expect(writer.flush()).rejects.toThrow(message);
    expect(seen).toHaveLength(2);
  });

  it('holds back a caller that awaits', async () => {
    const { opened, open } = gate();
    const { writer, seen, numbers } = await setUp(() => opened.then(() => ({})));
    const writing = (async () => {
      for (let count = 0; count < 12; count++) await writer.write('a', megabyte);
    })();
    await until(() => seen.length === 1);
    expect(writer.pending).toBe(9);
    open();
    await writing;
    await writer.flush();
    expect(numbers().flat()).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]);
  });

  it('refuses a caller that does not await once it is full, and recovers', async () => {
    const { writer, numbers } = await setUp();
    for (let count = 0; count < 67; count++) writer.write('a', megabyte);
    expect(() => writer.write('a', megabyte)).toThrow('Await write() or flush()');
    await writer.flush();
    writer.write('a');
    await writer.flush();
    expect(numbers().at(-1)).toEqual([68]);
  });
});

describe('bad events', () => {
  const circular: Record<string, unknown> = {};
  circular.self = circular;

  it.each([
    ['not a code', {}, 'eventType'],
    ['run.terminal', {}, 'payload.schema'],
    ['item.delta', new Date(0), 'payload'],
    ['item.delta', { size: 1n }, 'has no JSON form'],
    ['item.delta', circular, 'has no JSON form'],
    ['run.note', { checks: Array(600_000).fill(1) }, 'cannot be cut'],
  ])('refuses %s (case %#), and uses up no number', async (type, payload, message) => {
    const { writer, numbers } = await setUp();
    expect(() => writer.write(type, payload)).toThrow(message);
    writer.write('a');
    await writer.flush();
    expect(numbers()).toEqual([[1]]);
  });

  async function fitted(payload: object, fields = {}) {
    const { writer, batches } = await setUp();
    writer.write('item.completed', payload, fields);
    await writer.flush();
    const [[event]] = batches();
    expect(checkPrpEvent(event).ok).toBe(true);
    expect(Buffer.byteLength(canonicalJson(event))).toBeLessThanOrEqual(limits.eventBytes);
    return event;
  }

  it('leaves an event of exactly the limit whole, and cuts one a byte larger', async () => {
    const room = limits.eventBytes - JSON.stringify(await fitted({ text: '' })).length;
    expect((await fitted({ text: 'x'.repeat(room) })).debug).toBeUndefined();
    const { debug } = await fitted({ text: 'x'.repeat(room + 1) }, {});
    expect(debug).toEqual({ runledgerCut: { originalBytes: limits.eventBytes + 1 } });
  });

  it('cuts a long text between characters, and says how much is missing', async () => {
    const { payload } = await fitted({ kind: 'log', text: '😀'.repeat(1_000_000) });
    const [, kept, missing] = /^(😀+)…\[cut: (\d+) characters\]$/u.exec(payload.text) ?? [];
    expect([payload.kind, kept.length + Number(missing)]).toEqual(['log', 2_000_000]);
  });

  it('cuts a long list', async () => {
    const { payload } = await fitted({ rows: Array(600_000).fill(1) });
    expect(payload.rows).toEqual([...Array(65_536).fill(1), '…[cut: 534464 items]']);
  });

  it('cuts only what is nested too deeply', async () => {
    const nested = (levels: number, core: unknown): object => ({ in: levels === 1 ? core : nested(levels - 1, core) });
    expect((await fitted(nested(63, 'core'))).payload).toEqual(nested(63, 'core'));
    expect((await fitted(nested(64, 'core'))).payload).toEqual(nested(63, '…[cut: nested too deeply]'));
  });

  it('gives an unusable id a stand-in that is stable and its own', async () => {
    const ids = [`${'i'.repeat(300)}a`, `${'i'.repeat(300)}b`, 'a\nb', 'a\tb', 'a\nb'];
    const standIns = [];
    for (const itemId of ids) standIns.push((await fitted({}, { itemId })).itemId);
    expect(standIns.map((id) => standIns.indexOf(id))).toEqual([0, 1, 2, 3, 2]);
    expect(standIns[2]).toMatch(/^a_b…\[cut: \w+\]$/);
  });

  it('writes under a binding whose ids are as long as allowed', async () => {
    const { ledger, batches } = await setUp();
    const writer = await ledger.openWriter({ ...binding, runId: 'r'.repeat(240), nextSourceSeq: 6 });
    writer.write('run.attached');
    writer.write('a');
    await writer.flush();
    const [first, second] = batches().flat();
    expect([first.sourceSeq, second.sourceSeq, first.sourceEventId === second.sourceEventId]).toEqual([6, 7, false]);
  });
});
