import { describe } from '@jest/globals';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const root = process.env.RUNLEDGER_CONFORMANCE_DIR ?? '';

/** For tests of other projects' files, which are not part of this repository. */
export const describeConformance = root ? describe : describe.skip;

export function readConformanceFile(path: string): string {
  return readFileSync(join(root, path), 'utf8');
}

export function listConformanceFiles(folder: string, ending: string): string[] {
  const names = readdirSync(join(root, folder)).filter((name) => name.endsWith(ending));
  return names.sort().map((name) => `${folder}/${name}`);
}
