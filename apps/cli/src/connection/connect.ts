import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Runledger } from '@runledger/client';
import { Failure } from '../failure.js';
import { commandLine, type Flags } from '../terminal/shell.js';
import { environment, type LocalServer, nearestDataDir, newestServer, serverOf } from './local-server.js';

export interface ConnectionFlags {
  data?: string;
  tenant?: string;
}

export interface Connection {
  ledger: Runledger;
  server: { url: string; token: string };
  tenant: string | undefined;
  /** A command for the user to paste. It reaches the same server and tenant as this one did. */
  suggest: (words: string, operands: readonly string[], flags?: Flags) => string;
}

/** `everyTenant` is for a command about the whole log, which a chosen tenant must not narrow. */
export function connect({ data, tenant, everyTenant }: ConnectionFlags & { everyTenant?: true }): Connection {
  const server = chooseServer(data);
  const options = {
    tenant: everyTenant ? undefined : (tenant ?? environment('RUNLEDGER_TENANT')),
    waitForServer: false,
    retryMs: 20_000,
  };
  return {
    ledger: new Runledger({ ...server, ...options }),
    server,
    tenant: options.tenant,
    suggest: (words, operands, flags) => commandLine(words, operands, { ...flags, data, tenant }),
  };
}

/** A token goes only to the server that it belongs with: the folder's to the folder's, RUNLEDGER_TOKEN to its URL. */
function chooseServer(data: string | undefined): { url: string; token: string } {
  const url = environment('RUNLEDGER_URL')?.replace(/\/$/, '');
  const token = environment('RUNLEDGER_TOKEN');
  const named = url !== undefined && data === undefined;
  if (named && token !== undefined) return { url, token };

  const { server, dataDir } = findLocal(data);
  if (named && server?.url !== url) {
    throw new Failure('token_missing', 'RUNLEDGER_URL is set, so set RUNLEDGER_TOKEN to a token of that server.');
  }
  if (!server) {
    const where = dataDir === undefined ? 'No local server is running' : `No server is running on ${dataDir}`;
    const start = commandLine('serve', [], { data: dataDir });
    throw new Failure('server_not_running', `${where}. Run \`${start}\`, or set RUNLEDGER_URL and RUNLEDGER_TOKEN.`);
  }
  const ownToken = url === undefined || url === server.url ? token : undefined;
  return { url: server.url, token: ownToken ?? readFileSync(join(server.dataDir, 'admin.token'), 'utf8').trim() };
}

/** A folder that is named or near is the one meant, running or not: a command must not land in another ledger. */
function findLocal(data: string | undefined): { server: LocalServer | undefined; dataDir?: string } {
  const named = data ?? environment('RUNLEDGER_DATA');
  const dataDir = named === undefined ? nearestDataDir(process.cwd()) : resolve(named);
  return dataDir === undefined ? { server: newestServer() } : { server: serverOf(dataDir), dataDir };
}
