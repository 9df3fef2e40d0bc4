import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach } from '@jest/globals';
import { type ClientOptions, Runledger } from '../index.js';

export interface Seen {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
}

/** What it returns is sent as JSON. It returns nothing when it has used the response itself. */
type Handler = (request: Seen, response: ServerResponse, count: number) => unknown;

const closers: (() => Promise<void>)[] = [];
afterEach(async () => void (await Promise.all(closers.splice(0).map((close) => close()))));

export async function mockServer(handler: Handler, options: Partial<ClientOptions> = {}) {
  const seen: Seen[] = [];
  const server = createServer(async (request, response) => {
    const { method = '', url = '', headers } = request;
    const entry = { method, url, headers, body: await text(request) };
    const answer = await handler(entry, response, seen.push(entry));
    if (answer !== undefined) response.end(JSON.stringify(answer));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const close = async () => {
    server.closeAllConnections();
    await new Promise((closed) => server.close(closed));
  };
  closers.push(close);
  return { url, seen, close, ledger: new Runledger({ url, token: 'secret', ...options }) };
}

export function refuse(response: ServerResponse, status: number, code: string, headers = {}): undefined {
  const problem = { type: 'about:blank', title: code, status, code, detail: `It is ${code}.` };
  response.writeHead(status, headers).end(JSON.stringify(problem));
}

export const drop = (response: ServerResponse): undefined => void response.destroy();

export async function until(condition: () => unknown): Promise<void> {
  const deadline = Date.now() + 30_000;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`Never came true: ${condition}`);
    await sleep(10);
  }
}

export async function collect<Item>(items: AsyncIterable<Item>, most = Infinity): Promise<Item[]> {
  const all = [];
  for await (const item of items) if (all.push(item) === most) break;
  return all;
}

export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { opened, open };
}
