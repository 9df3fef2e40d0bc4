import { createReadStream } from 'node:fs';
import { RunledgerError } from '@runledger/client';
import type { Connection } from '../connection/connect.js';
import { describeProblem, type Problem, problemOf } from '../failure.js';
import { print, progress, warn } from '../terminal/output.js';
import { counted, number } from '../terminal/text.js';
import { PaperclipReply } from './paperclip-reply.js';
import { planRuns } from './plan.js';
import { readEvents } from './read-events.js';
import { type Destination, Recorder, type RunReport } from './record.js';
import { Spool } from './spool.js';

interface FileReport {
  file: string;
  runs: RunReport[];
  error?: Problem;
}

/** A refused file does not hold back the ones after it. Returns whether all were taken. */
export async function ingestFiles(connection: Connection, files: string[], destination: Destination): Promise<boolean> {
  // Checking a large file takes a while, so first see that there is a server to take it.
  await connection.ledger.health();
  const recorder = new Recorder(connection, destination);
  let allTaken = true;
  for (const file of files) {
    const name = file === '-' ? 'standard input' : file;
    const report: FileReport = { file, runs: [] };
    const reply = new PaperclipReply();
    try {
      for await (const run of ingestFile(recorder, reply, file, name)) report.runs.push(run);
    } catch (error) {
      report.error = problemOf(error);
      const concernsEveryFile = error instanceof RunledgerError && (!error.refused || error.status === 401);
      if (!report.error || concernsEveryFile) throw error;
      allTaken = false;
    }
    const total = (key: 'committed' | 'duplicates'): number => report.runs.reduce((sum, run) => sum + run[key], 0);
    const totals = { committed: total('committed'), duplicates: total('duplicates') };
    print({ ...report, ...totals, ...reply.summary }, () =>
      [...report.runs.map(describeRun), ...reply.notes].map((line) => `${name}: ${line}`),
    );
    if (report.error) warn(describeProblem({ ...report.error, detail: `${name}: ${report.error.detail}` }));
  }
  return allTaken;
}

async function* ingestFile(
  recorder: Recorder,
  reply: PaperclipReply,
  file: string,
  name: string,
): AsyncGenerator<RunReport> {
  const show = progress();
  const spool = new Spool();
  try {
    const entries = reply.unwrap(readEvents(file === '-' ? process.stdin : createReadStream(file)));
    const plans = await planRuns(entries, spool, (count) => show(() => `${name}: checked ${counted(count, 'event')}`));
    for (const plan of plans) {
      yield await recorder.record(plan, spool, (sent) =>
        show(() => `${name}: sent ${number(sent)} of ${counted(plan.events, 'event')} of run ${plan.runId}`),
      );
    }
  } finally {
    spool.close();
  }
}

function describeRun({ taskId, runId, committed, duplicates, runState, status }: RunReport): string {
  const counts = `${number(committed)} committed, ${counted(duplicates, 'duplicate')}`;
  return `${counts}. Run ${runId}: ${runState ?? 'unknown'}. Task ${taskId}: ${status}.`;
}
