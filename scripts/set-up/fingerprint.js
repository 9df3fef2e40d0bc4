import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cli, read, root } from './checkout.js';

export const FINGERPRINT_FILE = 'dist/.fingerprint';

const INPUTS = /^(apps|libs|projections|scripts|package(-lock)?\.json|tsconfig\.json|nest-cli\.json)$/;
const NOT_BUILT = /^(node_modules|testing|\..*|.*\.test\.ts)$/;

/** A digest of all that the build reads. Unlike file times, it notices a deleted file and ignores a touched one. */
export function fingerprint() {
  const hash = createHash('sha256');
  for (const path of filesUnder('.', (name) => INPUTS.test(name)).sort()) {
    const content = readFileSync(join(root, path));
    hash.update(`${path}\0${content.length}\0`).update(content);
  }
  return hash.digest('hex');
}

export function buildIsCurrent() {
  return existsSync(cli) && read(FINGERPRINT_FILE) === fingerprint();
}

function filesUnder(dir, isWanted = (name) => !NOT_BUILT.test(name)) {
  return readdirSync(join(root, dir), { withFileTypes: true })
    .filter((entry) => isWanted(entry.name))
    .flatMap((entry) => (entry.isDirectory() ? filesUnder(join(dir, entry.name)) : join(dir, entry.name)));
}
