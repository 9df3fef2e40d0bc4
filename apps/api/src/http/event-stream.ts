import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import type { Tail } from '@runledger/ledger';

const keepAliveMs = 15_000;

export type Events = Tail<{ position: string }>;

/** Sends pages as server-sent events. It asks for a page only once the last has drained, and ends when `mayGoOn` fails. */
export async function sendEvents(
  response: ServerResponse,
  { after, pages }: Events,
  signal: AbortSignal,
  mayGoOn: () => Promise<boolean>,
): Promise<void> {
  response.writeHead(200, {
    'content-type': 'text/event-stream',
    'cache-control': 'no-store',
    'x-accel-buffering': 'no',
  });
  // A client that loses the connection before the first record must still know where to resume.
  response.write(`id: ${after}\n\n`);
  const keepAlive = setInterval(() => response.write(':\n\n'), keepAliveMs);
  try {
    for await (const page of pages) {
      if (!(await mayGoOn())) break;
      const text = page.map((event) => `id: ${event.position}\ndata: ${JSON.stringify(event)}\n\n`).join('');
      if (text !== '' && !response.write(text)) await once(response, 'drain', { signal }).catch(() => undefined);
    }
  } finally {
    clearInterval(keepAlive);
    response.end();
  }
}
