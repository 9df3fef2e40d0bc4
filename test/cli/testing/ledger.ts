import { Runledger } from '@runledger/client';
import { type ServerOptions, startServer } from '../../support/server.js';
import { user } from './cli.js';

let tenants = 0;

/** One real server. Each call of the result gives a tenant of its own, with an SDK client and a CLI user in it. */
export async function sharedServer(options?: ServerOptions) {
  const server = await startServer(options);
  return () => {
    const { url, token } = server;
    const tenant = `tenant-${++tenants}`;
    const me = user({ RUNLEDGER_URL: url, RUNLEDGER_TOKEN: token, RUNLEDGER_TENANT: tenant });
    return { me, tenant, server, ledger: new Runledger({ url, token, tenant }) };
  };
}

export type Setting = Awaited<ReturnType<typeof sharedServer>>;

/** A task of agent "coder", with its run `<id>-run` started. */
export async function working(ledger: Runledger, id: string, fields = {}) {
  await ledger.createTask({ id, title: `Title of ${id}`, assignee: 'coder', ...fields });
  return ledger.startRun(id, { id: `${id}-run`, agent: 'coder', heartbeatMs: 0 });
}

/** Times differ from run to run, and with them the padding of columns. */
export const timeless = (text: string) =>
  text
    .replace(/\d{4}-\d\d-\d\dT[\d:]{8}Z/g, 'TIME')
    .replace(/\d+ (s|min) ago/g, 'AGO')
    .replace(/(\S) {2,}/g, '$1  ');
