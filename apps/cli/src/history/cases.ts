import { createHash } from 'node:crypto';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Case, Policy } from '@runledger/protocol';
import { Failure } from '../failure.js';
import { readText } from './files.js';

const suffix = '.case.json';

/** An id that no file could be named is cut down to one that can, and told apart by its digest. */
export function caseFileName(taskId: string, revision?: number): string {
  const safe = taskId.replace(/^[.-]|[^\w.-]/g, '_').slice(0, 100);
  const digest = safe === taskId ? '' : `-${createHash('sha256').update(taskId).digest('hex').slice(0, 8)}`;
  return `${safe}${digest}${revision === undefined ? '' : `@${revision}`}${suffix}`;
}

/** What people edit is spread out at the top, and each record below it takes one line. */
export function caseText({ format, task, expect, rules, policies, context, records }: Case): string {
  const top = JSON.stringify({ format, task, expect, rules }, null, 2).slice(0, -2);
  const lines = Object.entries({ policies, context }).map(([key, value]) => `  "${key}": ${JSON.stringify(value)},`);
  const listed = records.map((record) => `    ${JSON.stringify(record)}`).join(',\n');
  return [`${top},`, ...lines, '  "records": [', listed, '  ]', '}', ''].join('\n');
}

export interface CaseResult {
  file: string;
  passed: boolean;
  unmet: { path: string; expected: unknown; actual: unknown }[];
  error?: string;
}

export async function runCases(folder: string, policy: Policy | undefined): Promise<CaseResult[]> {
  const { runCase } = await import('@runledger/history');
  const files = (await readdir(folder, { recursive: true })).filter((name) => name.endsWith(suffix)).sort();
  if (files.length === 0) throw new Failure('no_cases', `${folder} holds no file whose name ends in ${suffix}.`);

  const results: CaseResult[] = [];
  for (const file of files) {
    const broken = (error: string): CaseResult => ({ file, passed: false, unmet: [], error });
    try {
      const unmet = runCase(JSON.parse(await readText(join(folder, file))), policy);
      results.push(Array.isArray(unmet) ? { file, passed: unmet.length === 0, unmet } : broken(unmet.detail));
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      results.push(broken(`The file is not valid JSON: ${error.message}`));
    }
  }
  return results;
}
