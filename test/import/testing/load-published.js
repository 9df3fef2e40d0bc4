// For scripts that `installPaperclip` runs. It loads Paperclip's migrations and event writers, and not its server.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const load = (path) => import(pathToFileURL(join(process.env.PAPERCLIP_DIR, 'node_modules/@paperclipai', path)).href);
const native = (name) => load(`server/dist/services/native-runtime/${name}.js`);

export const loadDatabase = () => load('db/dist/index.js');

export const loadWriters = async () => ({
  ...(await load('server/dist/services/heartbeat-run-events.js')),
  ...(await load('server/dist/redaction.js')),
  ...(await native('paperclip-control-plane-port')),
  ...(await native('native-run-coordinator-store')),
});

/** Paperclip's driver reads no socket's folder from a URL, so that goes in the variables that it does read. */
export function forPaperclip(databaseUrl) {
  const url = new URL(databaseUrl);
  const host = decodeURIComponent(url.hostname);
  if (!host.startsWith('/')) return databaseUrl;
  Object.assign(process.env, { PGHOST: host, PGPORT: url.port, PGUSER: decodeURIComponent(url.username) });
  return `postgres://${url.pathname}`;
}

/** Gives the script's answer, and ends it although Paperclip's pool is open. */
export const finish = (answer) => process.stdout.write(`\n${JSON.stringify(answer)}\n`, () => process.exit());
