import type { ServerResponse } from 'node:http';
import type { Tail } from '@runledger/ledger';
import type { Backlog } from './backlog.js';

const keepAliveMs = 15_000;

export type Events = Tail<{ position: string }>;

/**
 * Sends pages as server-sent events. It asks for a page only once the last has drained, and ends when `mayGoOn` fails
 * or there is no room for a page. The client then resumes.
 */
export async function sendEvents(
  response: ServerResponse,
  { after, pages }: Events,
  { signal, backlog, mayGoOn }: { signal: AbortSignal; backlog: Backlog; mayGoOn: () => Promise<boolean> },
): Promise<void> {
  response.writeHead(200, {
    'content-type': 'text/event-stream',
    'cache-control': 'no-store',
    'x-accel-buffering': 'no',
  });
  // A client that loses the connection before the first record must still know where to resume.
  response.write(`id: ${after}\n\n`);
  const keepAlive = setInterval(() => response.writableNeedDrain || response.write(':\n\n'), keepAliveMs);
  // A reader that has stalled must not hold up a shutdown.
  signal.addEventListener('abort', () => {
    if (response.writableNeedDrain) response.destroy();
  });
  try {
    for await (const page of pages) {
      if (!(await mayGoOn()) || signal.aborted) break;
      const room = write(response, page, backlog);
      if (room === 'none') break;
      if (room === 'once drained') await backlog.sent(response);
    }
  } finally {
    clearInterval(keepAlive);
    response.end();
  }
}

function write(
  response: ServerResponse,
  page: { position: string }[],
  backlog: Backlog,
): 'more' | 'once drained' | 'none' {
  const text = page.map((event) => `id: ${event.position}\ndata: ${JSON.stringify(event)}\n\n`).join('');
  if (!backlog.hasRoom(text.length)) return 'none';
  return text === '' || response.write(text) ? 'more' : 'once drained';
}
