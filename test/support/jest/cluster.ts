// Holds a test run's cluster until its input closes, which also happens when jest is killed.
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startEmbedded } from '@runledger/postgres';

const released = once(process.stdin.resume(), 'end');
const dataDir = await mkdtemp(join(tmpdir(), 'runledger-test-'));
try {
  const postgres = await startEmbedded(dataDir);
  const { user, host, port, database } = postgres.config;
  console.log(`postgresql://${user}@${encodeURIComponent(host)}:${port}/${database}`);
  await released;
  await postgres.stop();
} finally {
  await rm(dataDir, { recursive: true });
}
