import { once } from 'node:events';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Runledger } from '@runledger/client';
import { user } from './cli.js';

/** A running demo, and a user whose working directory has the examples where a checkout has them. */
export async function startDemo(env = {}) {
  const me = user();
  cpSync('doc/examples', join(me.home, 'doc/examples'), { recursive: true });
  const demo = me.start(['demo', '--port', '0', '--json'], { env });
  const failed = demo.ended.then(({ stderr }) => Promise.reject(new Error(`The demo ended: ${stderr}`)));
  await Promise.race([once(demo.child.stdout, 'data'), failed]);
  failed.catch(() => undefined);
  const { url, dataDir } = JSON.parse(demo.output.stdout);
  const token = readFileSync(join(dataDir, 'admin.token'), 'utf8').trim();
  return { me, demo, url, dataDir, token, ledger: new Runledger({ url, token }) };
}
