import { afterAll, expect } from '@jest/globals';
import { appendFileSync, existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { checkPrpEvent, type PrpEvent } from '@runledger/protocol';
import type { Program } from '../drivers/driver.js';
import type { Exit } from '../drivers/translator.js';
import { type Job, RunnerFolder } from '../runner/folder.js';
import { Turn } from '../runner/turn.js';

const root = mkdtempSync(join(tmpdir(), 'runledger-controller-'));
afterAll(() => rmSync(root, { recursive: true, force: true }));

export const newFolder = () => mkdtempSync(join(root, 'case-'));

export function jobFor(program: Pick<Program, 'driver'> & Partial<Program>, more: Partial<Job> = {}): Job {
  return {
    program: { file: 'agent', args: [], permissions: 'conservative', ...program },
    binding: { runId: 'r1', sessionId: 's1', sourceInstanceId: 'runner-1' },
    ...{ cwd: '/', criteria: [], directReply: false, warm: false, warmMs: 0, ...more },
  };
}

/** The outbox, each event of which must be valid and in sequence. */
export function outboxOf(folder: RunnerFolder): PrpEvent[] {
  const lines = existsSync(folder.outbox) ? readFileSync(folder.outbox, 'utf8').split('\n').slice(0, -1) : [];
  const events = lines.map((line) => JSON.parse(line));
  expect(events.map((event) => [checkPrpEvent(event).ok, event.sourceSeq])).toEqual(
    events.map((_, at) => [true, at + 1]),
  );
  return events;
}

/** An event in a few words. */
function gist({ eventType, payload }: PrpEvent): string {
  const { kind, item, text, code, error, reportedWorkDisposition } = payload as Record<string, never>;
  const { name, is_error: failed } = (item ?? {}) as Record<string, never>;
  if (kind === 'unobserved') return `unseen ${name}`;
  if (kind === 'dynamicToolCall') return name ? `call ${name}` : failed ? 'receipt failed' : 'receipt';
  if (eventType === 'item.delta') return `delta ${text}`;
  return [
    kind ?? eventType,
    code ?? error?.['code'] ?? (eventType === 'run.result.proposed' && reportedWorkDisposition),
  ]
    .filter(Boolean)
    .join(' ');
}

/** Takes an agent's output through a turn. With `diesAt`, the runner saw only that many bytes, and a controller the rest. */
export function translate(
  job: Job,
  output: string | object[],
  how: { exit?: Exit; diesAt?: number; calls?: object[] } = {},
) {
  const ndjson = (lines: object[]) => lines.map((line) => `${JSON.stringify(line)}\n`).join('');
  const bytes = Buffer.from(typeof output === 'string' ? output : ndjson(output));
  const folder = new RunnerFolder(newFolder());
  let turn = Turn.begin(folder, job);
  appendFileSync(folder.calls, ndjson(how.calls ?? []));
  if (how.diesAt !== undefined) {
    appendFileSync(folder.stdout, bytes.subarray(0, how.diesAt));
    while (turn.advance());
    // It died in the middle of a write.
    appendFileSync(folder.outbox, '{"sourceSeq":');
  }
  appendFileSync(folder.stdout, bytes.subarray(how.diesAt));
  if (how.diesAt !== undefined) turn = Turn.resume(folder, job, folder.progress.read()!);
  turn.close({ exit: how.exit });
  const events = outboxOf(folder);
  const { ending, resumableFrom, sessionId } = turn.progress;
  const payloads = (type: string) => events.filter(({ eventType }) => eventType === type).map(({ payload }) => payload);
  return { ...ending!, events, payloads, gists: events.map(gist), checkpoint: resumableFrom && sessionId };
}
