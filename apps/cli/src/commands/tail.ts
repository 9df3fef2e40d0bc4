import type { TailRecord } from '@runledger/client';
import { isJsonObject } from '@runledger/protocol/canonical-json.js';
import { clientCommand } from '../command.js';
import { connect } from '../connection/connect.js';
import { outputClosed, print } from '../terminal/output.js';
import { moment, shorten } from '../terminal/text.js';

/** Long enough to sit out a restart of the server. */
const reconnectMs = 300_000;

export const tail = clientCommand('tail', 'Follow the log until interrupted.', 'tail', 'tail fix-login --no-output')
  .argument('[task]', "only this task's records")
  .option('--run <id>', "only this run's records")
  .option('--type <type>', 'only records of this type')
  .option('--after <position>', 'a position, start or now (default: start for one task or run, else now)')
  .option('--no-output', 'leave out plain output, such as deltas and logs')
  .action(async (task, { run, type, after, output, ...options }) => {
    const { ledger } = connect(options);
    const interrupted = new AbortController();
    for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => interrupted.abort());
    const signal = AbortSignal.any([interrupted.signal, outputClosed]);
    for await (const record of ledger.tail({ task, run, type, after, output }, { signal, retryMs: reconnectMs })) {
      print(record, () => [describe(record)]);
    }
  });

function describe(record: TailRecord): string {
  const { recordedAt, taskId, revision, type, runId } = record;
  const parts = [moment(recordedAt), `${taskId}#${revision}`, runId ?? '-', type, shorten(gist(record), 120)];
  return parts.join('  ').trimEnd();
}

/** What a person wants first: the words of an event or message, and otherwise the record's plain fields. */
function gist({ content, data }: TailRecord): string {
  const fields = isJsonObject(content) && isJsonObject(content.payload) ? content.payload : content;
  const candidates = isJsonObject(fields) ? [fields.text, fields.summary, fields.body, fields.title] : [fields];
  const words = candidates.find((candidate) => typeof candidate === 'string');
  const pairs = Object.entries(data ?? {}).flatMap(([key, value]) =>
    typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean'
      ? [`${key}=${String(value)}`]
      : [],
  );
  return words ?? pairs.join(' ');
}
