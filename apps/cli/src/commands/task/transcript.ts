import type { ResponseOf } from '@runledger/client';
import { limits } from '@runledger/protocol/limits.js';
import { clientCommand } from '../../command.js';
import { connect } from '../../connection/connect.js';
import { Failure } from '../../failure.js';
import { outputClosed, print } from '../../terminal/output.js';
import { quoted, shorten } from '../../terminal/text.js';
import { newestRun } from './steer.js';

type Page = ResponseOf<'getTranscript'>;

const inputShown = 200;

export const transcript = clientCommand(
  'transcript',
  'Print what a run said and did, with its final answer and artifacts.',
  'task transcript fix-login',
)
  .argument('<task>')
  .option('--run <id>', 'which run (default: the newest)')
  .action(async (id, options) => {
    const { ledger } = connect(options);
    const runId = options.run ?? (await newestRun(ledger, id));
    if (options.run !== undefined && !(await ledger.getTask(id)).runs.some((run) => run.id === runId)) {
      throw new Failure('run_not_found', `Task ${id} has no run ${runId}.`);
    }
    let cursor: string | undefined;
    do {
      const page: Page = await ledger.getTranscript(runId, { cursor, limit: limits.pageItems });
      const heading = cursor === undefined ? [`Run ${runId} of ${id}`] : [];
      const ending = page.nextCursor === null ? endingLines(page) : [];
      print({ runId, ...page }, () => [...heading, ...page.items.flatMap(itemLines), ...ending]);
      cursor = page.nextCursor ?? undefined;
    } while (cursor !== undefined && !outputClosed.aborted);
  });

function itemLines({ kind, status, attempt, tool, text }: Page['items'][number]): string[] {
  if (text === null) return ['', '(erased)'];
  const notes = [status, ...(attempt > 1 ? [`attempt ${attempt}`] : [])];
  const call = tool ? ` ${tool.name}${tool.input === null ? '' : `: ${shorten(tool.input, inputShown)}`}` : '';
  return ['', `${kind}${call} (${notes.join(', ')})`, ...(text === '' ? [] : quoted(text))];
}

function endingLines({ finalAnswer, summary, artifacts, diagnostics }: Page): string[] {
  const section = (title: string, lines: string[]): string[] => (lines.length > 0 ? ['', title, ...lines] : []);
  const described = (first: string, second: string | null): string => `  ${first}${second ? ` (${second})` : ''}`;
  return [
    ...section('Final answer', finalAnswer === null ? [] : quoted(finalAnswer)),
    ...section('Summary', summary === null ? [] : quoted(summary)),
    ...section(
      'Artifacts',
      artifacts.map(({ kind, ref, title }) => described(`${kind} ${ref}`, title)),
    ),
    ...section(
      'Diagnostics',
      diagnostics.map(({ code, classification }) => described(code, classification)),
    ),
  ];
}
