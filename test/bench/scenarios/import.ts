import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { fillInBulk } from '../../import/testing/bulk.js';
import { Paperclip } from '../../import/testing/paperclip.js';
import { schema } from '../../import/testing/schema.js';

const bin = fileURLToPath(new URL('../../../dist/apps/cli/src/main.js', import.meta.url));
const reportsUsage = `data:text/javascript,process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())))`;

/** Runs the built command. What it used is the last line of its stderr. */
function start(args: string[], env: object) {
  const child = spawn(process.execPath, ['--import', reportsUsage, bin, ...args, '--json'], {
    env: { PATH: process.env.PATH, ...env },
  });
  const used = Promise.all([text(child.stderr), once(child, 'close')]).then(([errors, [status]]) => {
    if (status !== 0) throw new Error(`${args[0]} ended with ${status}: ${errors}`);
    const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(errors.trimEnd().split('\n').at(-1));
    return { peakMb: maxRSS / 1024, cpuMs: (userCPUTime + systemCPUTime) / 1000 };
  });
  return { child, used };
}

async function timeImport(env: object) {
  const startedAt = performance.now();
  const { child, used } = start(['import', 'paperclip'], env);
  const [output, usage] = await Promise.all([text(child.stdout), used]);
  return { report: JSON.parse(output), ms: performance.now() - startedAt, ...usage };
}

/**
 * Imports a million events of 1,000 issues and 4,000 runs with the real command and server, until the task list shows
 * them. Paperclip's tables share the ledger's database, so one PostgreSQL does both the reading and the writing.
 */
export async function run({ databaseUrl, scale }: { databaseUrl: string; scale: number }) {
  const size = { issues: Math.ceil(1000 * scale), runsEach: 4, eventsEach: 250 };
  const events = size.issues * size.runsEach * size.eventsEach;
  const paperclip = await Paperclip.open(databaseUrl, schema);
  await fillInBulk(paperclip, size);
  await paperclip.sql('VACUUM heartbeat_run_events');
  await paperclip.close();

  const folder = mkdtempSync(join(tmpdir(), 'runledger-bench-'));
  const server = start(['serve', '--port', '0', '--data', folder], {
    DATABASE_URL: databaseUrl,
    XDG_STATE_HOME: folder,
  });
  let first, second;
  try {
    const [line] = await Promise.race([once(createInterface(server.child.stdout), 'line'), server.used]);
    const token = readFileSync(join(folder, 'admin.token'), 'utf8').trim();
    const env = { RUNLEDGER_URL: JSON.parse(line).url, RUNLEDGER_TOKEN: token, PAPERCLIP_DATABASE_URL: databaseUrl };
    [first, second] = [await timeImport(env), await timeImport(env)];
  } finally {
    server.child.kill();
    await server.used.finally(() => rmSync(folder, { recursive: true }));
  }
  if (first.report.added.events !== events || first.report.flagged.length > 0 || second.report.added.records > 0)
    throw new Error(`The import went wrong: ${JSON.stringify([first.report, second.report])}`);

  const served = await server.used;
  return [
    { name: 'events', value: events, unit: 'events' },
    { name: 'rate', value: (1000 * events) / first.ms, unit: 'events/s' },
    { name: 'peak memory of the command', value: first.peakMb, unit: 'MB' },
    { name: 'peak memory of the server', value: served.peakMb, unit: 'MB' },
    { name: 'CPU of the command', value: first.cpuMs, unit: 'ms' },
    { name: 'CPU of the server', value: served.cpuMs, unit: 'ms' },
    { name: 'again, with nothing new', value: second.ms, unit: 'ms' },
  ].map((row) => ({ ...row, name: `import: ${row.name}` }));
}
