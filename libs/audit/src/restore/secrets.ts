import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { keyFilePattern, type Secrets } from '../bundle/lines.js';

/** The data folder's private keys. Its admin token is not one: a restored folder makes its own. */
export async function readKeyFiles(dataDir: string): Promise<Secrets['keys']> {
  const keys: Secrets['keys'] = {};
  for (const name of await readdir(dataDir))
    if (keyFilePattern.test(name)) keys[name] = await readFile(join(dataDir, name), 'utf8');
  return keys;
}
