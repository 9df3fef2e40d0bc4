import { setFlagsFromString } from 'node:v8';
import { Failure } from '../failure.js';
import { print } from '../terminal/output.js';
import { invitation } from '../present/invitation.js';
import { announce } from './local-server.js';

const loadApi = () => import('../../../api/src/index.js');
type Serve = Awaited<ReturnType<typeof loadApi>>['serve'];
type Server = Awaited<ReturnType<Serve>>;

/** Serves until a signal comes. `prepare` runs before other commands can find the server. */
export async function runServer(
  options: Parameters<Serve>[0],
  greeting: (server: Server) => string[],
  prepare?: (server: Server) => Promise<void>,
): Promise<void> {
  // On a machine with memory to spare, V8 would let the heap reach four times what is in use.
  setFlagsFromString('--heap-growing-percent=50');
  // Listening from the outset lets a signal during start-up close the database too.
  const stopped = stopSignal();
  const api = await loadApi();
  const server = await api.serve(options);
  let withdraw: (() => void) | undefined;
  try {
    await prepare?.(server);
    const address = { url: server.url, dataDir: options.dataDir };
    const link = await server.signInLink();
    withdraw = announce(address);
    print({ ...address, signInUrl: link }, () => [
      ...greeting(server),
      ...(link === undefined ? [] : ['', ...invitation(link)]),
    ]);
    const error = await Promise.race([stopped, server.failed]);
    if (error) throw new Failure('server_failed', `The server stopped: ${error.message}`);
  } finally {
    withdraw?.();
    await server.close();
  }
}

/** The handlers stay: under npm one Ctrl-C arrives twice, and the second must not cut the shutdown short. */
function stopSignal(): Promise<undefined> {
  return new Promise((stop) => {
    for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stop(undefined));
  });
}
