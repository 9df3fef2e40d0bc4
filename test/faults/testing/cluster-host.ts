// Keeps a cluster running until its input closes, however often it fails, as a service manager would.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { startEmbedded } from '@runledger/postgres';

let isReleased = false;
const released = once(process.stdin.resume(), 'end').then(() => (isReleased = true));

while (!isReleased) {
  const postgres = await startEmbedded(process.argv[2]).catch(() => undefined);
  if (postgres) {
    console.log('ready');
    await Promise.race([postgres.exited, released]);
    await postgres.stop();
  }
  await sleep(200);
}
