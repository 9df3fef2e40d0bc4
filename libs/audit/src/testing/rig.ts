import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, afterEach, beforeAll } from '@jest/globals';
import { createTask, Ledger, Rejection, sendMessage } from '@runledger/ledger';
import { MemoryLog } from '@runledger/log';
import { createPool } from '@runledger/postgres';
import { createDatabase } from '../../../../test/support/postgres.js';
import { Eraser, exportLog, exportTasks, newPrivateKey, parseTrust, Seals, select, verifyBundle } from '../index.js';
import { Sealer } from '../seal/sealer.js';

export const person = { tenant: 'default', author: { kind: 'person', id: 'p1' } } as const;
export const signal = new AbortController().signal;

const root = mkdtempSync(join(tmpdir(), 'runledger-audit-'));
const ledgers: Ledger[] = [];
let pool: ReturnType<typeof createPool>;
beforeAll(async () => {
  pool = createPool({ connectionString: await createDatabase() }, () => undefined);
});
afterEach(async () => {
  await Promise.all(ledgers.splice(0).map((ledger) => ledger.close()));
  await pool.query('DROP SCHEMA IF EXISTS runledger CASCADE');
});
afterAll(async () => {
  await pool.end();
  rmSync(root, { recursive: true });
});

/** One process with a data folder of its own, on a log in memory. It seals only when it is told to. */
export async function rig(log = new MemoryLog(), { key = newPrivateKey(), clock = undefined } = {}) {
  const dataDir = mkdtempSync(join(root, 'data-'));
  writeFileSync(join(dataDir, 'seal.key'), key);
  const ledger = await Ledger.open(log, { clock });
  ledgers.push(ledger);
  const seals = await Seals.open(ledger, pool, dataDir, 0);
  const eraser = await Eraser.open(ledger, pool);
  const warnings: string[] = [];
  const newSealer = () => new Sealer(ledger, seals.index, seals.keys, (message) => warnings.push(message));
  const sealer = newSealer();

  return {
    ...{ log, ledger, pool, seals, eraser, dataDir, warnings, newSealer },
    key: (await seals.keys.signer()).key.text,
    task: (id: string, title = 'A task', tenant = 'default') =>
      createTask(ledger, { ...person, tenant }, { id, title }),
    say: (id: string, body: string) =>
      sendMessage(ledger, person, id, { clientRequestId: String(Math.random()), body }),
    /** Returns the checkpoint. */
    seal: () => sealer.sealAll().then(async () => (await seals.status()).latest?.checkpoint),
    whole: (content = true) => text(exportLog(seals, { content, signal })),
    part: (scope = {}) => text(exportTasks(seals, { tenant: 'default', ...scope }, { content: true, signal })),
    async erase(request: object) {
      const body = { allTenants: false, reason: 'Asked for', dryRun: false, ...request };
      const selection = await select(ledger, 'default', body);
      if (selection instanceof Rejection) throw new Error(selection.code);
      let last;
      for await (last of eraser.erase(selection, { ...body, author: person.author, signal }));
      return last;
    },
  };
}

export function verify(bundle: string | Buffer, keys: string[] = [], checkpoint?: string) {
  const trust = parseTrust({ keys, checkpoint });
  if (trust instanceof Rejection) throw new Error(trust.code);
  return verifyBundle([bundle], trust);
}

export const faultOf = async (...given: Parameters<typeof verify>) => (await verify(...given)).faults[0]?.code;
