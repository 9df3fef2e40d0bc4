import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream, createWriteStream, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import { exportLog, newPrivateKey, sealKeyFile, Seals, verifyBundle } from '@runledger/audit';
import { Ledger } from '@runledger/ledger';
import { PostgresLog } from '@runledger/log';
import { createPool } from '@runledger/postgres';
import { Sealer } from '../../../libs/audit/src/seal/sealer.js';
import { fill } from '../fill.js';

const thisFile = fileURLToPath(import.meta.url);
const { signal } = new AbortController();
const rounds = 10;

async function timed<Value>(work: () => Promise<Value>) {
  const [startedAt, cpuBefore] = [performance.now(), process.cpuUsage()];
  const value = await work();
  const { user, system } = process.cpuUsage(cpuBefore);
  return { value, ms: performance.now() - startedAt, cpuMs: (user + system) / 1000 };
}

/** Fills and seals a log of a million records, exports it, and verifies the file. */
export async function run({ databaseUrl, scale }: { databaseUrl: string; scale: number }) {
  const folder = mkdtempSync(join(tmpdir(), 'runledger-bench-'));
  const file = join(folder, 'log.ndjson');
  writeFileSync(join(folder, sealKeyFile), newPrivateKey());
  const pool = createPool({ connectionString: databaseUrl }, () => {});
  const log = await PostgresLog.open(pool);
  const ledger = await Ledger.open(log);
  try {
    const seals = await Seals.open(ledger, pool, folder, 0);
    const sealer = new Sealer(ledger, seals.index, seals.keys, console.error);

    // Ingest waits for each round of sealing, so none of its cost can hide on another core.
    const sealingCost = async (prefix: string, records: number, outputPerRun?: number) => {
      const ms = { ingest: 0, sealing: 0 };
      for (let round = 0; round < rounds; round++) {
        ms.ingest += (
          await timed(() => fill(ledger, { records: records / rounds, prefix: prefix + round, outputPerRun }))
        ).ms;
        ms.sealing += (await timed(() => sealer.sealAll())).ms;
      }
      return (100 * ms.sealing) / ms.ingest;
    };
    const usualCost = await sealingCost('usual', 1_000_000 * scale);
    const exported = await timed(() => pipeline(exportLog(seals, { content: true, signal }), createWriteStream(file)));
    const { records, ms, cpuMs, peakMb } = await verifyApart(file);
    const capped = await verifyApart(file, '--max-old-space-size=64');
    const quietCost = await sealingCost('quiet', 100_000 * scale, 0);
    return [
      { name: 'records', value: records, unit: 'records' },
      { name: 'bundle', value: statSync(file).size / 1e6, unit: 'MB' },
      { name: 'rate', value: (1000 * records) / ms, unit: 'records/s' },
      { name: 'CPU', value: cpuMs, unit: 'ms' },
      { name: 'peak memory', value: peakMb, unit: 'MB' },
      { name: 'peak memory with a heap of 64 MB', value: capped.peakMb, unit: 'MB' },
      { name: 'export rate', value: (1000 * records) / exported.ms, unit: 'records/s' },
      { name: 'sealing, as a share of ingest', value: usualCost, unit: '%' },
      { name: 'sealing, as a share of ingest with no output', value: quietCost, unit: '%' },
    ].map((row) => ({ ...row, name: `verify: ${row.name}` }));
  } finally {
    await ledger.close();
    await log.close();
    await pool.end();
    rmSync(folder, { recursive: true });
  }
}

/** A process of its own, so that the filler's memory is not counted. */
async function verifyApart(file: string, ...flags: string[]) {
  const child = fork(thisFile, [file], { execArgv: [...process.execArgv, ...flags] });
  const [measured] = await Promise.race([once(child, 'message'), once(child, 'exit').then(() => [undefined])]);
  if (!measured) throw new Error('The verifying process failed.');
  return measured;
}

if (process.argv[1] === thisFile) {
  const chunks = createReadStream(process.argv[2], { highWaterMark: 256 * 1024 });
  const { value, ms, cpuMs } = await timed(() => verifyBundle(chunks));
  if (!value.ok || value.unsealed > 0) throw new Error(JSON.stringify(value));
  process.send({ records: value.records, ms, cpuMs, peakMb: process.resourceUsage().maxRSS / 1024 });
}
