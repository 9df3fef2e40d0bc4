import type { ServerResponse } from 'node:http';
import { expect, it } from '@jest/globals';
import { collect, mockServer, refuse, until } from './testing/mock-server.js';

const begin = (response: ServerResponse) => response.writeHead(200, { 'content-type': 'text/event-stream' });
const record = (position: string) => `id: ${position}\ndata: ${JSON.stringify({ position })}\n\n`;

it('resumes after the last whole record, through a cut and an outage', async () => {
  const { ledger, seen } = await mockServer((_, response, count) => {
    if (count === 1) begin(response).end(`: hello\n\n${record('1')}${record('2').slice(0, -4)}`);
    else if (count === 2) refuse(response, 503, 'unavailable');
    else begin(response).write(record('2') + record('3'));
  });
  expect(await collect(ledger.tail({ task: 't' }), 3)).toEqual(['1', '2', '3'].map((position) => ({ position })));
  expect(seen.map(({ headers }) => headers['last-event-id'])).toEqual([undefined, '1', '1']);
});

it('resumes from a position that came without a record', async () => {
  const { ledger, seen } = await mockServer((_, response, count) => {
    begin(response).end(count === 1 ? 'id: 7\n\n' : record('8'));
  });
  expect(await collect(ledger.tail(), 1)).toEqual([{ position: '8' }]);
  expect(seen[1].headers['last-event-id']).toBe('7');
});

it.each(['abort', 'break'])('hangs up on %s', async (how) => {
  let closed = false;
  const { ledger } = await mockServer((_, response) => {
    begin(response.on('close', () => (closed = true))).write(record('1'));
  });
  const caller = new AbortController();
  for await (const { position } of ledger.tail({}, { signal: caller.signal })) {
    expect(position).toBe('1');
    if (how === 'break') break;
    setTimeout(() => caller.abort(), 10);
  }
  await until(() => closed);
});

it('throws when its token is no longer good', async () => {
  const { ledger } = await mockServer((_, response, count) =>
    count === 1 ? void begin(response).end(record('1')) : refuse(response, 401, 'token_revoked'),
  );
  await expect(collect(ledger.tail())).rejects.toMatchObject({ code: 'token_revoked' });
});
