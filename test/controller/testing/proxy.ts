import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

/** Stands between a controller and the ledger, to hold it at an exact request or to cut it off. */
export async function startProxy(target: string) {
  let down = false;
  let trap: { words: string; delivered: boolean; sprung: (release: () => void) => void } | undefined;

  const server = createServer(async (request, response) => {
    const left = new AbortController();
    response.on('close', () => left.abort());
    try {
      const body = await text(request);
      if (down) throw new Error('down');
      const caught = trap && `${request.url} ${body}`.includes(trap.words) ? trap : undefined;
      if (caught) trap = undefined;
      if (caught && !caught.delivered) await new Promise<void>(caught.sprung);
      const headers = { authorization: request.headers.authorization ?? '', 'content-type': 'application/json' };
      const init = { method: request.method, headers, body: body || undefined, signal: left.signal };
      const answer = await fetch(`${target}${request.url}`, init);
      const answered = await answer.text();
      if (caught?.delivered) await new Promise<void>(caught.sprung);
      response.writeHead(answer.status, { 'content-type': 'application/json' }).end(answered);
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Holds the next request with these words, or its answer. Resolves with a function that lets it go on. */
    hold: (words: string, delivered = false) =>
      new Promise<() => void>((sprung) => (trap = { words, delivered, sprung })),
    setDown(isDown: boolean) {
      down = isDown;
      if (down) server.closeAllConnections();
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
