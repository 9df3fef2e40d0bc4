import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { afterTest } from '../../postgres/testing/processes.js';

/** What becomes of a connection that carries a commit. */
export type Cut = 'half of the request' | 'the answer' | 'silence';

/** With the log in EventStoreDB, what PostgreSQL commits is the content. */
const commit = /runledger\.log\.(append|parts\.insert)/;

/** Stands between the api and PostgreSQL's socket, on a free port of loopback. */
export async function startProxy(socketPath: string) {
  const cuts: { cut: Cut; made: () => void }[] = [];
  const sockets = new Set<Socket>();

  const server = createServer({ noDelay: true }, (client) => {
    const database = connect(socketPath);
    const hangUp = () => [client, database].forEach((socket) => socket.destroy());
    for (const socket of [client, database]) {
      sockets.add(socket);
      socket.on('error', hangUp).on('close', () => (sockets.delete(socket), hangUp()));
    }
    database.pipe(client);
    client.on('data', (chunk) => {
      const next = cuts.length > 0 && commit.test(chunk.toString('latin1', 0, 200)) ? cuts.shift() : undefined;
      next?.made();
      if (next?.cut === 'half of the request') return void database.write(chunk.subarray(0, chunk.length / 2), hangUp);
      if (next) database.unpipe(client).resume();
      if (next?.cut === 'the answer') database.once('data', hangUp);
      database.write(chunk);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterTest(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });

  return {
    url: `postgresql://runledger@127.0.0.1:${(server.address() as AddressInfo).port}/postgres`,
    /** Resolves once a commit has met this fate. */
    cutCommit: (cut: Cut) => new Promise<void>((made) => cuts.push({ cut, made })),
  };
}
